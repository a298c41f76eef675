"""However a change is worded, and wherever it comes from, the older belief is not served alone."""

import random
from xml.etree import ElementTree

import pytest

from wiki_engine import Wiki
from wiki_engine.base.caller import Caller, acting_as
from wiki_engine.base.errors import ConflictError, InvalidError
from wiki_engine.compare.neighbours import Neighbours, meanings

from ..helpers import configure, paths

AGENT = Caller("scribe", is_agent=True)
LINE = "Run `make check` before every commit, and fix all warnings that it prints"
REWRITE = "Run `just verify` before every commit or push, and fix all warnings that it prints on the way"
CONTACT, CHANGE = "Our contact at the shipyard is Ingrid Voss.", "Ingrid has left, so write to Tomas about boats."
OTHERS = ["Invoices are numbered by year", "The logo is dark green", "Backups go to the attic server every night"]


def hit_on(wiki, query, path, **options):
    return next(hit for hit in wiki.recall(query, **options)["hits"] if hit["path"] == path)


def later_of(hit):
    return [newer["path"] for newer in hit.get("later", [])]


@pytest.mark.parametrize("model", ["default", "static", "none"])
def test_a_rewrite_is_a_conflict_that_the_newer_wins(wiki, root, clock, model):
    configure(root, f'model = "{model}"')
    with Wiki(root, clock=clock) as opened:
        old = paths(opened.remember(facts=[LINE, *OTHERS]), "results")[0]
        new = opened.remember(REWRITE)
        assert (new["outcome"], paths(new, "conflicts")) == ("created", [old])
        assert paths(opened.recall(LINE))[:2] == [new["path"], old]
        assert paths(opened.recall("make check", limit=1)) == [new["path"]]


def test_a_weaker_rewrite_ranks_second_and_is_shown_with_the_older(wiki):
    old = wiki.remember(LINE)["path"]
    with acting_as(AGENT):
        new = wiki.remember(REWRITE)["path"]
    assert paths(wiki.recall(REWRITE)) == [old, new]
    assert later_of(wiki.recall("make check", limit=1)["hits"][0]) == [new]


@pytest.mark.parametrize("keep_both", [False, True])
def test_a_freely_worded_change_is_nominated_until_one_call_settles_it(wiki, clock, keep_both):
    with acting_as(AGENT):
        old = paths(wiki.remember(facts=[CONTACT, *OTHERS]), "results")[0]
        assert "later" not in hit_on(wiki, "who is our contact?", old)
        clock.advance(days=3)
        new = wiki.remember(CHANGE)
        assert new["related"][0] == {"path": old, "text": CONTACT}
        assert f"settle with path={new['path']}" in new["advice"]
        assert hit_on(wiki, "who is our contact?", old)["later"] == [
            {"path": new["path"], "text": CHANGE, "date": "2031-03-15"}
        ]
        assert CHANGE in wiki.context("who is our contact at the shipyard?")["context_xml"]
        assert [(pair["newer"]["path"], pair["older"]["text"]) for pair in wiki.review()["related"]] == [
            (new["path"], CONTACT)
        ]
        assert wiki.settle(new["path"], old, keep_both=keep_both).get("kept_both", False) == keep_both
    hits = wiki.recall("shipyard contact")["hits"]
    assert (old in [hit["path"] for hit in hits]) == keep_both
    assert not any(map(later_of, hits)) and wiki.review()["related"] == []


@pytest.mark.parametrize(
    ("old", "new", "ask", "unrelated"),
    [
        ("数据库用的是MySQL", "已经迁移到PostgreSQL了", "我们用什么数据库？", "商标的颜色是深绿色"),
        ("Das Sommerfest ist im Juli.", "Die Feier wurde auf September verschoben.", "Sommerfest", "Paul spielt Cello"),
    ],
)
def test_a_change_is_shown_in_any_language(wiki, root, clock, old, new, ask, unrelated):
    configure(root, 'model = "multilingual"')
    with Wiki(root, clock=clock) as opened:
        first, _, last = map(opened.remember, (old, unrelated, new))
        assert last["related"][0]["path"] == first["path"] and not last["conflicts"]
        assert later_of(hit_on(opened, ask, first["path"])) == [last["path"]]
        context = opened.context(ask)["context_xml"]
        assert new in context and unrelated not in context
        opened.settle(last["path"], first["path"], keep_both=True)
        assert "later" not in hit_on(opened, ask, first["path"])


@pytest.mark.parametrize(("older", "newer", "conflicts"), [(LINE, REWRITE, True), (CONTACT, CHANGE, False)])
def test_pages_typed_in_an_editor_are_compared_too(wiki, put, older, newer, conflicts):
    put("facts/z.md", f"---\ncreated: 2031-01-01\n---\n{older}\n")
    put("facts/a.md", f"---\ncreated: 2031-02-01\n---\n{newer}\n")
    assert later_of(hit_on(wiki, older, "facts/z.md")) == ["facts/a.md"]
    assert (paths(wiki.recall(older))[0] == "facts/a.md") == conflicts
    assert wiki.review()["totals"]["conflicts" if conflicts else "related"] == 1


def test_a_newer_fact_that_has_ended_overtakes_nothing(wiki, put, clock):
    put("facts/old.md", f"---\ncreated: 2031-01-01\n---\n{LINE}\n")
    put("facts/new.md", f"---\ncreated: 2031-02-01\nvalid_until: 2031-03-12T10:00:00Z\n---\n{REWRITE}\n")
    assert later_of(hit_on(wiki, LINE, "facts/old.md")) == ["facts/new.md"]
    clock.advance(hours=2)
    assert paths(wiki.recall(LINE, folder="facts")) == ["facts/old.md"]


def test_facts_are_not_near_for_naming_their_project(wiki):
    said = [*OTHERS, "Support moved to Lisbon", "Tabs were banned"]
    replies = [wiki.remember(f"In tinydb, {text[0].lower()}{text[1:]}") for text in said]
    assert all(len(reply["related"]) <= 2 for reply in replies) and not wiki.review()["related"]


def test_a_batch_is_compared_with_itself(wiki):
    reply = wiki.remember(facts=[LINE, CONTACT, REWRITE, CHANGE])
    line, contact, rewrite, change = reply["results"]
    assert (paths(rewrite, "conflicts"), paths(change, "related")[0]) == ([line["path"]], contact["path"])
    assert "advice" in reply and paths(wiki.recall(LINE))[0] == rewrite["path"]


def test_the_judge_gets_the_likeliest_pairs_first_and_only_a_few(wiki):
    wiki.remember(facts=[CONTACT, CHANGE, LINE, REWRITE])
    first, second = (job for job in wiki.jobs(limit=50)["jobs"] if job["kind"] == "judge")
    assert "just verify" in first["prompt"] and second["prompt"].index("Voss") < second["prompt"].index("Tomas")
    wiki.answer_job(second["id"], {"keep": "both"})
    wiki.remember(facts=[f"Pier {number} is {number}0 metres long" for number in range(1, 50)])
    assert 0 < sum(job["kind"] == "judge" for job in wiki.jobs(limit=100)["jobs"]) <= 10
    assert wiki.review()["totals"]["related"] <= 30


def test_a_change_of_mind_is_seen_across_the_personal_wiki(wiki, root, clock, tmp_path, monkeypatch):
    Wiki.init(tmp_path / "own").close()
    monkeypatch.setenv("NEXUS_WIKI_PERSONAL", str(tmp_path / "own"))
    with Wiki(root, clock=clock) as both:
        old = both.remember("Ana prefers long answers with every step explained")["path"]
        clock.advance(days=1)
        new = both.remember("Answers to Ana are to be short, with no steps explained")
        assert [(fact["path"], fact["wiki"]) for fact in new["related"]] == [(old, "personal")]
        assert later_of(hit_on(both, "long answers", old)) == [new["path"]]
        both.settle(new["path"], old, keep_both=True)
        assert "later" not in hit_on(both, "long answers", old)
        both.settle(new["path"], old)
        assert paths(both.recall("long answers for Ana")) == [new["path"]]


def test_going_back_to_an_earlier_value_puts_it_first_again(wiki):
    tartu, _, again = (wiki.remember(f"The office is in {town}") for town in ("Tartu", "Graz", "Tartu"))
    first = wiki.recall("where is the office?")["hits"][0]
    assert first["path"] == tartu["path"] == again["path"] == again["conflicts"][0]["winner"]
    assert "later" not in first


def test_a_weaker_voice_cannot_put_an_earlier_value_first(wiki):
    _, graz = (wiki.remember(f"The office is in {town}")["path"] for town in ("Tartu", "Graz"))
    with acting_as(AGENT):
        wiki.remember("The office is in Tartu")
    assert paths(wiki.recall("where is the office?"))[0] == graz


@pytest.mark.parametrize(
    "pair", [("Ana leads product", "Ana leads production"), ("William owns billing", "Williams owns billing")]
)
def test_one_other_word_is_another_fact(wiki, pair):
    assert [wiki.remember(text)["outcome"] for text in pair] == ["created", "created"]


def test_a_rule_that_names_what_it_replaces_is_shown_with_it(wiki):
    black = wiki.remember("Always use black.")["path"]
    ruff = wiki.remember("From now on use ruff instead of black.")
    assert [(conflict["runner_up"], conflict["winner"]) for conflict in ruff["conflicts"]] == [(black, ruff["path"])]
    context = ElementTree.fromstring(wiki.context(layers="rules")["context_xml"])
    assert context.find(f".//rule[@page='{black}']/later").get("page") == ruff["path"]


def test_one_projects_rewrite_casts_no_doubt_in_another(wiki):
    wiki.remember(LINE, type="rule")
    wiki.remember(REWRITE, type="rule", project="legacy")
    elsewhere = wiki.context(layers="rules", project="ferry")["context_xml"]
    assert "make check" in elsewhere and "verify" not in elsewhere


def test_other_projects_do_not_crowd_out_a_projects_own_fact(wiki):
    wiki.remember(facts=[{"text": "We do not use Redis", "project": f"p{number}"} for number in range(40)])
    wiki.remember("We use Redis", project="ferry")
    assert wiki.remember("We do not use Redis", project="ferry")["outcome"] == "superseded"


def test_of_two_pages_made_within_one_second_the_later_wins(wiki):
    for name, text in (("a", "The gate is locked"), ("b", "The gate is not locked")):
        wiki.write(f"facts/{name}.md", f"---\nby: scribe\ncreated: 2031-03-12T09:00:00Z\n---\n{text}\n")
    wiki.maintain()
    assert paths(wiki.recall("gate")) == ["facts/b.md"]


def test_a_fact_backdated_between_two_others_shortens_the_earlier(wiki):
    birch, cedar, oak = (
        wiki.remember(f"Staging runs on {host}", valid_from=start, subject="staging", attribute="host")["path"]
        for host, start in (("birch", "2028-01-01"), ("cedar", "2031-01-01"), ("oak", "2029-06-01"))
    )
    assert wiki.read(birch)["frontmatter"]["valid_until"] == "2029-06-01"
    for moment, held in (("2028-06-01", birch), ("2030-01-01", oak), (None, cedar)):
        assert paths(wiki.recall("staging host", as_of=moment)) == [held]


@pytest.mark.parametrize("given_by", ["files", "folder", "words"])
def test_two_packages_can_differ(wiki, root, given_by):
    replies = []
    for package, runner in (("packages/api", "pytest"), ("packages/web", "vitest")):
        (root / package).mkdir(parents=True)
        text = f"Tests use {runner} in {package}" if given_by == "words" else f"Tests use {runner}"
        with acting_as(Caller(folder=root / package if given_by == "folder" else root)):
            replies.append(wiki.remember(text, files=[package] if given_by == "files" else None))
    assert replies[1]["conflicts"] == wiki.review()["conflicts"] == []
    hits = wiki.recall("tests")["hits"]
    assert not any("conflicts" in hit for hit in hits)
    assert any("later" in hit for hit in hits) == (given_by == "folder")


@pytest.fixture
def reviewed(wiki, root, clock):
    configure(root, "review = true")
    with Wiki(root, clock=clock) as opened:
        yield opened


@pytest.mark.parametrize("order", ["oldest first", "newest first", "at once"])
def test_of_drafts_that_wait_together_the_later_wins(reviewed, order):
    with acting_as(AGENT):
        master, main = (
            reviewed.remember(f"The default branch is {name}", subject="repository", attribute="branch")
            for name in ("master", "now main")
        )
    assert paths(main, "conflicts") == [master["path"]]
    assert all(draft["conflicts"] for draft in reviewed.review()["pending"])
    drafts = [master["path"], main["path"]]
    if order == "at once":
        reviewed.promote(paths=drafts)
    else:
        for draft in drafts if order == "oldest first" else reversed(drafts):
            reviewed.promote(draft)
    assert paths(reviewed.recall("default branch", folder="facts")) == [main["path"]]


@pytest.mark.parametrize("ruling", ["settle", "reject", "forget"])
def test_the_owners_ruling_outlasts_an_agents_repeating_itself(wiki, ruling):
    with acting_as(AGENT):
        tea, coffee = (wiki.remember(f"Ana likes {drink}")["path"] for drink in ("tea", "coffee"))
    getattr(wiki, ruling)(*([tea, coffee] if ruling == "settle" else [coffee]))
    with acting_as(AGENT):
        again = wiki.remember("Ana really loves coffee")
        assert (again["outcome"], again["path"]) == ("retired", coffee) and "ruled" in again["advice"]
        reworded = wiki.remember("Coffee is what Ana likes to drink")
        assert reworded["outcome"] == "pending"
        with pytest.raises(InvalidError, match="ruled out"):
            wiki.promote(reworded["path"])
    assert paths(wiki.recall("what does Ana like?")) == [tea]
    assert wiki.remember("Ana likes coffee")["outcome"] == "created"


def test_what_the_owner_promoted_has_the_owners_authority(wiki):
    with acting_as(AGENT):
        draft = wiki.remember("The cache is enabled", stage=True)["path"]
    wiki.promote(draft)
    with acting_as(AGENT):
        assert wiki.remember("The cache is not enabled")["outcome"] == "pending"
    assert paths(wiki.recall("cache", folder="facts")) == [draft]


@pytest.mark.parametrize(("verdict", "believed"), [("mine", [0]), ("theirs", [1]), ("both", [0, 1])])
def test_a_held_overrule_is_settled_by_a_person_only(wiki, verdict, believed):
    mine = wiki.remember("Staging runs on birch")["path"]
    with acting_as(AGENT):
        theirs = wiki.update(mine, "Staging runs on cedar")["path"]
        for keep_both in (False, True):
            with pytest.raises(InvalidError, match="person"):
                wiki.settle(theirs, mine, keep_both=keep_both)
    (draft,) = wiki.review()["pending"]
    assert (draft["overrules"], paths(draft, "conflicts")) == (True, [mine])
    wiki.settle(*((mine, theirs) if verdict == "mine" else (theirs, mine)), keep_both=verdict == "both")
    assert set(paths(wiki.recall("staging"))) == {(mine, theirs)[at] for at in believed}
    assert not any(wiki.review()["totals"].values())


def test_forgetting_a_wrong_update_lets_what_it_replaced_be_promoted(wiki):
    birch = wiki.remember("Staging runs on birch")["path"]
    cedar = wiki.update(birch, "Staging runs on cedar")["path"]
    with pytest.raises(ConflictError, match="superseded"):
        wiki.promote(birch)
    wiki.forget(cedar)
    wiki.promote(birch)
    assert paths(wiki.recall("staging")) == [birch]
    oak = wiki.update(birch, "Staging runs on oak")["path"]
    assert wiki.promote(birch, over_successor=True)["superseded"] == [oak]
    assert paths(wiki.recall("staging")) == [birch]


def test_a_pages_own_values_come_back_with_it(wiki, put):
    typed = "---\nstatus: draft\nvalid_until: 2032-01-01\n---\nA plan for the kiln.\n"
    note = put("plan.md", typed)
    wiki.forget("plan")
    wiki.promote("plan")
    assert note.read_text().replace("confirmed: 2031-03-12T09:00:00Z\n", "") == typed
    lease = wiki.remember("The lease is with Acme", valid_until="2033-01-01")["path"]
    wiki.reject(wiki.update(lease, "The lease is with Bolt")["path"])
    assert wiki.read(lease)["frontmatter"]["valid_until"] == "2033-01-01"


@pytest.mark.parametrize("seed", range(3))
def test_whatever_is_said_the_last_word_comes_first_and_survives_a_rebuild(wiki, seed):
    chance, last = random.Random(seed), {}
    wordings = {
        "the lamp": ["The lamp is on", "The lamp is off", "The lamp is not on"],
        "the office": [f"The office is in {town}" for town in ("Tartu", "Graz", "Porto")],
    }
    for _ in range(4):
        subjects = chance.choices(list(wordings), k=3)
        results = wiki.remember(facts=[chance.choice(wordings[subject]) for subject in subjects])["results"]
        last |= {subject: result["path"] for subject, result in zip(subjects, results, strict=True)}
        assert {subject: paths(wiki.recall(subject))[0] for subject in last} == last
    wiki.index(rebuild=True)
    assert {subject: paths(wiki.recall(subject))[0] for subject in last} == last


@pytest.mark.parametrize("model", ["default", "static"])
def test_facts_that_were_added_one_by_one_are_compared_as_after_a_fresh_start(root, monkeypatch, model):
    if model != "default":
        monkeypatch.setenv("NEXUS_WIKI_MODEL", model)
    with Wiki.init(root) as wiki:
        for text in [CONTACT, *OTHERS, LINE]:
            last = wiki.remember(text)["path"]
        wiki.forget(last)
        for text in (REWRITE, CHANGE):
            wiki.remember(text, project="yard")
        with Wiki(root) as fresh:
            near = [Neighbours(each._store).live(CHANGE, *meanings(each._store, [CHANGE])) for each in (wiki, fresh)]
    assert near[0] == near[1] and {CONTACT, CHANGE} <= {fact.text for fact in near[0]} and last not in str(near[0])
