"""The project's own git repository, in which personal settings must not be committed."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from .files import Edits, read

_COMMENT = "# nexus-wiki: names paths on this machine\n"


def _git(folder: Path, *arguments: str) -> str:
    """What git prints; nothing if it fails."""
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8").stdout.strip()


@dataclass
class Repository:
    top: Path
    exclusions: Path  # like a .gitignore, but for this clone alone

    @classmethod
    def around(cls, folder: Path) -> Self | None:
        try:
            found = _git(folder, "rev-parse", "--show-toplevel", "--git-path", "info/exclude").splitlines()
        except OSError:
            return None  # no git
        return cls(Path(found[0]), (folder / found[1]).resolve()) if len(found) == 2 else None

    def tracks(self, file: Path) -> bool:
        return bool(_git(self.top, "--literal-pathspecs", "ls-files", "--", str(file)))

    def ignores(self, file: Path) -> bool:
        """By the user's own rules. Ours is only there while the file holds nothing else."""
        return self._rule(file) not in read(self.exclusions) and bool(_git(self.top, "check-ignore", "--", str(file)))

    def ignoring(self, files: list[Path], ignored: list[Path]) -> Edits:
        """The edit after which, of these files, we have git ignore just those."""
        text = read(self.exclusions)
        for file in dict.fromkeys(files):
            rule = self._rule(file)
            if file not in ignored:
                text = text.replace(rule, "")
            elif rule not in text:
                text += rule if not text or text.endswith("\n") else f"\n{rule}"
        return {self.exclusions: text}

    def _rule(self, file: Path) -> str:
        pattern = re.sub(r"([\\*?\[])", r"\\\1", file.relative_to(self.top).as_posix())
        return f"{_COMMENT}/{pattern}\n"
