"""Page templates. A wiki's own, in .nexus/templates, win; they may come from a clone, hence the sandbox."""

from pathlib import Path
from typing import Any

from ..base.errors import InvalidError

_PACKAGE = Path(__file__).parents[1]
SHIPPED = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"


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
