"""Floors for ranking and silence, on example-wiki. The questions are model-written, and nothing was fitted on them."""

import csv
import json
import shutil
from pathlib import Path
from statistics import mean

import pytest

from wiki_engine import Wiki

from ..helpers import REPOSITORY, paths

with Path(__file__).with_name("questions.tsv").open(encoding="utf-8") as file:
    QUESTIONS = {row["question"]: set(row["pages"].split()) for row in csv.DictReader(file, delimiter="\t")}
ON_ANOTHER_SUBJECT = (REPOSITORY / "tools/bench/data/vault_questions.jsonl").read_text("utf-8").splitlines()[::2]


@pytest.fixture
def example(tmp_path):
    with Wiki(shutil.copytree(REPOSITORY / "example-wiki", tmp_path / "example")) as wiki:
        wiki.index(wait=True)
        yield wiki


def test_ranking_and_silence_keep_their_floors(example):
    hits = {question: [Path(path).stem for path in paths(example.recall(question))] for question in QUESTIONS}
    context = {question: example.context(question, layers="facts")["context_xml"] for question in QUESTIONS}
    others = [json.loads(line)["question"] for line in ON_ANOTHER_SUBJECT]
    measured = {
        "first": mean(hits[question][0] in right for question, right in QUESTIONS.items()),
        "in five": mean(not right.isdisjoint(hits[question][:5]) for question, right in QUESTIONS.items()),
        "given": mean(any(f"{name}.md" in context[asked] for name in right) for asked, right in QUESTIONS.items()),
        "silent": mean(not example.context(question, layers="facts")["layers"] for question in others),
    }
    floors = {"first": 0.7, "in five": 0.93, "given": 0.8, "silent": 0.93}  # about two questions below what is met
    assert all(measured[name] >= floor for name, floor in floors.items()), measured
