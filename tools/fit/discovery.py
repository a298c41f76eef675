"""The odds in graph/discovery.py, from links hidden in the vault by other seeds than the benchmark's."""

import tempfile
from pathlib import Path

from wiki_engine import Wiki
from wiki_engine.graph.discovery import candidates

from ..bench.facts import hide_links
from ..bench.scratch import unpack_vault
from .logistic import data_folder, log_odds

SEEDS = (1, 3, 4)


def main() -> None:
    data, cases, labels = data_folder(__doc__), [], []
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as scratch:
            vault = unpack_vault(data, Path(scratch)) / "en"
            hidden = hide_links(vault, seed)
            with Wiki(vault) as wiki:
                for found in candidates(wiki._store, [page["path"] for page in wiki.list(limit=1000)["pages"]]):
                    cases.append(found.evidence)
                    labels.append((found.path, found.target) in hidden)
    print(log_odds(cases, labels))


if __name__ == "__main__":
    main()
