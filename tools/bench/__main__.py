"""Run the benchmarks, or some parts of them, and write their tables into docs/benchmarks.md."""

import argparse
import os
import shutil
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from . import (
    capture,
    catch_up,
    changes,
    facts,
    learning,
    load,
    masking,
    quality,
    replay,
    silence,
    speed,
    twins,
    web,
    year,
)
from .datasets import PUBLIC_SETS, AbsentSetError

PAGE = Path(__file__).parents[2] / "docs" / "benchmarks.md"
Rows = dict[str, dict[str, float]]
PLOTTED = {"BM25": "#b9bec2", "BM25 + transformer": "#d9b56b", "both tiers": "#0b6b70"}


def _number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if value == int(value) or value >= 100 else f"{value:.3f}"


def table(rows: Rows) -> str:
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    lines = [["", *columns], ["---"] * (len(columns) + 1)]
    lines += [[name, *(_number(row.get(column)) for column in columns)] for name, row in rows.items()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _column(values: dict[str, float]) -> Rows:
    return {name: {"measured": value} for name, value in values.items()}


def _turned(rows: Rows) -> Rows:
    """Rows as columns."""
    turned: Rows = {}
    for name, row in rows.items():
        for column, value in row.items():
            turned.setdefault(column, {})[name] = value
    return turned


def _with_ratios(rows: Rows) -> Rows:
    for row in rows.values():
        if "peer" in row:
            row["ratio"] = row["ours"] / row["peer"]
    return rows


def _plot(scores: Rows) -> None:
    from matplotlib.figure import Figure

    scores = {metric: row for metric, row in scores.items() if row.keys() >= PLOTTED.keys()}
    figure = Figure(figsize=(8, 4.8), layout="constrained")
    axes = figure.subplots()
    for offset, (ranker, colour) in enumerate(PLOTTED.items()):
        places = [at + (offset - 1) * 0.28 for at in range(len(scores))]
        bars = axes.barh(places, [row[ranker] for row in scores.values()], 0.26, color=colour, label=ranker)
        axes.bar_label(bars, fmt="%.2f", padding=2, fontsize=7)
    axes.set_yticks(range(len(scores)), list(scores))
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(PAGE.with_name("quality.png"), dpi=110)


def _quality(options: Any) -> dict[str, Rows]:
    scores = quality.quality(options.data)
    if scores:
        _plot(scores)
    return {"quality": scores}


def _on_all_cores(data: Path, **measures: Callable[[Path], Any]) -> dict[str, Any]:
    with ProcessPoolExecutor() as cores:
        jobs = {name: cores.submit(measure, data) for name, measure in measures.items()}
        return {name: job.result() for name, job in jobs.items() if not _is_skipped(name, job.exception())}


def _is_skipped(name: str, error: BaseException | None) -> bool:
    if isinstance(error, AbsentSetError):
        print(f"{name} is skipped: {error}", flush=True)
    return isinstance(error, AbsentSetError)


def _models(options: Any) -> dict[str, Rows]:
    scores: dict[str, float] = {}
    for language in ("de", "el", "en", "zh"):
        scores |= quality.with_model(options.data, f"xquad-{language}", "multilingual")
    return {"models": _column(scores)}


def _changes(options: Any) -> dict[str, Rows]:
    tables = _on_all_cores(
        options.data,
        rewrites=changes.instruction_edits,
        rewordings=changes.worded_changes,
        abroad=changes.language_changes,
    )
    return {name: _turned(rows) for name, rows in tables.items()}


def _facts(options: Any) -> dict[str, Rows]:
    measured = _on_all_cores(
        options.data,
        sick=facts.sick,
        consolidation=facts.consolidation,
        halueval=facts.halueval,
        discovery=facts.discovery,
        capture=capture.measure,
    )
    return {name: _column(values) for name, values in measured.items()}


PARTS: dict[str, Callable[[Any], dict[str, Rows]]] = {
    "quality": _quality,
    "silence": lambda options: _on_all_cores(
        options.data, silence=silence.silence, floor=silence.floor, languages=silence.languages
    ),
    "ablation": lambda options: {"ablation": quality.ablation(options.data)},
    "replay": lambda options: replay.measure(options.data),
    "models": _models,
    "changes": _changes,
    "facts": _facts,
    "learning": lambda options: {"learning": _turned(learning.measure(options.data))},
    "detectors": lambda options: _on_all_cores(
        options.data, twins=twins.twins, reminders=capture.reminders, masking=masking.measure
    ),
    "speed": lambda options: {"speed": _with_ratios(speed.measure(options.data, shutil.which(options.qmd)))},
    "hook": lambda options: {"hook": _with_ratios(speed.hook(options.data))},
    "install": lambda _: {"install": _column({"Megabytes installed": speed.install()})},
    "year": lambda options: {"year": year.measure(options.data), "catch-up": catch_up.measure(options.data)},
    "web": lambda options: {"web": web.measure(options.data)},
    "scale": lambda options: {"scale": speed.scale(options.data)},
    "remember": lambda _: {"remember": _column(facts.remembering())},
    "load": lambda options: {"load": _column(load.measure(options.data))},
}


def _write(name: str, rows: Rows) -> None:
    before, opening, rest = PAGE.read_text("utf-8").partition(f"<!-- {name} -->\n")
    PAGE.write_text(before + opening + table(rows) + rest[rest.index(f"<!-- /{name} -->") :], "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all if left out")
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data; see docs/benchmarks.md")
    parser.add_argument("--qmd", default="qmd", help="the qmd command; without it, speed has no peer")
    options = parser.parse_args()
    if set(options.parts) - PARTS.keys():
        parser.error(f"the parts are {', '.join(PARTS)}")
    absent = [name for name in PUBLIC_SETS if not any(options.data.glob(f"{name}*"))]
    for name in absent:
        print(f"{options.data / name} is absent. Get it: {PUBLIC_SETS[name]}.")
    for part in options.parts or PARTS:
        try:
            tables = PARTS[part](options)
        except AbsentSetError as error:
            _is_skipped(part, error)
            continue
        for name, rows in tables.items():
            print(f"{name}\n{table(rows)}", flush=True)
            if not absent:  # a table of some sets must not replace that of all
                _write(name, rows)


if __name__ == "__main__":
    main()
