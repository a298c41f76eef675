"""How much of one text's wording another text holds."""

from .terms import content_stems


def share_held(text: str, other: str) -> float:
    """The share of a text's distinct content words that the other has too. It is 0 for a text that has none."""
    wanted = set(content_stems(text))
    return len(wanted.intersection(content_stems(other))) / len(wanted) if wanted else 0


def is_drawn_from(text: str, source: str, least: float) -> bool:
    """Whether a model's text has this share of its words from what it was shown. It stops invention and babble."""
    stems = content_stems(text)
    return share_held(text, source) >= least and 3 * len(set(stems)) >= len(stems)
