"""Logistic regression, and the argument that every fitting script takes."""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np


def data_folder(description: str | None) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data; see docs/benchmarks.md")
    return Path(parser.parse_args().data)


def log_odds(cases: Sequence[Mapping[str, float]], labels: Sequence[bool], ridge: float = 0.03) -> dict[str, float]:
    """A weight for each name in the cases, and `base`. Newton's method, with a little pull towards zero."""
    names = list(cases[0])
    features = np.array([[1, *(case[name] for name in names)] for case in cases])
    weights = np.zeros(len(names) + 1)
    for _ in range(50):
        chances = 1 / (1 + np.exp(-features @ weights))
        slope = features.T @ (chances - np.array(labels)) + ridge * weights
        curvature = (features.T * (chances * (1 - chances))) @ features + ridge * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, slope)
    return {name: round(float(weight), 2) for name, weight in zip(["base", *names], weights, strict=True)}
