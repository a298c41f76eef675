"""Fit the reminder's weights: `python -m tools.fit_reminder`, after changing its examples or its cues.

The examples in reminder_examples.tsv are model-written and model-labelled.
"""

import json
import random
from collections import Counter
from pathlib import Path

import numpy as np

from wiki_engine.models.transformer import load_transformer
from wiki_engine.sessions.context.reminder import WEIGHTS_FILE, Weights, features

FEWEST_USES = 9  # of a word or a pair, for it to get a weight
# All weights are pulled toward zero alike, so an input that is scaled up is trusted more. Found by cross-validation.
CUE_SCALE, MEANING_SCALE, BIAS_SCALE = 2, 3, 5
NEWTON_STEPS = 10
JOINTS = (", ", " and ", ", but ", ", also ", " so ")


def logistic_regression(inputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    weights = np.zeros(inputs.shape[1])
    for _ in range(NEWTON_STEPS):
        odds = 1 / (1 + np.exp(-inputs @ weights))
        curvature = (inputs.T * (odds * (1 - odds))) @ inputs + np.eye(len(weights))
        weights -= np.linalg.solve(curvature, inputs.T @ (odds - labels) + weights)
    return weights


def fit(texts: list[str], labels: np.ndarray, vectors: np.ndarray) -> Weights:
    found = [features(text) for text in texts]
    uses = Counter(feature for own in found for feature in own)
    names = sorted(name for name, count in uses.items() if count >= FEWEST_USES)
    inputs = np.c_[np.ones(len(texts)), [[name in own for name in names] for own in found], vectors]
    scales = np.array(
        [BIAS_SCALE, *(CUE_SCALE if name.startswith("cue: ") else 1 for name in names)]
        + [MEANING_SCALE] * vectors.shape[1]
    )
    bias, *weights = (logistic_regression(inputs * scales, labels) * scales).round(2).tolist()
    return Weights(bias, dict(zip(names, weights, strict=False)), weights[len(names) :])


def run_on(examples: dict[str, bool]) -> dict[str, bool]:
    """Each example joined to a passing one, since people tack what lasts onto a request."""
    chance = random.Random(0)
    passing = [text for text, is_lasting in examples.items() if not is_lasting]
    joined = {}
    for text, is_lasting in examples.items():
        clauses = [text, chance.choice(passing)]
        chance.shuffle(clauses)
        joined[chance.choice(JOINTS).join(clauses)] = is_lasting
    return joined


def main() -> None:
    rows = [line.split("\t") for line in Path(__file__).with_name("reminder_examples.tsv").read_text().splitlines()]
    examples = {text: label == "lasting" for label, text in rows}
    examples |= run_on(examples)
    texts, labels = list(examples), np.array(list(examples.values()))
    fitted = {
        "wording": fit(texts, labels, np.zeros((len(texts), 0))),
        "wording and meaning": fit(texts, labels, load_transformer().embed(texts)),
    }
    WEIGHTS_FILE.write_text(json.dumps({name: weights._asdict() for name, weights in fitted.items()}) + "\n")


if __name__ == "__main__":
    main()
