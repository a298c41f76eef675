"""The thresholds in compare/, each tried a step to either side on the fitting halves of the changed beliefs."""

from unittest.mock import patch

from wiki_engine.compare import pairs, relation

from ..bench import changes
from .logistic import data_folder

STEPS = (-0.04, 0, 0.04)
REWRITES = ("REWRITE", "REWRITE_OVERLAP", "OTHER_MATTER", "GIVEN_UP", "SAME_LABEL")
REWORDINGS = {"RELATED": relation, "OVERLAP_IN_NEARNESS": relation, "NEWS": pairs, "LATER": pairs}


def main() -> None:
    data = data_folder(__doc__)
    for name, module in (dict.fromkeys(REWRITES, relation) | {"REWRITE": pairs} | REWORDINGS).items():
        for value in (round(getattr(module, name) + step, 2) for step in STEPS):
            with patch.object(module, name, value):
                if name in REWRITES:
                    measured = changes.instruction_edits(data, halves=["fitted"])
                else:
                    measured = changes.worded_changes(data)
            print(name, value, {figure: round(share, 3) for figure, share in measured["fitted"].items()}, flush=True)


if __name__ == "__main__":
    main()
