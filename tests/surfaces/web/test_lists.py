"""Search, the list of pages, Health and the graph: each says how long it is, and leads to the rest."""

import re
import threading

import pytest
from playwright.sync_api import expect

from wiki_engine.upkeep.health import AGENT_FINDINGS

from .helpers import PHONE, button, expect_banner, follow


def hrefs(tab, selector):
    return tab.locator(selector).evaluate_all("links => links.map(link => link.pathname)")


def test_hits_and_pages_go_on_to_their_end(wiki, put, tab):
    for number in range(35):
        put(f"notes/n{number}.md", f"The **lighthouse** keeper `logs` [[notes/n0|ship]] [{number}](https://a.test).\n")
    tab.goto("/?q=lighthouse&folder=notes")
    expect(tab.locator(".hit p").first).to_have_text(re.compile(r"^The lighthouse keeper logs ship \d+\.$"))
    first = hrefs(tab, ".hit h2 a")
    follow(tab, "Next")
    expect(tab.locator(".pager")).to_contain_text("21–35 of 35 hits")
    assert len({*first, *hrefs(tab, ".hit h2 a")}) == 35
    tab.goto("/?folder=notes")
    follow(tab, "Next")
    expect(tab.locator(".pager")).to_contain_text("31–35 of 35 pages")
    for number in ("9", "0", "x", "9" * 50, "²"):
        assert tab.goto(f"/?folder=notes&page={number}").ok


def test_the_form_always_shows_the_filters_that_the_hits_obey(wiki, put, tab):
    put("spring.md", "---\ndate: 2030-03-01\n---\nThe regatta is on.\n")
    put("autumn.md", "---\ndate: 2030-10-01\n---\nThe regatta is off.\n")
    tab.goto("/?q=regatta&since=2030-01")
    expect(tab.get_by_label("Since")).to_have_value("2030-01")
    tab.get_by_label("Until").fill("2030-06-01")
    button(tab, "Search").click()
    expect(tab.locator(".hit", has_text="regatta")).to_have_count(1)
    tab.go_back()
    expect(tab.locator(".hit", has_text="regatta")).to_have_count(2)
    expect(tab.get_by_label("Until")).to_have_value("")
    assert tab.goto("/?q=regatta&since=soon").status == 400
    expect(tab.get_by_role("alert")).to_contain_text("not a date")
    expect(tab.get_by_label("Query")).to_have_value("regatta")


def test_replaced_pages_are_listed_only_when_asked_for(wiki, tab):
    wiki.update(wiki.remember("The office is in Tartu.")["path"], "The office is in Graz.")
    tab.goto("/?folder=facts")
    expect(tab.locator(".pages a")).to_have_text(["The office is in Graz"])
    tab.get_by_label("Replaced, forgotten").check()
    button(tab, "Search").click()
    expect(tab.locator(".pages li", has_text="Tartu")).to_contain_text("replaced")


def test_findings_are_counted_filtered_paged_and_acted_on(wiki, put, folder, tab):
    put("many.md", "".join(f"[[nowhere {number}]]\n" for number in range(45)))
    put("harbour.md", "---\naliases: [Port]\n---\nBoats.\n")
    put("mendable.md", "See [[Port]].\n")
    tab.goto("/health-report")
    expect(tab.get_by_text("Drift is how much")).to_be_visible()
    follow(tab, "broken link 46")
    follow(tab, "Next")
    expect(tab.locator("nav.pager")).to_contain_text("41–46 of 46 findings")
    button(tab.locator(".findings li", has_text="mendable.md"), "Fix").click()
    expect_banner(tab, "Fixed “mendable”")
    assert "[[harbour|Port]]" in (folder / "mendable.md").read_text()


def test_a_merge_of_twins_shows_what_it_deletes_first(put, folder, tab):
    for name in ("harbour", "port"):
        put(f"{name}.md", "The northern harbour has three berths, a slipway and a fuel dock.\n")
    tab.goto("/health-report?check=duplicate")
    button(tab, "Merge").click()
    expect(tab.locator(".changes li", has_text="deleted")).to_contain_text("port.md")
    assert (folder / "port.md").exists()
    button(tab, "Merge").click()
    expect_banner(tab, "Merged port.md into harbour.md")
    assert not (folder / "port.md").exists()


def test_health_answers_while_the_checks_still_run(wiki, tab, monkeypatch):
    may_finish, lint = threading.Event(), wiki.lint
    monkeypatch.setattr(wiki, "lint", lambda **fields: may_finish.wait(60) and lint(**fields))
    tab.goto("/health-report")
    expect(tab.get_by_text("being checked")).to_be_visible()
    may_finish.set()
    expect(tab.get_by_text("drift, of 10")).to_be_visible()
    assert tab.goto("/health-report?check=nonsense").ok


def test_an_agents_token_pages_through_every_finding_without_checking_again(wiki, put, open_tab, monkeypatch):
    put("many.md", "".join(f"[[nowhere {number}]]\n" for number in range(AGENT_FINDINGS + 1)))
    monkeypatch.setattr("wiki_engine.surfaces.web.screens.health.FRESH_SECONDS", 3600)
    secret = "s" * 16
    tab = open_tab(wiki, [secret], extra_http_headers={"authorization": f"Bearer {secret}"})
    tab.goto("/health-report")
    expect(tab.get_by_text("drift, of 10")).to_be_visible()
    monkeypatch.setattr(wiki, "lint", None)
    follow(tab, f"broken link {AGENT_FINDINGS + 1}")
    follow(tab, "Next")
    expect(tab.locator("nav.pager")).to_contain_text(f"of {AGENT_FINDINGS + 1} findings")


def test_looking_is_not_a_use(wiki, tab):
    wiki.write("fares", "Four euros.")
    wiki.write("all", "![[fares]]")
    for address in ("/page/fares", "/page/all", "/?q=euros", "/graph?path=fares", "/history/fares"):
        assert tab.goto(address).ok
    assert wiki.provenance("fares")["uses"] == 0


UNREADABLE = """() => [...document.querySelectorAll('.nodes a:not(.dot), .centre a, .arrow text')].filter(label => {
    const box = label.getBoundingClientRect()
    return box.height < 12 || box.left < 0 || box.right > innerWidth
}).length + (document.documentElement.scrollWidth > innerWidth)"""


@pytest.mark.parametrize("size", [PHONE, {"width": 1280, "height": 800}])
def test_the_graph_is_readable_puts_the_important_first_and_leads_to_the_rest(wiki, put, tab, size):
    title = "A very long name for a page about the winter timetable of the northern crossing"
    put("hub.md", "# Hub\n\n[[a00]]\n")
    for number in range(14):
        put(f"a{number:02}.md", f"# {title} {number}\n\n[[hub]]\n")
    put("z.md", '---\ndepends_on: "[[hub]]"\n---\n# Zed\n')
    put("y.md", '---\nstatus: deprecated\ndepends_on: "[[hub]]"\n---\n# Why\n')
    tab.set_viewport_size(size)
    tab.goto("/graph")
    assert tab.evaluate(UNREADABLE) == 0
    follow(tab, "Around Hub")
    expect(tab.locator(".incoming h2")).to_contain_text("16")
    expect(tab.locator(".incoming li").first).to_contain_text(re.compile(r"Zed\s+depends on"))
    expect(tab.locator(".outgoing li", has_text=f"{title} 0")).to_contain_text("links to")
    assert tab.evaluate(UNREADABLE) == 0
    seen = tab.locator(".incoming .node").all_inner_texts()
    follow(tab, "Next")
    expect(tab.locator(".incoming .node")).to_have_count(4)
    seen += tab.locator(".incoming .node").all_inner_texts()
    assert len(set(seen)) == 16 and any("Why" in node and "forgotten" in node for node in seen)


def test_hubs_that_all_link_to_each_other_are_no_tangle_and_large_text_fits_a_phone(put, tab):
    for number in range(12):
        put(f"p{number}.md", " ".join(f"[[p{other}]]" for other in range(12)))
    tab.set_viewport_size(PHONE)
    tab.goto("/graph")
    expect(tab.locator(".drawing path")).to_have_count(11)
    tab.evaluate("document.documentElement.style.fontSize = '200%'")
    assert tab.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
