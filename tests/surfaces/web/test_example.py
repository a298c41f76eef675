"""A walk through the example wiki."""

import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from wiki_engine import Wiki

from ...helpers import REPOSITORY

SCRIPTED = """---
note: <img src=x onerror="window.ran=1">
---
# Odd <script>window.ran=1</script>

<script>window.ran=1</script> <img src=x onerror="window.ran=1"> ![picture](/health)

[click](javascript:window.ran=1) [[concepts/ledger|<img src=x onerror="window.ran=1">]] [[x#"><script>]] zanzibar
"""


@pytest.fixture(scope="module")
def wiki(tmp_path_factory, _model_cache):
    root = tmp_path_factory.mktemp("site") / "ferry"
    shutil.copytree(REPOSITORY / "example-wiki", root, ignore=shutil.ignore_patterns("*.db*", "history.git"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(root.parent))
        patch.delenv("NEXUS_WIKI_PERSONAL", raising=False)
        with Wiki(root) as opened:
            yield opened


def press(scope, name):
    scope.get_by_role("button", name=name).first.click()


def test_search_and_follow_a_hit_by_keyboard(tab):
    tab.goto("/")
    expect(tab.get_by_label("Query")).to_be_focused()
    tab.keyboard.type("integer cents\n")
    expect(tab.locator(".hit mark").first).to_have_text("integer")
    for _ in range(20):
        tab.keyboard.press("Tab")
        if tab.locator(".hit a:focus").count():
            break
    tab.keyboard.press("Enter")
    expect(tab.locator("article")).to_contain_text("cents")
    expect(tab.locator("aside")).to_contain_text("Provenance")


def test_facts_that_only_share_a_subject_are_not_said_to_replace_each_other(wiki):
    assert wiki.review(kind="related", quick=True)["related"] == []


def test_filters_narrow_a_search(tab):
    tab.goto("/?q=deploy")
    tab.get_by_text("Filters").click()
    tab.get_by_label("Type").select_option("rule")
    press(tab, "Search")
    tab.wait_for_url("**type=rule**")
    assert set(tab.locator(".hit .tag:not(.bad)").all_inner_texts()) == {"rule"}


def test_wikilinks_backlinks_and_lineage(tab, wiki):
    wiki.write("notes/c & more", "See [[postgresql|the database]].\n\n# More\n\nAnd [[nowhere]].")
    tab.goto("/page/notes/c%20%26%20more")
    expect(tab.locator("article")).to_contain_text("See the database.")
    expect(tab.locator(".missing")).to_have_text("nowhere")
    tab.get_by_role("link", name="the database").click()
    expect(tab.locator("aside a[href*='more']")).to_be_visible()
    tab.goto("/page/decisions/billing-runs-on-mongodb")
    expect(tab.get_by_text("No longer believed")).to_be_visible()
    expect(tab.locator("ol .tag.good")).to_have_text("current")
    assert tab.goto("/page/nowhere").status == 404


def test_one_click_settles_each_item_of_the_review(tab, wiki):
    staged = wiki.remember("The night boat carries bicycles.", stage=True)["path"]
    wiki.write("facts/open", "The kiosk opens at six.")
    wiki.write("facts/shut", "The kiosk stays shut.", properties={"contradicts": ["[[facts/open]]"]})
    tab.goto("/review")
    press(tab.locator("li", has_text="night boat"), "Accept")
    expect(tab.get_by_role("status")).to_contain_text("Accepted “The night boat carries bicycles”.")
    assert "status" not in wiki.read(staged)["frontmatter"]
    press(tab.locator(".side", has=tab.locator("a[href$='facts/open.md']")), "Keep this")
    expect(tab.get_by_role("status")).to_contain_text("Kept “The kiosk opens at six”.")
    assert wiki.read("facts/shut")["frontmatter"]["status"] == "deprecated"
    assert wiki.history(limit=1)["versions"][0]["actor"] == "user (web)"


def test_a_proposed_edge_is_accepted(tab, wiki):
    edge = wiki.review()["edges"][0]
    tab.goto("/review")
    press(tab, "Accept")
    expect(tab.get_by_role("status")).to_contain_text("Accepted the link from")
    assert edge not in wiki.review()["edges"]


def test_history_shows_a_diff_and_undoes_it(tab, wiki):
    wiki.write("fares", "# Fares\n\nFour euros.\n")
    wiki.write("fares", "Bicycles ride free.", mode="append")
    tab.goto("/page/fares")
    tab.get_by_role("link", name="History").click()
    expect(tab.locator(".diff").first).to_contain_text("+Bicycles ride free.")
    press(tab, "Undo")
    expect(tab.get_by_role("status")).to_have_text("Undid the change to “Fares”.")
    assert "Bicycles" not in wiki.read("fares")["content"]


def test_the_graph_can_be_walked(tab):
    tab.goto("/graph")
    tab.get_by_role("link", name="Around PostgreSQL", exact=True).click()
    expect(tab.locator("h1")).to_have_text("Around PostgreSQL")
    tab.locator("svg a text").first.click()
    tab.wait_for_url("**/page/**")


def test_health_answers_in_both_themes(tab):
    grounds = set()
    for scheme in ("light", "dark"):
        tab.emulate_media(color_scheme=scheme)
        tab.goto("/health-report")
        expect(tab.get_by_text("Recent activity")).to_be_visible()
        expect(tab.get_by_text("drift, of 10")).to_be_visible()
        grounds.add(tab.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(grounds) == 2


def test_a_page_can_run_no_script_and_load_nothing(tab, wiki):
    wiki.write("odd", SCRIPTED)
    for url in ("/page/odd", "/history/odd", "/?q=zanzibar<script>", "/", "/graph?path=odd", "/health-report"):
        reply = tab.goto(url)
        assert reply.ok and "default-src 'none'" in reply.headers["content-security-policy"]
        assert tab.locator("script, img, [onerror], a[href^=javascript]").count() == 0
        assert tab.evaluate("window.ran") is None


def test_another_site_cannot_post_even_with_the_forms_token(tab, wiki, server):
    url = server.url
    tab.goto("/page/concepts/sailing")
    form = tab.locator("form", has_text="Forget").evaluate("form => form.outerHTML").replace('"/act"', f'"{url}/act"')

    class Other(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n" + form.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Other) as other:
        threading.Thread(target=other.serve_forever, args=(0.01,), daemon=True).start()
        tab.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
        press(tab, "Forget")
        expect(tab.locator("body")).to_contain_text("other sites are refused")
    assert "status" not in wiki.read("concepts/sailing")["frontmatter"]
