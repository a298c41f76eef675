"""Write a skill's folder: SKILL.md and its references. A checksum in each file tells whether someone has edited it."""

import json
import re
from pathlib import Path

from ..base import paths
from ..base.errors import ConflictError
from ..base.saving import save_whole
from ..pages.page import content_hash
from ..store.store import Store
from ..text.markdown import WIKILINK, printable
from .draft import expanded
from .standalone import standalone

_CHECKSUM = re.compile(r'^  checksum: "(\w*)"\r?\n', re.M)


def skill_files(store: Store, name: str, description: str, page: str, body: str) -> dict[str, str]:
    """Each file's text by its path in the skill's folder, from the body of the skill's page in the wiki."""
    files: dict[str, str] = {}

    def bring_along(link: re.Match[str]) -> str:
        linked = store.get(f"{link['target']}.md")
        if linked is None:
            return link[0]
        file = f"references/{paths.slug(paths.stem(linked.path))}.md"
        if file in files:
            file = f"references/{paths.slug(link['target'], length=120)}.md"
        text = standalone(expanded(store, linked)[0])
        title = "" if text.startswith("# ") else f"# {printable(linked.title)}\n\n"
        files[file] = _sealed("", linked.path, f"{title}{text}\n")
        return f"[{link['label']}]({file})"

    steps, heading, references = body.rpartition("\n## References\n")
    text = with_plain_sources(steps + heading + WIKILINK.sub(bring_along, references) if heading else body)
    header = f'name: "{name}"\ndescription: {_quoted(description)}\n'
    return {"SKILL.md": _sealed(header, page, text), **files}


def with_plain_sources(body: str) -> str:
    return WIKILINK.sub(lambda link: f"source: `{link['target']}.md`" if link["label"] == "source" else link[0], body)


def _quoted(text: str) -> str:
    """The validator of Agent Skills takes three dashes for the end of the frontmatter, even inside quotes."""
    return json.dumps(re.sub("-{3,}", "-", " ".join(printable(text).split())), ensure_ascii=False)


def _sealed(header: str, page: str, body: str) -> str:
    opening, rest = f"---\n{header}metadata:\n  page: {_quoted(page)}\n", f"---\n{printable(body)}"
    return f'{opening}  checksum: "{content_hash((opening + rest).encode())}"\n{rest}'


def _is_untouched(file: Path) -> bool:
    text = file.read_bytes().decode(errors="replace")
    found = _CHECKSUM.search(text)
    return bool(found and found[1] == content_hash(_CHECKSUM.sub("", text, 1).replace("\r\n", "\n").encode()))


def check_free(folder: Path, files: dict[str, str]) -> None:
    for file in (folder / name for name in files):
        if file.parent.is_symlink() and file.parent != folder:
            raise ConflictError(f"{file.parent} is a link. Move it aside, or choose another name.")
        if file.exists() and not _is_untouched(file):
            raise ConflictError(f"{file} was written or edited by hand. Move it aside, or choose another name.")


def write(folder: Path, files: dict[str, str]) -> None:
    """Also remove the references of an earlier export that this one does not have."""
    for name, text in files.items():
        file = folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        save_whole(file, text.encode())
    for old in folder.glob("references/*.md"):
        if f"references/{old.name}" not in files and _is_untouched(old):
            old.unlink()
