"""The project's own git repository, in which personal settings must not be committed."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ...git.run import NoAnswerError, ask_git
from ...hosts.host import Edits, settings_text

_COMMENT = "# nexus-wiki: names paths on this machine\n"


@dataclass
class ProjectGit:
    top: Path
    exclusions: Path  # like a .gitignore, but for this clone alone

    @classmethod
    def around(cls, folder: Path) -> Self | None:
        try:
            found = "".join(ask_git(folder, "rev-parse", "--show-toplevel", "--git-path", "info/exclude")).splitlines()
        except NoAnswerError:
            return None
        return cls(Path(found[0]), (folder / found[1]).resolve()) if len(found) == 2 else None

    def tracks(self, file: Path) -> bool:
        return bool(ask_git(self.top, "ls-files", "--", str(file)))

    def ignores(self, file: Path) -> bool:
        """By the user's own rules. Ours is only there while the file holds nothing else."""
        is_ours = self._rule(file) in settings_text(self.exclusions)
        return not is_ours and bool(ask_git(self.top, "check-ignore", "--", str(file), has_magic=True))

    def ignoring(self, files: list[Path], ignored: list[Path]) -> Edits:
        """The edit after which, of these files, we have git ignore just those."""
        text = settings_text(self.exclusions)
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
