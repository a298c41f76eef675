"""The weights in recall/ground.py, from the fitting half of HaluEval: right answers against wrong ones.

`similarity`, `dominance` and `coverage` are the same for every answer to a question, so these pairs cannot weigh them.
They keep their small shares, and the rest is divided between the two signals that read the answer.
"""

from wiki_engine.recall.ground import WEIGHTS

from ..bench.datasets import is_in, load
from ..bench.scratch import wiki_of
from .logistic import data_folder, log_odds

OF_THE_ANSWER = ("grounding", "factual")


def main() -> None:
    items, cases, labels = load(data_folder(__doc__), "halueval_qa.jsonl"), [], []
    with wiki_of({f"p{number}.md": item["knowledge"] for number, item in enumerate(items)}) as wiki:
        for item, other in zip(items, items[7:] + items[:7], strict=True):
            answers = [item["right_answer"], item["hallucinated_answer"], other["right_answer"]]
            for answer in answers if is_in("fitting", item["question"]) else []:
                signals = wiki.ground(item["question"], answer)["signals"]
                cases.append({name: signals[name]["score"] for name in OF_THE_ANSWER})
                labels.append(answer == item["right_answer"])
    odds = log_odds(cases, labels, ridge=1)
    scale = sum(WEIGHTS[name] for name in OF_THE_ANSWER) / sum(odds[name] for name in OF_THE_ANSWER)
    print(WEIGHTS | {name: round(scale * odds[name], 2) for name in OF_THE_ANSWER})


if __name__ == "__main__":
    main()
