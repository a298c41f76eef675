"""Guess whether a prompt holds something lasting. A wrong guess costs one line, since the host's model decides.

Each sentence gets a score from a linear model of its words, its turns of phrase and, where the transformer is at
hand, its meaning. tools/fit_reminder.py fits the weights.
"""

import json
import math
import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from ...text.prompt import sentences
from ..record.capture import statements_in
from .cues import CUES, EXPLICIT

WEIGHTS_FILE = Path(__file__).with_name("reminder_weights.json")
SENTENCE_CHARS = 600
EMBEDDED = 8  # of a long prompt, only the sentences that score best by their wording are embedded
# In log odds. About one passing prompt in ten scores higher.
THRESHOLD = 0.9
# Each further sentence is another chance of a false alarm, so scores fall by this times the log of their number.
CROWDING = 1.2
# A sentence that says outright that it lasts gains this instead. The examples have too few of each sign to teach it.
SIGN_BONUS = 0.5

Embed = Callable[[list[str]], Any]  # unit vectors, or None if there is no model


class Weights(NamedTuple):
    bias: float
    features: dict[str, float]
    meaning: list[float]

    def score(self, sentence: str, vector: Sequence[float] = ()) -> float:
        worded = sum(self.features.get(feature, 0) for feature in features(sentence))
        return self.bias + worded + sum(weight * part for weight, part in zip(self.meaning, vector, strict=True))


@cache
def _weights(name: str) -> Weights:
    return Weights(**json.loads(WEIGHTS_FILE.read_bytes())[name])


@lru_cache(maxsize=256)
def features(sentence: str) -> set[str]:
    """A sentence's words, pairs of words with its first among them, and cues."""
    text = sentence.lower().replace("'", "")
    words = re.findall(r"[a-z]+|[,?:/]|\d+", text)
    pairs = {f"{first} {second}" for first, second in pairwise(["^", *words])}
    return {*words, *pairs, *(f"cue: {name}" for name, cue in CUES.items() if cue.search(text))}


def _only_asks(sentence: str) -> bool:
    """A question states nothing, unless it is one such as "why do you keep adding comments?"."""
    return sentence.endswith("?") and "cue: question" in features(sentence) and "cue: sign" not in features(sentence)


def score(prompt: str, embed: Embed) -> float:
    """The log odds that the best sentence is lasting. One that is kept anyway needs no reminder, and is left out."""
    typed = [sentence.text[:SENTENCE_CHARS] for sentence in sentences(prompt) if not any(statements_in(sentence))]
    if any(EXPLICIT.search(text.lower()) for text in typed):
        return math.inf
    typed = [text for text in typed if not _only_asks(text)]
    if not typed:
        return -math.inf
    by_wording = _weights("wording")
    likeliest = sorted(typed, key=by_wording.score, reverse=True)[:EMBEDDED]
    scores = [by_wording.score(text) for text in likeliest]
    if (vectors := embed(likeliest)) is not None:
        # A vector blurs a sentence that runs on, so the model of the wording alone keeps half the say.
        for at, text in enumerate(likeliest):
            scores[at] = (scores[at] + _weights("wording and meaning").score(text, vectors[at].tolist())) / 2
    crowding = CROWDING * math.log(len(typed))
    return max(
        own + SIGN_BONUS if "cue: sign" in features(text) else own - crowding
        for text, own in zip(likeliest, scores, strict=True)
    )


def may_be_lasting(prompt: str, embed: Embed) -> bool:
    return score(prompt, embed) >= THRESHOLD
