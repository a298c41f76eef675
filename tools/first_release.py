"""The first release, taken from this repository's history, to compare with and to upgrade from."""

import subprocess
import sys
from pathlib import Path

COMMIT = "9da218f"
COMMAND = [sys.executable, "-m", "wiki_engine"]  # runs the release when started in its folder
_REPOSITORY = Path(__file__).parents[1]


def check_out(folder: Path) -> Path:
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", _REPOSITORY, folder], check=True)
    subprocess.run(["git", "checkout", "--quiet", COMMIT], cwd=folder, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder / "wiki_engine"], check=True)
    return folder
