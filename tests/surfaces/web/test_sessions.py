"""Sessions, what was learned from them, and what the next one will be told."""

from playwright.sync_api import expect

from wiki_engine import Wiki

from ...sessions.test_learning import ANSWERED, ASKED, RETRY, learn, talk
from .helpers import button, follow

LOCK = RETRY | {"text": "The glaze service locks us out after a retry.", "quote": "the glaze service locks us out"}


def test_home_leads_to_a_topic_its_fact_and_the_words_that_it_came_from(wiki, tab):
    talk(wiki, "s", "Look at the shelves.", "A shelf.\n\n" * 80, ASKED, ANSWERED)
    learn(wiki, RETRY, LOCK, sessions=[{"id": "S1", "title": "Retries of kiln uploads"}])
    tab.goto("/")
    follow(tab.locator("#guide"), "Overview")
    expect(tab.locator("article")).to_contain_text("Kiln uploads")
    tab.go_back()
    follow(tab.locator("#guide"), "Kiln uploads")
    tab.locator("article li", has_text="nightly job").get_by_role("link").click()
    expect(tab.locator(".audience")).to_contain_text("shared")
    expect(tab.locator(".origin q")).to_have_text(RETRY["quote"])
    follow(tab.locator(".origin"), "Retries of kiln uploads")
    expect(tab.locator(":target")).to_have_text(f"user: {ASKED}")
    expect(tab.locator(".audience")).to_contain_text("private")
    expect(tab.locator(".learned a")).to_have_count(2)


def test_sessions_are_browsed_by_branch_and_day_with_what_was_learned(wiki, put, tab):
    for name, day, branch in [("Fares", 10, "main"), ("Fares (2)", 11, "main"), ("Piers", 11, "piers")]:
        header = f"type: session\nsession: {name[:5]}\ndate: 2031-03-{day}\nbranch: {branch}\nsummary: On {name}."
        put(f"sessions/{name}.md", f"---\n{header}\n---\n# {name}\n\n**user**: Always round fares up.\n")
    wiki.remember("Always round fares up.", source="user:Fares")
    tab.goto("/sessions")
    expect(tab.locator("article h2")).to_have_text(["Piers", "Fares"])
    follow(tab, "piers")
    expect(tab.locator("article")).to_contain_text(["On Piers."])
    expect(tab.locator(".learned")).to_have_text(["No model has learned from it yet."])
    follow(tab, "All sessions")
    follow(tab, "2031-03-10")
    expect(tab.locator("article h2")).to_have_text(["Fares"])
    follow(tab, "Always round fares up")
    expect(tab.locator(".origin a")).to_have_text("Fares")


def test_a_learned_fact_that_has_only_its_sessions_id_is_shown_with_it(wiki, root, tab):
    Wiki.init(root, tracked=True).close()
    talk(wiki, "s", ASKED, ANSWERED)
    (kept,) = learn(wiki, RETRY)
    assert "derived_from" not in wiki.read(kept["path"])["frontmatter"]
    tab.goto("/sessions")
    follow(tab, "A failed kiln upload is retried by the nightly job, never inline")
    expect(tab.locator(".origin a")).to_contain_text("kiln upload")


def test_the_owner_sees_what_a_session_is_told_and_why_and_a_guest_nothing_personal(
    wiki, root, open_tab, tmp_path, monkeypatch
):
    wiki.remember("Never deploy while boats run.", type="rule")
    fact = wiki.remember("The harbour's tide tables come from Tidewell.")["path"]
    with Wiki.init(tmp_path / "own") as own:
        own.remember("Always answer in Estonian.", type="rule")
    monkeypatch.setenv("NEXUS_WIKI_PERSONAL", str(tmp_path / "own"))
    with Wiki(root) as both:
        tab = open_tab(both)
        tab.goto("/")
        follow(tab, "What the next session will be told")
        for text in ("It is a rule in force.", "Never deploy", "Estonian"):
            expect(tab.locator(".told")).to_contain_text(text)
        tab.get_by_label("Prompt").fill("Where do the harbour's tide tables come from?")
        button(tab, "Show").click()
        expect(tab.locator(".told li", has_text="Tidewell")).to_contain_text("It bears on the prompt")
        assert both.provenance(fact)["uses"] == 0
        open_tab(both, ["g" * 16 + ":read-only"])
        told = tab.request.get("/next-session", headers={"authorization": "Bearer " + "g" * 16}).text()
        assert "Never deploy" in told and "Estonian" not in told
