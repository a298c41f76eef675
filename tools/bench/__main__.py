"""Run the benchmarks, or some parts of them, and write their tables into docs/benchmarks.md."""

import argparse
import os
import re
import shutil
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from . import capture, facts, load, quality, speed
from .datasets import suites

PAGE = Path(__file__).parents[2] / "docs" / "benchmarks.md"
Rows = dict[str, dict[str, float]]


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value == int(value) or value >= 100 else f"{value:.3f}"


def table(rows: Rows) -> str:
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    lines = [["", *columns], ["---"] * (len(columns) + 1)]
    lines += [[name, *(_number(row.get(column)) for column in columns)] for name, row in rows.items()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _column(values: dict[str, float]) -> Rows:
    return {name: {"measured": value} for name, value in values.items()}


def _ratios(rows: Rows) -> Rows:
    return {name: row | ({"ratio": row["ours"] / row["peer"]} if "peer" in row else {}) for name, row in rows.items()}


def _plot(scores: Rows) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4.4), layout="constrained")
    axes = figure.subplots()
    for offset, (ranker, colour) in enumerate({"BM25": "#b9bec2", "RRF": "#d9b56b", "ours": "#0b6b70"}.items()):
        places = [at + (offset - 1) * 0.28 for at in range(len(scores))]
        bars = axes.barh(places, [row[ranker] for row in scores.values()], 0.26, color=colour, label=ranker)
        axes.bar_label(bars, fmt="%.2f", padding=2, fontsize=7)
    axes.set_yticks(range(len(scores)), list(scores))
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(PAGE.with_name("quality.png"), dpi=110)


def _quality(options: Any) -> dict[str, Rows]:
    with ProcessPoolExecutor() as cores:
        measured = cores.map(partial(quality.measure, options.data), [name for name, _, _ in suites(options.data)])
        scores = {metric: row for suite in measured for metric, row in suite.items()}
    _plot(scores)
    signals = sorted(
        name for name in next(iter(scores.values())) if name.startswith("without") and name != "without nothing"
    )
    return {
        "quality": {metric: {name: row[name] for name in ("BM25", "RRF", "ours")} for metric, row in scores.items()},
        "ablation": {
            name: {metric: round(row[name] - row["without nothing"], 3) for metric, row in scores.items()}
            for name in signals
        },
    }


def _models(options: Any) -> dict[str, Rows]:
    runs = {
        "onnx": ["scifact"],
        "multilingual": [name for name, _, _ in suites(options.data) if name.startswith("xquad")],
    }
    with ProcessPoolExecutor() as cores:
        jobs = [
            (model, cores.submit(quality.measure, options.data, suite, model, False))
            for model in runs
            for suite in runs[model]
        ]
        return {
            "models": _column(
                {f"`{model}`: {metric}": row["ours"] for model, job in jobs for metric, row in job.result().items()}
            )
        }


def _facts(options: Any) -> dict[str, Rows]:
    parts = {"consolidation": facts.consolidation, "sick": facts.sick, "halueval": facts.halueval,
             "discovery": facts.discovery, "capture": capture.measure}  # fmt: skip
    with ProcessPoolExecutor() as cores:
        floor = cores.submit(quality.floor, options.data)
        jobs = {name: cores.submit(measure, options.data) for name, measure in parts.items()}
        return {name: _column(job.result()) for name, job in jobs.items()} | {"floor": floor.result()}


PARTS: dict[str, Callable[[Any], dict[str, Rows]]] = {
    "quality": _quality,
    "facts": _facts,
    "models": _models,
    "speed": lambda options: {"speed": _ratios(speed.measure(options.data, shutil.which(options.qmd)))},
    "scale": lambda options: {"scale": speed.scale(options.data)},
    "remember": lambda _: {"remember": _column(facts.remembering())},
    "load": lambda options: {"load": _column(load.measure(options.data))},
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all if left out")
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data; see docs/benchmarks.md")
    parser.add_argument("--qmd", default="qmd", help="the qmd command; without it, speed has no peer")
    options = parser.parse_args()
    if set(options.parts) - PARTS.keys() or not options.data.is_dir():
        parser.error(f"the parts are {', '.join(PARTS)}, and --data must be a folder")
    for part in options.parts or PARTS:
        for name, rows in PARTS[part](options).items():
            print(f"{name}\n{table(rows)}", flush=True)
            marked = rf"(?s)(<!-- {name} -->\n).*?(<!-- /{name} -->)"
            PAGE.write_text(re.sub(marked, rf"\g<1>{table(rows)}\g<2>", PAGE.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
