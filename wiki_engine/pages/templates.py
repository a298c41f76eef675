"""Templates: ours, a wiki's own in .nexus/templates, and a vault's. They may come from a clone, hence the sandbox."""

import re
from datetime import datetime
from pathlib import Path
from typing import Any

from ..base import paths
from ..base.errors import InvalidError, NotFoundError
from ..base.settings import Settings
from .kinds import FOLDER_TYPES
from .patterns import template_folders

_PACKAGE = Path(__file__).parents[1]
SHIPPED = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"
_PLACEHOLDER = re.compile(r"\{\{\s*(title|date|time)(?::([^{}]+?))?\s*\}\}")
_USUAL_FORMATS = {"date": "YYYY-MM-DD", "time": "HH:mm"}
# Obsidian spells formats as Moment.js does. The longer of two like codes comes first.
_MOMENT_CODES = {
    "YYYY": "%Y", "YY": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "DD": "%d", "dddd": "%A", "ddd": "%a",
    "HH": "%H", "mm": "%M", "ss": "%S",
}  # fmt: skip


def render(home: Path, template: str, /, **values: Any) -> str:
    from jinja2 import TemplateError
    from jinja2.sandbox import SandboxedEnvironment

    own = home / "templates" / template
    file = own if own.is_file() and own.resolve().is_relative_to(home.resolve()) else SHIPPED / template
    sandbox = SandboxedEnvironment(keep_trailing_newline=True, trim_blocks=True, lstrip_blocks=True)
    try:
        return sandbox.from_string(file.read_text("utf-8-sig")).render(values)
    except (TemplateError, UnicodeError) as error:
        raise InvalidError(f"The template {file} cannot be rendered: {error}. Mend or remove it.") from error


def new_page(settings: Settings, path: str, template: str | None, now: datetime) -> str:
    """Without a `template`, one named for the page's folder or type is taken: `books/x` starts from `Book.md`."""
    own = sorted((settings.home / "templates").glob("*.md"))
    available = {_plain_name(file.stem): file for file in [*_vault_templates(settings.folder), *own]}
    if template and _plain_name(template) not in available:
        raise NotFoundError(f"There is no template '{template}'. There are: {', '.join(available) or 'none'}.")
    folders = path.split("/")[:-1]
    wanted = [template] if template else [*reversed(folders), FOLDER_TYPES.get(path.partition("/")[0].lower(), "note")]
    file = next((available[name] for name in map(_plain_name, wanted) if name in available), None)
    if file and file not in own:
        return _filled_in(file.read_text("utf-8-sig", "replace"), paths.stem(path), now)
    values = {"title": paths.stem(path), "date": f"{now:%Y-%m-%d}", "time": f"{now:%H:%M}"}
    return render(settings.home, file.name if file else "page.md", **values)


def _vault_templates(folder: Path) -> list[Path]:
    files = [file for name in template_folders(folder) for file in sorted((folder / name).rglob("*.md"))]
    return [file for file in files if file.resolve().is_relative_to(folder)]


def _plain_name(name: str) -> str:
    """The same for `Books`, `book.md` and `Book Template`."""
    return re.sub(r"\.md$|[\s_-]*template[\s_-]*", "", paths.key(name)).removesuffix("s")


def _filled_in(text: str, title: str, now: datetime) -> str:
    """As Obsidian's Templates plugin fills it in."""

    def filled(placeholder: re.Match[str]) -> str:
        if placeholder[1] == "title":
            return title
        spelling = placeholder[2] or _USUAL_FORMATS[placeholder[1]]
        return re.sub("|".join(_MOMENT_CODES), lambda code: now.strftime(_MOMENT_CODES[code[0]]), spelling)

    return _PLACEHOLDER.sub(filled, text)
