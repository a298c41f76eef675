"""One page: its bytes, and everything that is read from them."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple, Self

from ..base import dates, paths
from ..base.errors import InvalidError
from ..base.phrases import shortened
from ..privacy.private_tags import has_private, without_private
from ..text.markdown import FENCED
from .frontmatter import Header, as_list, as_tags, as_text, read_header
from .kinds import FOLDER_TYPES, KINDS, STATES
from .links import Link, find_links, plain, without_destinations
from .properties import items
from .structure import GENERATED, HEADING_CHARS, Passage, Structure
from .trust import TRUST_LEVELS, trust_of

PROFILE = "user/profile.md"
STATEMENT_TITLE_CHARS = 100
TASK_CHARS = 1000
_TASK = re.compile(r"^[\ufeff \t>]*(?:[-*+]|\d{1,9}[.)])[ \t]+(?P<box>\[.\])[ \t]+(?P<text>\S.*)", re.M)
_STATUS_LINE = re.compile(r"^status: *[\"']?([a-z_ -]*[a-z])", re.I | re.M)
_IMAGE = re.compile(r"!\[[^\[\]]*\]\(data:[^()]*\)")
_TAG = re.compile(r"#(?<!\S#)((?:[\w/-]|[^\x00-\x7f\s\u2000-\u206f\u3000-\u303f\uff00-\uffef])+)")


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


class OwnKeys(NamedTuple):
    """The properties in which a vault keeps a page's title and date, as its settings name them."""

    title: tuple[str, ...] = ()
    date: tuple[str, ...] = ()

    @classmethod
    def named(cls, title: Iterable[str], date: Iterable[str]) -> Self:
        return cls(tuple(map(str.lower, title)), tuple(map(str.lower, date)))


NO_OWN_KEYS = OwnKeys()


class Times(NamedTuple):
    date: float | None  # the time that the page is about, else the time that it was recorded
    valid_from: float | None
    valid_until: float | None


class Task(NamedTuple):
    line: int
    text: str


def page_times(path: str, props: Mapping[str, Any], keys: OwnKeys) -> Times:
    def time_in(name: str) -> float | None:
        return dates.seconds(plain(_one_line(props[name]))) if name in props else None

    written = (time_in(name) for name in (*keys.date, "date", "valid_from", "created"))
    date = next((time for time in written if time is not None), None)
    if date is None and (named := re.match(r"\d{4}-\d\d-\d\d", paths.stem(path))):
        date = dates.seconds(named[0])
    begins = time_in("valid_from")
    return Times(date, date if begins is None else begins, time_in("valid_until"))


def aliases_in(props: Mapping[str, Any]) -> list[str]:
    return as_list(props.get("aliases") or props.get("alias"))


def _one_line(value: Any) -> str:
    if not isinstance(value, list):
        return as_text(value)
    # YAML makes a list within a list of a [[link]] that has no quotes.
    texts = [f"[[{', '.join(as_list(items(item)))}]]" if isinstance(item, list) else item for item in value]
    return ", ".join(as_list(texts))


class Page:
    def __init__(self, path: str, data: bytes, keys: OwnKeys = NO_OWN_KEYS) -> None:
        self.path, self.data, self._keys = path, data, keys
        self.text = data.decode(errors="replace")
        if "\n" not in self.text:  # old Macs ended lines in CR alone
            self.text = self.text.replace("\r", "\n")

    @cached_property
    def hash(self) -> str:
        return content_hash(self.data)

    @property
    def is_utf8(self) -> bool:
        has_stray_bytes = "\ufffd" in self.text and self.text.count("\ufffd") > self.data.count("\ufffd".encode())
        return "\0" not in self.text and not has_stray_bytes

    @property
    def editable(self) -> str:
        """The text, for an edit that will be written back."""
        if not paths.is_page(self.path):
            raise InvalidError(f"{self.path} is not a markdown page, so it can be moved or deleted but not edited.")
        if not self.is_utf8:
            raise InvalidError(f"{self.path} is not UTF-8, so an edit would garble it. Save it as UTF-8 first.")
        return self.text

    @property
    def can_set_properties(self) -> bool:
        return paths.is_page(self.path) and self.is_utf8 and not self.header.problem

    @cached_property
    def header(self) -> Header:
        return read_header(self.text)

    @cached_property
    def structure(self) -> Structure:
        return Structure(self.text, self.header.body)

    @cached_property
    def _public(self) -> "Page | None":
        """What a person typed in <private> tags stays in the file, but is in no title, passage or task."""
        if not has_private(self.body):
            return None
        text = self.text[: self.header.body] + without_private(self.body, keeps_lines=True)
        return Page(self.path, text.encode(), self._keys)

    @cached_property
    def prose(self) -> str:
        return self.structure.prose()

    @cached_property
    def props(self) -> dict[str, Any]:
        return {name.lower(): value for name, value in self.header.values.items()}

    @property
    def body(self) -> str:
        return self.text[self.header.body :]

    @property
    def typed_body(self) -> str:
        """The body without its generated lists, or the blank space around it."""
        if "<!-- " not in self.body:
            return self.body.strip()
        lines = self.body.splitlines(keepends=True)
        return "".join(line for line in lines if not GENERATED.match(line)).strip()

    @cached_property
    def words(self) -> str:
        """A hash of what the page says and on whose word. It outlasts a move, mended links and new labels."""
        text = without_destinations(self.typed_body).replace("\r", "")
        labels = [self.prop(name) for name in ("source", "by", "title")]
        # A copy in a note, or under a broken header, is not the fact that it was copied from.
        standing = f"{self.type in KINDS} {self.can_set_properties}"
        return content_hash("\0".join([standing, *labels, text]).encode(errors="replace"))

    @property
    def claim_hash(self) -> str:
        """Changes when what a page says changes, or whether it is current, but not when it is confirmed or tagged."""
        return content_hash(f"{self.state} {' '.join(self.body.split())}".encode())

    def prop(self, name: str) -> str:
        """A property as one line of text."""
        return _one_line(self.props.get(name))

    @cached_property
    def type(self) -> str:
        return self.prop("type").lower() or FOLDER_TYPES.get(self.path.partition("/")[0].lower(), "note")

    @property
    def statement(self) -> str:
        """What a fact page asserts: its first paragraph."""
        return plain(re.split(r"\n\s*\n", self.passages[0].text, maxsplit=1)[0])

    @cached_property
    def title(self) -> str:
        if self.named_title:
            return without_private(self.named_title)[:HEADING_CHARS]
        if self._public:
            return self._public.title
        headings = self.structure.headings
        if headings and headings[0].level == 1 and not self.text[self.header.body : headings[0].start].strip():
            return plain(_IMAGE.sub("", headings[0].text).strip())[:HEADING_CHARS] or paths.stem(self.path)
        if self.type in KINDS and not headings and self.body.strip():
            return shortened(self.statement.rstrip().removesuffix("."), STATEMENT_TITLE_CHARS)
        return paths.stem(self.path)

    @cached_property
    def named_title(self) -> str:
        """The title in the frontmatter. A page may be called `True`, which to YAML is not text."""
        for name in filter(self.prop, (*self._keys.title, "title")):
            if not isinstance(self.props[name], bool):
                return self.prop(name)
            node = next(node for key, (_, node) in self.header.entries.items() if key.lower() == name)
            return self.text[node.start : node.end]
        return ""

    @property
    def aliases(self) -> list[str]:
        return aliases_in(self.props)

    @property
    def written_tags(self) -> list[str]:
        """Those in the frontmatter, as they are spelled there."""
        return as_list(self.props.get("tags") or self.props.get("tag"))

    @cached_property
    def tags(self) -> list[str]:
        inline = [tag for tag in _TAG.findall(self.prose) if not tag.isdigit()]
        return as_tags([*self.written_tags, *inline])

    @property
    def project(self) -> str:
        folder = re.match(r"projects/([^/]+)/", self.path)
        name = self.prop("project") or (folder[1] if folder else "")
        return paths.slug(plain(name)) if name else ""

    @cached_property
    def times(self) -> Times:
        return page_times(self.path, self.props, self._keys)

    @property
    def date(self) -> float | None:
        return self.times.date

    @property
    def state(self) -> str:
        if self.type in KINDS and self.merge_markers:
            return "pending"
        written = self.prop("status")
        if self.header.problem and (line := _STATUS_LINE.search(self.text, 0, self.header.end)):
            written = line[1]  # a slip elsewhere in the header must not bring back what was retired
        status = re.sub(r"[ -]", "_", written.lower())
        # `status: pending` is also how people mark a task, so it holds back facts only.
        if status == "pending" and self.type not in KINDS:
            return "canonical"
        if status == "superseded":
            return "deprecated"
        return status if status in STATES else "canonical"

    @cached_property
    def merge_markers(self) -> list[int]:
        """The lines at which conflicts begin that git has left in the page."""
        if "<<<<<<<" not in self.text:
            return []
        text = FENCED.sub(lambda code: "\n" * code[0].count("\n"), self.text.removeprefix("\ufeff"))
        opened = re.finditer(r"^<{7}\s", text[: text.rfind("\n>>>>>>>") + 1], re.M)
        return [text.count("\n", 0, marker.start()) + 1 for marker in opened]

    @property
    def trust(self) -> str:
        """That of the page's source. Its `trust` key can lower that, never raise it."""
        # A vault may have a folder of this name for a person's own pages.
        was_brought_in = self.path.startswith("sources/") and (self.header.problem or {"origin", "by"} & {*self.props})
        level = "external" if was_brought_in else trust_of(self.prop("source"))
        if level == "user" and self.prop("reported_by"):
            level = "agent"
        claimed = self.prop("trust").lower()
        return min(level, claimed, key=TRUST_LEVELS.index) if claimed in TRUST_LEVELS else level

    @cached_property
    def passages(self) -> list[Passage]:
        """At least one, so that a page with only a name or properties can be found."""
        return (self._public or self).structure.passages(self.type == "session") or [Passage("", 1, 1, "", "")]

    @cached_property
    def links(self) -> list[Link]:
        found: list[Link] = []
        for name, (_, node) in self.header.entries.items():
            if "]" not in self.text[node.start : node.end]:
                continue
            relation = re.sub(r"[ -]", "_", name.lower())
            quoted_once = "''" in self.text[node.start : node.end]
            for link in find_links(self.text, self.text, node.start, node.end, relation):
                found.append(link._replace(target=link.target.replace("''", "'")) if quoted_once else link)
        return [*found, *find_links(self.text, self.prose, self.header.body, len(self.text))]

    def targets(self, relation: str) -> list[str]:
        """What the links in a property name, as it is written."""
        return [link.target for link in self.links if link.prop == relation]

    @property
    def listed(self) -> list[str]:
        """The pages in its generated list, without `.md`."""
        return re.findall(r"^- \[\[([^|\]]+).*\]\] <!-- auto -->", self.text, re.M)

    @property
    def tasks(self) -> dict[Task, bool]:
        """The list items with a box, outside code and comments, and whether each is open: `[ ]`, or `[/]` under way."""
        if self._public:
            return self._public.tasks
        return {
            Task(self.structure.line(task.start()), task["text"][:TASK_CHARS].rstrip()): task["box"] in ("[ ]", "[/]")
            for task in _TASK.finditer(self.text)
            if self.prose[task.start("box")] == "["
        }

    @property
    def open_tasks(self) -> list[Task]:
        has_any = "[ ]" in self.text or "[/]" in self.text
        return [task for task, is_open in self.tasks.items() if is_open] if has_any else []

    @property
    def long_headings(self) -> list[str]:
        """The headings that passages only carry the start of."""
        return [heading.text for heading in self.structure.headings if len(heading.text) > HEADING_CHARS]

    @property
    def block_ids(self) -> list[str]:
        return re.findall(r"\^([A-Za-z0-9-]+)[ \t|]*\r?$", self.prose, re.M) if "^" in self.text else []


def claims_hash(pages: Iterable[Page]) -> str:
    return "-".join(sorted(page.claim_hash for page in pages))
