"""The public retrieval sets, each as wikis of markdown pages with questions to ask of them."""

import json
import lzma
import math
import re
import tarfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, Literal

import frontmatter

Hits = list[dict[str, Any]]
OWN_SETS = Path(__file__).with_name("data")  # model-written, so the project carries them
# How to get each public set, by the start of its name in the data folder.
PUBLIC_SETS = {
    "locomo.json": "data/locomo10.json from github.com/snap-research/locomo",
    "longmemeval_s.json": "the S set that github.com/xiaowu0162/LongMemEval links to",
    "scifact": "BEIR's scifact.zip, unpacked; see github.com/allenai/scifact",
    "xquad": "the folder of xquad.LANG.json files from github.com/google-deepmind/xquad",
    "factconsolidation.json": "the two 6k FactConsolidation rows of github.com/HUST-AI-HYZ/MemoryAgentBench, as a list",
    "sick_train.tsv": "the training file of SICK (Marelli et al. 2014), renamed",
    "halueval_qa.jsonl": "data/qa_data.json from github.com/RUCAIBox/HaluEval, renamed",
    "obsidian-help.tar": "`git archive` of github.com/obsidianmd/obsidian-help",
    "instruction_edits.jsonl": "rows of `before` (a file's list items), `new` and `old`, from diffs of AGENTS.md files",
    "team_sessions.tar": "Claude Code logs from the branch entire/checkpoints/v1 of github.com/entireio/cli",
}
Half = Literal["fitting", "reported", "both"]


def is_in(half: Half, text: str) -> bool:
    """Questions are split by a checksum of their text. Weights and floors are fitted on one half only."""
    return half == "both" or (zlib.crc32(text.encode()) % 2 == 0) == (half == "fitting")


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


class AbsentSetError(Exception):
    """A public set is not in the data folder, so what needs it is skipped."""


def located(data: Path, name: str) -> Path:
    for file in (OWN_SETS / name, data / name, data / f"{name}.xz"):
        if file.exists():
            return file
    how = PUBLIC_SETS.get(name.partition("/")[0], "see docs/benchmarks.md")
    raise AbsentSetError(f"{data / name} is absent. Get it: {how}.")


def load(data: Path, name: str) -> Any:
    text = read_text(located(data, name))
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


def vault(data: Path, language: str = "en") -> dict[str, str]:
    pages = {}
    with tarfile.open(located(data, "obsidian-help.tar")) as archive:
        for member in archive:
            path = member.name.removeprefix("./")
            if path.startswith(f"{language}/") and path.endswith(".md") and (file := archive.extractfile(member)):
                pages[path.removeprefix(f"{language}/")] = file.read().decode()
    return pages


def vault_questions(data: Path) -> Iterator[Corpus]:
    rows = load(data, "vault_questions.jsonl")
    yield Corpus(vault(data), [Question(row["question"], set(row["answers"])) for row in rows if row["answers"]])


def vault_names(data: Path) -> Iterator[Corpus]:
    """Each file name and alias as a query. A file name beats an alias, and any of several namesakes is right."""
    pages = vault(data)
    by_name: dict[str, set[str]] = {}
    by_alias: dict[str, set[str]] = {}
    for path, text in pages.items():
        by_name.setdefault(Path(path).stem.lower(), set()).add(path)
        aliases = frontmatter.loads(text).get("aliases") or []
        for alias in aliases if isinstance(aliases, list) else [aliases]:
            by_alias.setdefault(str(alias).lower(), set()).add(path)
    yield Corpus(pages, [Question(name, paths) for name, paths in (by_alias | by_name).items()])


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


def _any_in(count: int) -> Callable[[Question, Hits], float]:
    return lambda question, hits: any(hit["path"] in question.pages for hit in hits[:count])


@dataclass
class Suite:
    name: str
    read: Callable[[], Iterator[Corpus]]
    metrics: list[Metric]

    def corpora(self, half: Half) -> Iterator[Corpus]:
        for corpus in self.read():
            if questions := [question for question in corpus.questions if is_in(half, question.text)]:
                yield replace(corpus, questions=questions)


def suites(data: Path) -> dict[str, Suite]:
    """Those whose data is there. The longest to run come first."""
    five = {"limit": 5, "per_page": 1}
    any_five = Metric("LoCoMo any@5", five, lambda question, hits: bool(question.pages & {*_pages(hits, 5)}))
    all_five = Metric("LongMemEval-S all@5", five, lambda question, hits: question.pages <= {*_pages(hits, 5)})
    found = [
        Suite("longmemeval", partial(longmemeval, data), [all_five]),
        Suite("scifact", partial(scifact, data), [Metric("SciFact nDCG@10", {"limit": 10, "per_page": 1}, ndcg)]),
        Suite("locomo", partial(locomo, data), [Metric("LoCoMo evidence", {"limit": 20}, evidence), any_five]),
        Suite("vault", partial(vault_questions, data), [Metric("Vault questions hit@5", {}, _any_in(5))]),
        Suite("names", partial(vault_names, data), [Metric("Vault pages by name hit@1", {}, _any_in(1))]),
    ]
    for language in sorted(file.name.split(".")[1] for file in (data / "xquad").glob("xquad.*")):
        first = Metric(f"XQuAD {language} hit@1", {"limit": 1}, _any_in(1))
        found.append(Suite(f"xquad-{language}", partial(xquad, data, language), [first]))
    needs = {"longmemeval": "longmemeval_s.json", "locomo": "locomo.json", "vault": "obsidian", "names": "obsidian"}
    return {suite.name: suite for suite in found if any(data.glob(f"{needs.get(suite.name, suite.name[:5])}*"))}
