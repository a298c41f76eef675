"""How much of one text's wording another text holds."""

from .terms import content_stems


def share_held(text: str, other: str) -> float:
    """The share of a text's distinct content words that the other has too. It is 0 for a text that has none."""
    wanted = set(content_stems(text))
    return len(wanted.intersection(content_stems(other))) / len(wanted) if wanted else 0
