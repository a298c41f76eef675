"""Make a folder a wiki."""

from pathlib import Path

from ..base.errors import ConflictError
from ..base.roots import shared_root
from ..base.settings import FORMAT, load_settings
from ..pages import templates
from ..pages.kinds import FOLDER_TYPES
from .ignore_files import keep_folders_from_git

# Only the pages and the settings belong in a surrounding repository.
_IGNORED = "/*\n!/.gitignore\n!/config.toml\n!/wiki/\n!/templates/\n.nexus-*\n"


def lay_out(root: Path, here: bool) -> bool:
    """Create what is missing and overwrite nothing. Returns whether the wiki is new."""
    root = shared_root(root)
    home = root / ".nexus"
    home.mkdir(parents=True, exist_ok=True)
    config = home / "config.toml"
    is_new = not config.exists()
    if is_new:
        text = templates.render(home, "config.toml", format=FORMAT, pages="." if here else ".nexus/wiki")
        config.write_bytes(text.encode())
    if not (home / ".gitignore").exists():
        (home / ".gitignore").write_bytes(_IGNORED.encode())
    settings = load_settings(root)
    folder = settings.folder
    if here and folder != root:
        raise ConflictError(
            f"{root} is already a wiki, with its pages in {folder}. Change `pages` in {config} instead."
        )
    if not folder.exists():
        for name in (*FOLDER_TYPES, "projects", "user"):
            (folder / name).mkdir(parents=True)
        for path in ("index.md", "log.md", "user/profile.md"):
            (folder / path).write_bytes(templates.render(home, Path(path).name).encode())
        keep_folders_from_git(settings)
    return is_new
