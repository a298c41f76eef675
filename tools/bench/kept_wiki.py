"""An invented wiki as an agent keeps it: people, companies, products, topics and dated reports, with a dozen twins.

Pages of one kind follow one template, and a company's people and products repeat its particulars, so most pages that
read alike are not twins. A twin tells some of the same things in other words, as if it were written on another day.
"""

import random
from typing import NamedTuple

from wiki_engine.base.paths import slug

COMPANIES, TWINS = 36, 12
LAYOUTS = ("typed", "in folders", "flat")  # a `type` and a folder for each kind; only the folder; neither

_GIVEN = """Ada Bram Chen Dalia Emeka Farid Greta Hana Ivo Jonas Kavya Lena Mateo Nadia Omar Priya Quinn Rosa Sven Tomas
    Uma Viktor Wen Yara Zoran""".split()
_CITIES = "Lisbon Toronto Nairobi Seoul Zurich Austin Tallinn Bangalore Paris Haifa Osaka Boston Leeds Lagos".split()
_FIELDS = """protein folding,speech synthesis,warehouse robotics,code review,weather forecasting,legal search,
    chip design,video generation,fraud detection,battery chemistry,medical imaging,machine translation,crop monitoring,
    supply planning,music production,tax filing,drone inspection,customer support""".split(",")
_METHODS = """sparse attention,reward modelling,diffusion sampling,graph networks,synthetic data,model distillation,
    retrieval grounding,tool calling,quantised inference,federated training,curriculum learning,state spaces""".split(
    ","
)
_EDITIONS = "Pro Mini Cloud Studio Code Search Flash Enterprise Voice Edge".split()
_BUYERS = "hospitals banks insurers studios retailers universities ministries airlines farmers publishers".split()
_TRAITS = """offline mode,audit trail,batch export,live captions,private hosting,long context,usage caps,voice control,
    plugin store,single sign-on,citations,version history,sandboxed runs,mobile client,streaming replies""".split(",")

# For each kind, its sections; in each, the things that can be told; for each, the ways to say it.
_TOLD = {
    "company": {
        "Overview": [
            "{name} is a {city} company that works on {field}.|Based in {city}, {name} builds software for {field}.",
            "It was founded in {year} by {founder} and {second}.|{founder} started it with {second} in {year}.",
            "Its approach rests on {method}.|The team bets on {method}, which rivals have been slow to adopt.",
            "About {staff} people work there.|Headcount has grown to roughly {staff}.",
        ],
        "Products": [
            "Its main product is {product}, sold to {buyers}.|It sells {product}, mostly to {buyers}.",
            "{customer} is its largest customer.|It signed a multi-year contract with {customer}.",
            "It competes with {rival}.|Analysts usually compare it with {rival}.",
        ],
        "Funding": [
            "It raised ${sum} million in a round led by {investor}.|{investor} led its round of ${sum} million.",
            "The company is not yet profitable.|Revenue has not been disclosed.",
        ],
    },
    "person": {
        "Overview": [
            "{name} is {role} of {company}.|At {company}, {name} serves as {role}.",
            "Lives in {city} and works on {field}.|Has worked on {field} from {city} since {year}.",
            "Works closely with {founder} and {second}.|Often appears alongside {founder} and {second}.",
        ],
        "Background": [
            "Studied at {school} University.|Holds a doctorate from {school} University.",
            "Was earlier at {rival}.|Left {rival} after several years.",
            "Wrote the {paper} paper on {interest}.|Is best known for {paper}, a study of {interest}.",
        ],
        "Views": [
            "Argues that {method} will matter more than scale.|Has said in interviews that {method} is underrated.",
            "Led the launch of {product}.|Was responsible for shipping {product}.",
        ],
    },
    "product": {
        "Overview": [
            "{name} is a tool for {field} from {company}.|{company} makes {name}, which is used for {field}.",
            "It is built on {method}.|Under the hood it relies on {method}.",
            "It is aimed at {buyers}, such as {customer}.|{customer} and other {buyers} use it.",
        ],
        "Features": [
            "It offers {trait} and {other_trait}.|Reviewers praise its {trait} and its {other_trait}.",
            "It scores {score} on {benchmark}.|On {benchmark} it reaches {score}.",
        ],
        "Pricing": [
            "A seat costs ${price} a month.|Plans start at ${price} monthly.",
            "There is a free tier.|Trials are free.",
        ],
    },
}
_FOLDERS = {"company": "companies", "person": "people", "product": "products", "topic": "topics", "report": "reports"}


class Thing(NamedTuple):
    kind: str
    name: str
    particulars: dict[str, object]


class _Keeper:
    def __init__(self, seed: int, layout: str) -> None:
        self.dice, self.layout = random.Random(seed), layout
        self.pages: dict[str, str] = {}

    def word(self) -> str:
        pick = self.dice.choice
        return "".join(pick("bdfgklmnprstvz") + pick("aeiou") for _ in range(3)).title() + pick(["", "n", "r", "x"])

    def one(self, choices: list[str]) -> str:
        return self.dice.choice(choices).strip()

    def things(self) -> list[Thing]:
        """Some names hold another's without being its twin, as a product's holds its maker's."""
        dice, one, word = self.dice, self.one, self.word
        companies = [word() + one(["", "", "", " Labs", " AI", " Systems"]) for _ in range(COMPANIES)]
        surnames, investors, schools, benchmarks = ([word() for _ in range(count)] for count in (90, 10, 14, 12))
        things = []
        for company in companies:
            people = [f"{one(_GIVEN)} {one(surnames)}" for _ in range(dice.randint(2, 4))]
            first, brand = word(), company.split()[0]
            products = [
                first,
                *dice.sample(
                    [word(), word(), f"{brand} {one(_EDITIONS)}", f"{first} {one(_EDITIONS)}", f"{first} 2"], 2
                ),
            ]
            shared = {
                "company": _link(company), "city": one(_CITIES), "field": one(_FIELDS), "method": one(_METHODS),
                "year": dice.randint(2015, 2030), "founder": _link(people[0]), "second": _link(people[1]),
                "product": _link(first), "buyers": one(_BUYERS), "customer": word(), "rival": _link(one(companies)),
                "staff": dice.randint(20, 900), "sum": dice.randint(5, 900), "investor": one(investors),
            }  # fmt: skip
            things.append(Thing("company", company, shared))
            for name, role in zip(
                people, ["chief executive", "chief scientist", "head of sales", "counsel"], strict=False
            ):
                own = {"role": role, "school": one(schools), "paper": word(), "interest": one(_METHODS)}
                things.append(Thing("person", name, shared | own | {"rival": _link(one(companies))}))
            for name in products:
                own = {"trait": one(_TRAITS), "other_trait": one(_TRAITS), "benchmark": one(benchmarks)}
                things.append(
                    Thing("product", name, shared | own | {key: dice.randint(9, 99) for key in ("score", "price")})
                )
        return things

    def other_name(self, thing: Thing) -> tuple[str, str]:
        """How a second page on it may come to be named, and that name."""
        first, *rest = thing.name.split()
        if thing.kind == "person":
            ways = {
                "qualified": self.one([f"Dr {thing.name}", f"{first} K {rest[0]}"]),
                "respelled": f"{rest[0]} {first}",
            }
            return self.dice.choice([*ways.items(), ("shortened", f"{first[0]} {rest[0]}")])
        maker = str(thing.particulars["company"]).rpartition("|")[2].rstrip("]").split()[0]
        longer = (
            self.one([f"{thing.name} AI", f"{thing.name} Inc"]) if thing.kind == "company" else f"{maker} {thing.name}"
        )
        ways = {"qualified": first if rest and thing.kind == "company" else longer, "unrelated": self.word()}
        ways["respelled"] = "".join([first, *rest]) if rest else f"{first[:4]} {first[4:].title()}"
        return self.dice.choice([*ways.items(), ("qualified", ways["qualified"])])

    def write(self, kind: str, name: str, body: str) -> str:
        path = f"{'pages' if self.layout == 'flat' else _FOLDERS[kind]}/{slug(name)}.md"
        typed = f"type: {kind}\n" if self.layout == "typed" else ""
        self.pages[path] = f"---\n{typed}updated: 2031-03-{self.dice.randint(10, 28)}\n---\n# {name}\n\n{body}\n"
        return path

    def describe(self, thing: Thing, name: str, share: float) -> str:
        sections = []
        for heading, told in _TOLD[thing.kind].items():
            chosen = [ways for ways in told if ways.count("{name}") or self.dice.random() < share]
            if said := " ".join(self.one(ways.split("|")).format(name=name, **thing.particulars) for ways in chosen):
                sections.append(f"## {heading}\n\n{said}")
        return self.write(thing.kind, name, "\n\n".join(sections))

    def news(self, things: list[Thing]) -> str:
        items = [(thing, self.one(self.one(_TOLD[thing.kind]["Overview"]).split("|"))) for thing in things]
        return "\n".join(f"- {_link(it.name)}: {said.format(name=it.name, **it.particulars)}" for it, said in items)

    def surround(self, things: list[Thing]) -> None:
        """Topics, comparisons, and reports whose names are dated in several ways."""
        dice = self.dice
        for topic in map(str.strip, _FIELDS + _METHODS):
            on_it = [thing for thing in things if topic in thing.particulars.values()][:6]
            self.write("topic", topic.capitalize(), f"Who works on {topic}, and how.\n\n{self.news(on_it)}")
        companies = [thing for thing in things if thing.kind == "company"]
        for one, other in (dice.sample(companies, 2) for _ in range(6)):
            self.write("topic", f"{one.name} vs {other.name}", f"How the two compare.\n\n{self.news([one, other] * 2)}")
        for month, name in enumerate("January February March April May June July August".split(), 1):
            self.write("report", f"Digest {name}", f"What happened this month.\n\n{self.news(dice.sample(things, 8))}")
            self.write("report", f"2031-{month:02}-07 briefing", self.news(dice.sample(things, 5)))
            for day in (12, 20):
                unlinked = "\n".join(f"- {_link(thing.name)} has no incoming link." for thing in dice.sample(things, 4))
                self.write(
                    "report", f"Lint report {month:02}-{day}", f"The wiki was checked.\n\n## Orphans\n\n{unlinked}"
                )


def _link(name: str) -> str:
    return f"[[{slug(name)}|{name}]]"


def kept_wiki(seed: int, layout: str) -> tuple[dict[str, str], dict[frozenset[str], str]]:
    """The pages; and each pair of twins, with how the second was named."""
    keeper = _Keeper(seed, layout)
    things = list({thing.name: thing for thing in keeper.things()}.values())
    paths = {thing.name: keeper.describe(thing, thing.name, share=0.85) for thing in things}
    keeper.surround(things)
    planted = {}
    for kind in _TOLD:
        for thing in keeper.dice.sample([thing for thing in things if thing.kind == kind], TWINS // len(_TOLD)):
            way, name = keeper.other_name(thing)
            if name not in paths:
                planted[frozenset((paths[thing.name], keeper.describe(thing, name, share=0.55)))] = way
    return keeper.pages, planted
