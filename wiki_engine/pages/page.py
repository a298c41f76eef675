"""One page: its bytes, and everything that is read from them."""

import hashlib
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from . import dates, paths
from .errors import InvalidError
from .frontmatter import Header, as_list, as_tags, read_header
from .kinds import FOLDER_TYPES, KINDS, STATES, TIERS
from .links import Link, find_links, plain
from .structure import GENERATED, Passage, Structure

PROFILE = "user/profile.md"
PROFILE_TYPES = ("profile", "preference", "pattern")  # the facts that it lists
_LINK_TARGET = re.compile(r"\[\[[^\[\]\n]*\]\]|\]\([^()\n]*\)")
_TAG = re.compile(r"#(?<!\S#)((?:[\w/-]|[^\x00-\x7f\s\u2000-\u206f\u3000-\u303f\uff00-\uffef])+)")
_EXTERNAL_SOURCE = re.compile(r"[a-z][a-z0-9+.-]*://|www\.|(?:web|ingest|research|external|fetch|url)\b", re.I)
_USER_SOURCE = re.compile(r"(?:user|human|manual)(?::|$)", re.I)


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def tier_of(source: str) -> str:
    """The most trust that a source can have. A page that names none is a person's own."""
    if _EXTERNAL_SOURCE.match(source):
        return "external"
    return "user" if not source or _USER_SOURCE.match(source) else "agent"


class Page:
    def __init__(self, path: str, data: bytes) -> None:
        self.path, self.data = path, data
        self.text = data.decode(errors="replace")

    @cached_property
    def hash(self) -> str:
        return content_hash(self.data)

    @property
    def is_utf8(self) -> bool:
        return "\0" not in self.text and ("\ufffd" not in self.text or self.text.encode() == self.data)

    @property
    def editable(self) -> str:
        """The text, for an edit that will be written back."""
        if not self.is_utf8:
            raise InvalidError(f"{self.path} is not UTF-8, so an edit would garble it. Save it as UTF-8 first.")
        return self.text

    @property
    def can_set_properties(self) -> bool:
        return self.is_utf8 and not self.header.problem

    @cached_property
    def header(self) -> Header:
        return read_header(self.text)

    @cached_property
    def structure(self) -> Structure:
        return Structure(self.text, self.header.body)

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
        text = _LINK_TARGET.sub("[]", self.typed_body).replace("\r", "")
        labels = [self.prop(name) for name in ("source", "by", "title")]
        # A copy in a note, or under a broken header, is not the fact that it was copied from.
        standing = f"{self.type in KINDS} {self.can_set_properties}"
        return content_hash("\0".join([standing, *labels, text]).encode(errors="replace"))

    @property
    def belief_hash(self) -> str:
        """Changes when what a page says changes, or whether it is believed, but not when it is confirmed or tagged."""
        return content_hash(f"{self.state} {' '.join(self.body.split())}".encode())

    def prop(self, name: str) -> str:
        """A property as one line of text."""
        value = self.props.get(name)
        return ", ".join(as_list(value)) if isinstance(value, list) else "" if value is None else str(value).strip()

    @cached_property
    def type(self) -> str:
        return self.prop("type").lower() or FOLDER_TYPES.get(self.path.partition("/")[0].lower(), "note")

    @property
    def statement(self) -> str:
        """What a fact page asserts: its first paragraph."""
        return plain(re.split(r"\n\s*\n", self.passages[0].text, maxsplit=1)[0])

    @cached_property
    def title(self) -> str:
        headings = self.structure.headings
        if title := self.prop("title"):
            return title
        if headings and headings[0].level == 1 and not self.text[self.header.body : headings[0].start].strip():
            return plain(headings[0].text) or paths.stem(self.path)
        if self.type in KINDS and not headings and self.body.strip():
            line = " ".join(self.statement.split()).removesuffix(".")
            return line if len(line) <= 100 else (line[:100].rpartition(" ")[0] or line[:100]) + "…"
        return paths.stem(self.path)

    @property
    def aliases(self) -> list[str]:
        return as_list(self.props.get("aliases") or self.props.get("alias"))

    @cached_property
    def tags(self) -> list[str]:
        inline = [tag for tag in _TAG.findall(self.prose) if not tag.isdigit()]
        return as_tags([*as_list(self.props.get("tags") or self.props.get("tag")), *inline])

    @property
    def project(self) -> str:
        folder = re.match(r"projects/([^/]+)/", self.path)
        return paths.slug(plain(name)) if (name := self.prop("project") or (folder and folder[1])) else ""

    @property
    def date(self) -> float | None:
        """The time that the page is about, else the time that it was recorded."""
        named = re.match(r"\d{4}-\d\d-\d\d", paths.stem(self.path))
        written = (self.prop("date"), self.prop("valid_from"), self.prop("created"), named and named[0])
        return next((time for value in written if (time := dates.seconds(value)) is not None), None)

    @property
    def state(self) -> str:
        status = re.sub(r"[ -]", "_", self.prop("status").lower())
        # `status: pending` is also how people mark a task, so it holds back facts only.
        if status == "pending" and self.type not in KINDS:
            return "canonical"
        return "deprecated" if status == "superseded" else status if status in STATES else "canonical"

    @property
    def trust(self) -> str:
        """The tier of the page's source. Its `trust` key can lower that, never raise it."""
        tier = "external" if self.path.startswith("sources/") else tier_of(self.prop("source"))
        if tier == "user" and self.prop("reported_by"):
            tier = "agent"
        claimed = self.prop("trust").lower()
        return min(tier, claimed, key=TIERS.index) if claimed in TIERS else tier

    @cached_property
    def passages(self) -> list[Passage]:
        """At least one, so that a page with only a name or properties can be found."""
        return self.structure.passages(self.type == "session") or [Passage("", 1, 1, "", "")]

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

    @property
    def listed(self) -> list[str]:
        """The pages in its generated list, without `.md`."""
        return re.findall(r"^- \[\[([^|\]]+).*\]\] <!-- auto -->", self.text, re.M)

    @property
    def block_ids(self) -> list[str]:
        return re.findall(r"\^([A-Za-z0-9-]+)[ \t|]*\r?$", self.prose, re.M) if "^" in self.text else []


def beliefs_hash(pages: Iterable[Page]) -> str:
    return "-".join(sorted(page.belief_hash for page in pages))
