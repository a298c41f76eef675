"""The public retrieval sets, each as wikis of markdown pages with questions to ask of them."""

import json
import lzma
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

Hits = list[dict[str, Any]]


@dataclass
class Question:
    text: str
    pages: set[str]
    evidence: list[str] = field(default_factory=list)


@dataclass
class Corpus:
    pages: dict[str, str]
    questions: list[Question]
    now: datetime = field(default_factory=lambda: datetime.now(UTC))


def read_text(file: Path) -> str:
    return (lzma.decompress(file.read_bytes()) if file.suffix == ".xz" else file.read_bytes()).decode()


def load(data: Path, name: str) -> Any:
    text = read_text(data / name if (data / name).exists() else data / f"{name}.xz")
    if name.endswith(".tsv"):
        return [line.split("\t") for line in text.splitlines()[1:]]
    return [json.loads(line) for line in text.split("\n") if line] if name.endswith(".jsonl") else json.loads(text)


def _session(date: datetime, turns: list[tuple[str, str]]) -> str:
    transcript = "\n\n".join(f"**{speaker}**: {text}" for speaker, text in turns)
    return f"---\ntype: session\ndate: {date:%Y-%m-%d}\n---\n{transcript}\n"


def locomo(data: Path) -> Iterator[Corpus]:
    for sample in load(data, "locomo.json"):
        talk, pages, turns = sample["conversation"], {}, {}
        for name in (name for name in talk if re.fullmatch(r"session_\d+", name)):
            date = datetime.strptime(talk[f"{name}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
            path, said = f"sessions/s{len(pages) + 1}.md", []
            for turn in talk[name]:
                caption = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
                said.append((turn["speaker"], " ".join((turn["text"] + caption).split())))
                turns[turn["dia_id"]] = (path, said[-1][1])
            pages[path] = _session(date, said)
        questions = []
        for qa in sample["qa"]:
            found = [turns[id_] for id_ in re.findall(r"D\d+:\d+", " ".join(qa["evidence"])) if id_ in turns]
            if found and qa["category"] < 5:
                questions.append(Question(qa["question"], {path for path, _ in found}, [text for _, text in found]))
        yield Corpus(pages, questions, date)


def longmemeval(data: Path) -> Iterator[Corpus]:
    def when(text: str) -> datetime:
        return datetime.strptime(re.sub(r" \(\w+\)", "", text), "%Y/%m/%d %H:%M").replace(tzinfo=UTC)

    for item in load(data, "longmemeval_s.json"):
        if item["question_id"].endswith("_abs"):
            continue
        pages, answers = {}, set()
        sessions = zip(item["haystack_session_ids"], item["haystack_dates"], item["haystack_sessions"], strict=True)
        for number, (id_, date, turns) in enumerate(sessions):
            path = f"sessions/s{number}.md"
            pages[path] = _session(when(date), [(turn["role"], " ".join(turn["content"].split())) for turn in turns])
            if id_ in item["answer_session_ids"]:
                answers.add(path)
        yield Corpus(pages, [Question(item["question"], answers)], when(item["question_date"]))


def scifact(data: Path) -> Iterator[Corpus]:
    documents = load(data, "scifact/corpus.jsonl")
    paths = {document["_id"]: f"p{number}.md" for number, document in enumerate(documents)}
    answers: dict[str, set[str]] = {}
    for qrels in sorted((data / "scifact/qrels").glob("*.tsv")):
        for claim, document, _ in load(qrels.parent, qrels.name):
            answers.setdefault(claim, set()).add(paths[document])
    claims = {claim["_id"]: claim["text"] for claim in load(data, "scifact/queries.jsonl")}
    yield Corpus(
        {paths[d["_id"]]: f"# {d['title']}\n\n{' '.join(d['text'].split())}\n" for d in documents},
        [Question(claims[claim], pages) for claim, pages in answers.items()],
    )


def xquad(data: Path, language: str) -> Iterator[Corpus]:
    paragraphs = [p for article in load(data, f"xquad/xquad.{language}.json")["data"] for p in article["paragraphs"]]
    yield Corpus(
        {f"p{number}.md": paragraph["context"] + "\n" for number, paragraph in enumerate(paragraphs)},
        [Question(qa["question"], {f"p{n}.md"}) for n, paragraph in enumerate(paragraphs) for qa in paragraph["qas"]],
    )


def _pages(hits: Hits, count: int) -> list[str]:
    return list(dict.fromkeys(hit["path"] for hit in hits))[:count]


def evidence(question: Question, hits: Hits) -> float:
    shown = "\n".join(hit["text"] for hit in hits)[:2000]
    return sum(turn in shown for turn in question.evidence) / len(question.evidence)


def ndcg(question: Question, hits: Hits) -> float:
    gain = sum(1 / math.log2(rank + 2) for rank, path in enumerate(_pages(hits, 10)) if path in question.pages)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(len(question.pages), 10)))


@dataclass
class Metric:
    name: str
    request: dict[str, int]
    score: Callable[[Question, Hits], float]


def suites(data: Path) -> Iterator[tuple[str, Iterator[Corpus], list[Metric]]]:
    five = {"limit": 5, "per_page": 1}
    any_five = Metric("LoCoMo any@5", five, lambda question, hits: bool(question.pages & {*_pages(hits, 5)}))
    all_five = Metric("LongMemEval-S all@5", five, lambda question, hits: question.pages <= {*_pages(hits, 5)})
    yield "locomo", locomo(data), [Metric("LoCoMo evidence", {"limit": 20}, evidence), any_five]
    yield "longmemeval", longmemeval(data), [all_five]
    yield "scifact", scifact(data), [Metric("SciFact nDCG@10", {"limit": 10, "per_page": 1}, ndcg)]
    for language in sorted(file.name.split(".")[1] for file in (data / "xquad").glob("xquad.*")):
        first = Metric(f"XQuAD {language} hit@1", {"limit": 1}, lambda q, hits: bool(q.pages & {*_pages(hits, 1)}))
        yield f"xquad-{language}", xquad(data, language), [first]
