"""Where a text's sentences end."""

import re

# Not after an initial or a short abbreviation, as in "J. Smith", "Dr. Ng" and "e.g. this".
_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z][a-z]\.)(?<!\b[A-Z]\.)(?<!\be\.g\.)(?<!\bi\.e\.)\s+|(?<=[。！？])|\n")


def split_sentences(text: str) -> list[str]:
    """The end of a line ends a sentence too."""
    return [sentence for sentence in map(str.strip, _END.split(text)) if sentence]
