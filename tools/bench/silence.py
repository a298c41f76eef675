"""What is given for a prompt, and what is called relevant: for a wiki's own questions, and for others."""

import html
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

from .datasets import Corpus, Half, Question, is_in, load, suites, vault, vault_questions, xquad
from .scratch import indexed

Rows = dict[str, dict[str, float]]
TIERS = {"first tier": "static", "both tiers": "default"}
HALVES: dict[Half, str] = {"fitting": "fitted", "reported": "held out"}
CONTEXT_TOKENS = 900
ARTICLE = 5  # paragraphs of XQuAD
XQUAD_LANGUAGES = ("en", "de", "el", "zh")


def asked(half: Half, questions: list[Question]) -> list[Question]:
    return [question for question in questions if is_in(half, question.text)]


def vault_prompts(data: Path) -> Corpus:
    """The vault's answerable questions, and prompts that are about nothing in it."""
    corpus = next(vault_questions(data))
    corpus.questions += [Question(row["prompt"], set()) for row in load(data, "coding_prompts.jsonl")]
    return corpus


def xquad_half(data: Path, language: str, run: int = ARTICLE) -> Corpus:
    """Every other run of so many paragraphs is kept, so half of the questions have no page."""
    whole = next(xquad(data, language))
    pages = {path: text for at, (path, text) in enumerate(whole.pages.items()) if at // run % 2 == 0}
    return Corpus(pages, [Question(question.text, question.pages & pages.keys()) for question in whole.questions])


def few_facts(data: Path) -> Iterator[tuple[str, Corpus]]:
    """For each language, two wikis of eight facts, each with the questions of both."""
    by_language = defaultdict(list)
    for row in load(data, "language_facts.jsonl"):
        by_language[row["language"]].append(row)
    for language, rows in by_language.items():
        for first in (0, 1):
            pages = {f"facts/{at}.md": rows[at]["fact"] for at in range(first, len(rows), 2)}
            questions = [Question(row["ask"], {f"facts/{at}.md"} & pages.keys()) for at, row in enumerate(rows)]
            yield language, Corpus(pages, questions)


def is_given(wiki: Any, question: Question) -> bool:
    """Whether a question gets one of its pages; or, if it has none, any text. A reminder is no text of the wiki's."""
    reply = wiki.context(question.text, max_tokens=CONTEXT_TOKENS, layers="facts,skills")
    if not question.pages:
        return bool(reply["layers"])
    return any(f'page="{path}"' in html.unescape(reply["context_xml"]) for path in question.pages)


def rates(wiki: Any, questions: list[Question]) -> tuple[float, float]:
    """For the wiki's own questions, and for the others."""
    own = mean(is_given(wiki, question) for question in questions if question.pages)
    return round(own, 3), round(mean(is_given(wiki, question) for question in questions if not question.pages), 3)


def _titles(wiki: Any) -> list[Question]:
    named = defaultdict(set)
    for page in wiki.list(limit=1000)["pages"]:
        named[page["title"]].add(page["path"])
    return [Question(f"{opening} is {title}?", pages) for title, pages in named.items() for opening in ("Who", "What")]


def silence(data: Path) -> Rows:
    """On the vault."""
    rows: Rows = defaultdict(dict)
    corpus = vault_prompts(data)
    unanswerable = [
        Question(row["question"], set()) for row in load(data, "vault_questions.jsonl") if not row["answers"]
    ]
    for tier, model in TIERS.items():
        with indexed(corpus, model) as wiki:
            for half, label in HALVES.items():
                questions = asked(half, corpus.questions)
                own, others = rates(wiki, questions)
                measured = {
                    "Answerable: a right page is in `context`": own,
                    "Answerable: called relevant": _called_relevant(wiki, [q for q in questions if q.pages]),
                    "Unanswerable: called relevant": _called_relevant(wiki, asked(half, unanswerable)),
                    "Coding prompts: any text in `context`": others,
                    "Who or what is TITLE: its page is in `context`": mean(
                        is_given(wiki, question) for question in asked(half, _titles(wiki))
                    ),
                }
                for measure, share in measured.items():
                    rows[measure][f"{tier}, {label}"] = round(share, 3)
    return dict(rows)


def _called_relevant(wiki: Any, questions: list[Question]) -> float:
    return round(mean(wiki.recall(question.text)["relevant"] for question in questions), 3)


def languages(data: Path, half: Half = "reported", step: int = 1) -> Rows:
    """With half of XQuAD. Where the halves share articles, the others' questions are on the wiki's subjects too."""
    rows: Rows = defaultdict(dict)
    for split, run in {"other articles": ARTICLE, "same articles": 1}.items():
        for language in XQUAD_LANGUAGES:
            corpus = xquad_half(data, language, run)
            for model in ("default", "multilingual"):
                with indexed(corpus, model) as wiki:
                    own, others = rates(wiki, asked(half, corpus.questions)[::step])
                rows[f"{language}, {split}"] |= {f"own, {model}": own, f"others', {model}": others}
    return dict(rows)


def floor(data: Path, half: Half = "reported") -> Rows:
    """How often a wiki calls its own questions relevant, and how often those of the other sets."""
    corpora = {name: next(suites(data)[name].corpora(half)) for name in ("locomo", "scifact", "xquad-en", "xquad-de")}
    rows: Rows = defaultdict(dict)
    for name, corpus in corpora.items():
        others = [other for other_name, other in corpora.items() if other_name[:5] != name[:5]]
        sets = {"own": corpus.questions[:150], "others'": [q for other in others for q in other.questions[::3][:50]]}
        for tier, model in TIERS.items():
            with indexed(corpus, model) as wiki:
                rows[name] |= {f"{whose}, {tier}": _called_relevant(wiki, some) for whose, some in sets.items()}
    return dict(rows)


def unrelated_vault(data: Path, language: str, questions: list[Question]) -> Corpus:
    """A quarter of the vault in one language, with questions that it does not answer."""
    pages = dict(list(vault(data, language).items())[::4])
    return Corpus(pages, [Question(question.text, set()) for question in questions])
