"""The odds in graph/twins.py, from twins planted in the first half of the vault and in invented wikis."""

import random
import tempfile
from pathlib import Path

from wiki_engine.graph.mentions import is_about_a_thing
from wiki_engine.graph.twins import pairs
from wiki_engine.index import where

from ..bench.scratch import unpack_vault, wiki_of
from ..bench.twins import half_of, kept_trials, plant, trials
from .logistic import data_folder, log_odds

LANGUAGES = ("en", "de", "ja")
SMALL = 16  # pages


def main() -> None:
    planted = list(kept_trials(half=0))
    with tempfile.TemporaryDirectory() as scratch:
        vault = unpack_vault(data_folder(__doc__), Path(scratch))
        for language in LANGUAGES:
            pages = sorted(half_of(vault, language, half=0).items())
            planted += trials(vault, language, half=0)
            planted += [plant(dict(random.Random(seed).sample(pages, SMALL)), seed) for seed in range(6)]
    cases, labels = [], []
    for trial in planted:
        with wiki_of(trial.pages, model="none") as wiki:
            store = wiki._store
            things = list(filter(is_about_a_thing, store.current().pages(where.MARKDOWN, "path")))
            for one, other, evidence in pairs(store.db, things, range(len(things))):
                cases.append(evidence)
                labels.append(frozenset((one.path, other.path)) in trial.planted)
    print(log_odds(cases, labels))


if __name__ == "__main__":
    main()
