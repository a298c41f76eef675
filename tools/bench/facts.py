"""Facts and the graph: supersession, comparison, grounding, the cost of remembering, and discovery."""

import random
import re
import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean
from typing import Any

from wiki_engine import Wiki

from .datasets import load
from .quality import Bm25
from .scratch import unpack_vault, wiki_of
from .speed import in_turn


def _holds(hits: list[Any], answers: list[str]) -> bool:
    return any(answer.lower() in hit["text"].lower() for hit in hits for answer in answers)


def consolidation(data: Path) -> dict[str, float]:
    sets = {
        ("sh" if "_sh_" in s["metadata"]["qa_pair_ids"][0] else "mh"): s for s in load(data, "factconsolidation.json")
    }
    statements = re.findall(r"^\d+\. (.+)$", sets["sh"]["context"], re.M)
    single, multi = (list(zip(sets[name]["questions"], sets[name]["answers"], strict=True)) for name in ("sh", "mh"))
    bm25 = Bm25({f"{number}.md": text for number, text in enumerate(statements)})
    with wiki_of({}) as wiki:
        for statement in statements:
            wiki.remember(statement)
        return {
            "single-hop, first hit": mean(_holds(wiki.recall(q)["hits"][:1], answers) for q, answers in single),
            "single-hop, BM25": mean(_holds(bm25(q)[:1], answers) for q, answers in single),
            "multi-hop in ten hits": mean(_holds(wiki.recall(q)["hits"], answers) for q, answers in multi),
            "multi-hop without edges": mean(_holds(wiki.recall(q, follow_edges=False)["hits"], a) for q, a in multi),
        }


def sick(data: Path) -> dict[str, float]:
    """Each pair is remembered in a project of its own, so that pairs do not meet."""
    pairs, outcomes = load(data, "sick_train.tsv"), Counter[tuple[str, str]]()
    for start in range(0, len(pairs), 100):
        batch = pairs[start : start + 100]
        with wiki_of({}, model="none") as wiki:
            facts = [
                {"text": text, "project": f"pair{pair[0]}", "type": "fact"} for pair in batch for text in pair[1:3]
            ]
            results = wiki.remember(facts=facts)["results"][1::2]
        outcomes.update((pair[4], result["outcome"]) for pair, result in zip(batch, results, strict=True))
    labels = Counter(pair[4] for pair in pairs)
    return {
        "contradictions taken for duplicates (count)": outcomes["CONTRADICTION", "duplicate"],
        "contradictions that supersede": outcomes["CONTRADICTION", "superseded"] / labels["CONTRADICTION"],
        "entailments caught as duplicates": outcomes["ENTAILMENT", "duplicate"] / labels["ENTAILMENT"],
        "neutral pairs wrongly superseded": outcomes["NEUTRAL", "superseded"] / labels["NEUTRAL"],
    }


def _auc(right: list[float], wrong: list[float]) -> float:
    return mean((one > other) + (one == other) / 2 for one in right for other in wrong)


def halueval(data: Path) -> dict[str, float]:
    items = load(data, "halueval_qa.jsonl")
    answers = {
        "right": [item["right_answer"] for item in items],
        "invented": [item["hallucinated_answer"] for item in items],
        "another question's": [item["right_answer"] for item in items[7:] + items[:7]],
    }

    def overlap(item: Any, answer: str) -> float:
        known = set(re.findall(r"\w+", item["knowledge"].lower()))
        return mean([word in known for word in re.findall(r"\w+", answer.lower())] or [0])

    with wiki_of({f"p{number}.md": item["knowledge"] for number, item in enumerate(items)}) as wiki:
        scorers = {"ours": lambda item, answer: wiki.ground(item["question"], answer)["score"], "word overlap": overlap}
        aucs = {}
        for name, scorer in scorers.items():
            scores = {kind: list(map(scorer, items, given)) for kind, given in answers.items()}
            aucs |= {f"AUC against {kind}, {name}": _auc(scores["right"], scores[kind]) for kind in list(answers)[1:]}
            worded = [at for at, answer in enumerate(answers["right"]) if answer.lower() not in ("yes", "no")]
            right, invented = ([scores[kind][at] for at in worded] for kind in ("right", "invented"))
            aucs[f"AUC against invented, bare yes and no left out, {name}"] = _auc(right, invented)
    return aucs


def remembering(count: int = 10_000) -> dict[str, float]:
    chance = random.Random(1)
    names = ["".join(chance.choices("bdfgklmnprstaeiou", k=7)).title() for _ in range(3000)]
    frames = ["{} reports to {}", "{} runs on {}", "The owner of {} is {}", "{} was released by {}", "{} needs {}"]

    def statement() -> str:
        return chance.choice(frames).format(*chance.sample(names, 2))

    with wiki_of({}) as wiki:
        for _ in range(count // 1000):
            wiki.remember(facts=[statement() for _ in range(1000)])
        return in_turn(
            31, remember=lambda _: wiki.remember(statement()), write=lambda n: wiki.write(f"n{n}", statement())
        )


def hide_links(vault: Path, seed: int = 1) -> set[tuple[str, str]]:
    """Turn a fifth of the linked pairs' links back into plain words. Returns the pairs."""
    with Wiki.init(vault, here=True) as wiki:
        pages = [page["path"] for page in wiki.list(limit=10_000)["pages"]]
        pairs = sorted({(path, edge["path"]) for path in pages for edge in wiki.links(path)["outgoing"]})
        hidden = random.Random(seed).sample(pairs, len(pairs) // 5)
        for source, target in hidden:
            link = rf"!?\[\[(?:[^\]|#]*/)?({re.escape(Path(target).stem)})(?:\.md)?(?:#[^\]|]*)?(?:\\?\|([^\]]*))?\]\]"
            text = (vault / source).read_text("utf-8")
            (vault / source).write_text(re.sub(link, lambda found: found[2] or found[1], text, flags=re.I), "utf-8")
        return {pair for pair in hidden if pair[1] not in {edge["path"] for edge in wiki.links(pair[0])["outgoing"]}}


def discovery(data: Path, language: str = "en", seed: int = 2) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        vault = unpack_vault(data, Path(scratch)) / language
        hidden = hide_links(vault, seed)
        with Wiki(vault) as wiki:
            edges = wiki.discover(limit=1000)["edges"]
            nearest = []
            for path in (page["path"] for page in wiki.list(limit=10_000)["pages"]):
                linked = {path, *(edge["path"] for edge in wiki.links(path)["outgoing"])}
                hits = wiki.recall(wiki.read(path)["content"][:5000] or path, method="vector", per_page=1, limit=11)[
                    "hits"
                ]
                nearest += [(hit["score"], path, hit["path"]) for hit in hits if hit["path"] not in linked]
    found = {
        "discovery": {(edge["path"], edge["to"]) for edge in edges},
        "active edges": {(edge["path"], edge["to"]) for edge in edges if edge["state"] == "active"},
        "nearest neighbours": {pair[1:] for pair in sorted(nearest, reverse=True)[: len(edges)]},
    }
    return {
        f"{name}, {measure}": value
        for name, pairs in found.items()
        for measure, value in (
            ("count", len(pairs)),
            ("precision", len(pairs & hidden) / max(len(pairs), 1)),
            ("recall", len(pairs & hidden) / len(hidden)),
        )
    }
