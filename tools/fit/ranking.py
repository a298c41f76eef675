"""The weights in recall/ranking/weights.py, from the fitting halves of the retrieval sets.

It prints a factor for each signal's present weight. They make the right passages the likeliest among each question's
candidates, and are drawn towards 1, since the sets are small. `section` and `context` are made of other signals, so
run it again after a change.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from wiki_engine.recall.ranking.weights import weigh

from ..bench.datasets import Question, load, suites
from ..bench.replay import FITTING, Replay
from ..bench.scratch import indexed
from .logistic import data_folder
from .pools import Case, cases

SIGNALS = "keywords letters tokens meaning page title phrase speaker date transformer topic section context".split()
# What each set counts for. Conversations are what most wikis hold most of.
SHARES = {"team": 2, "locomo": 2, "longmemeval": 1, "vault": 1, "scifact": 1, "xquad-en": 0.3, "xquad-de": 0.3}
OF_ONE_WIKI = 200  # questions
PULL, STEPS, RATE = 0.1, 400, 0.03
UNLABELLED = 1e-3  # the chance that any passage is right, though no label says so


def _targets(case: Case) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each page that is wanted, the signals of its right passages and of all wrong ones, and which are right."""
    parts, question = weigh(case.pool, case.measured, case.meaning), case.question
    paths = np.array([page.path for page in case.pool.page_of_each])
    signals = np.stack([parts.get(name, np.zeros(len(paths))) for name in SIGNALS], axis=1)
    is_right = np.isin(paths, list(question.pages))
    if question.evidence:
        texts = [" ".join(row["text"].replace("\n>", "\n").split()) for row in case.pool.passages]
        is_right = np.array([any(" ".join(said.split()) in text for said in question.evidence) for text in texts])
    for path in sorted(set(paths[is_right])):
        compared = ~is_right | (paths == path)
        yield signals[compared], is_right[compared]


def factors(by_set: dict[str, list[Case]]) -> dict[str, float]:
    """Gradient descent on a softmax over each question's candidates. Each set has a sharpness of its own."""
    sets = []
    for name, found in by_set.items():
        signals, is_right = zip(*(target for case in found for target in _targets(case)), strict=True)
        owner = np.repeat(np.arange(len(signals)), list(map(len, signals)))
        sets.append((SHARES[name], np.concatenate(signals), np.concatenate(is_right) + UNLABELLED, owner))
    weights, sharpness = np.ones(len(SIGNALS)), np.full(len(sets), 5.0)
    for _ in range(STEPS):
        slope = 2 * PULL * (weights - 1)
        for at, (share, features, rightness, owner) in enumerate(sets):
            scores = features @ weights * sharpness[at]
            every = np.exp(scores)
            right = every * rightness
            error = (every / np.bincount(owner, every)[owner] - right / np.bincount(owner, right)[owner]) / owner[-1]
            slope += share * sharpness[at] * (error @ features)
            sharpness[at] *= np.exp(-RATE * (error @ scores))
        weights -= RATE * slope
    return dict(zip(SIGNALS, weights.round(2).tolist(), strict=True))


def _team(data: Path) -> Iterator[Case]:
    for person in "ba":
        with tempfile.TemporaryDirectory() as folder, (replay := Replay(data, person, Path(folder))).wiki as wiki:
            list(replay.run())
            for row in load(data, "team_questions.jsonl"):
                if row["evidence"] and {replay.parts.get(session) for session in row["sessions"]} - {None} == {FITTING}:
                    yield from cases(wiki._store, [Question(row["question"], set(), row["evidence"])])


def _gathered(data: Path) -> dict[str, list[Case]]:
    by_set: dict[str, list[Case]] = {}
    for name, suite in suites(data).items():
        for corpus in suite.corpora("fitting") if name in SHARES else []:
            with indexed(corpus, "default") as wiki:
                by_set.setdefault(name, []).extend(cases(wiki._store, corpus.questions[:OF_ONE_WIKI]))
    return by_set | {"team": list(_team(data))}


if __name__ == "__main__":
    print(factors(_gathered(data_folder(__doc__))))
