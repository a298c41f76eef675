from playwright.sync_api import expect

from wiki_engine import Wiki

from ...helpers import configure
from .helpers import as_agent, button, expect_banner, follow, state

AGENT, PERSON, GUEST = "a" * 16, "p" * 16, "g" * 16
TOKENS = [f"bot:{AGENT}", f"ada:{PERSON}:person", f"gus:{GUEST}:read-only"]


def sign_in(tab, secret, address="/review"):
    tab.goto(f"/sign-in?back={address}")
    tab.get_by_label("Token").fill(secret)
    button(tab, "Sign in").click()
    tab.wait_for_url(lambda url: "sign-in" not in url)


def test_signing_in_leads_on_and_signing_out_ends_it(wiki, open_tab):
    wiki.write("fares", "Four euros.")
    tab = open_tab(wiki, TOKENS)
    assert tab.goto("/page/fares").status == 401
    expect(tab.locator("body")).not_to_contain_text("project")  # the wiki's name
    tab.get_by_label("Token").fill("x" * 16)
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("alert")).to_contain_text("does not know that token")
    tab.get_by_label("Token").fill(f" ada:{PERSON}:person ")
    tab.keyboard.press("Enter")
    expect(tab.locator("article")).to_contain_text("Four euros.")
    expect(tab.locator("header")).to_contain_text("Signed in as ada")
    cookies = tab.context.cookies()
    assert {(cookie["httpOnly"], PERSON in cookie["value"]) for cookie in cookies} == {(True, False)}
    button(tab, "Sign out").click()
    expect(tab.get_by_label("Token")).to_be_visible()
    tab.context.add_cookies(cookies)
    assert tab.goto("/page/fares").status == 401


def test_after_a_restart_a_button_leads_to_the_sign_in_page(wiki, open_tab, server):
    path = wiki.remember("Tea costs one euro.", stage=True)["path"]
    tab = open_tab(wiki, TOKENS)
    sign_in(tab, PERSON)
    server.serve(wiki, TOKENS)
    with tab.expect_response("**/act") as reply:
        button(tab, "Accept").click()
    assert "Basic" not in reply.value.headers.get("www-authenticate", "")
    expect(tab.get_by_label("Token")).to_be_visible()
    assert state(wiki, path) == "pending"


def test_signing_in_never_leads_to_another_site(wiki, open_tab):
    tab = open_tab(wiki, TOKENS)
    for address in ("//127.0.0.1:1", "/\\127.0.0.1:1", "/\t/127.0.0.1:1", "http://127.0.0.1:1"):
        reply = tab.request.post("/sign-in", form={"secret": PERSON, "back": address}, max_redirects=0)
        assert reply.headers["location"] == "/"


def test_a_browser_may_still_use_basic_or_bearer_credentials(wiki, open_tab):
    basic = open_tab(wiki, TOKENS, http_credentials={"username": "", "password": PERSON})
    basic.goto("/review")
    follow(basic, "use the browser's own prompt")
    expect(basic.locator("h1")).to_have_text("Review")
    bearer = open_tab(wiki, TOKENS, extra_http_headers={"Authorization": f"Bearer {AGENT}"})
    bearer.goto("/")
    expect(bearer.locator("header")).to_contain_text("Signed in as bot")


def test_whoever_may_not_decide_gets_the_reason_and_no_button(wiki, root, open_tab):
    configure(root, "review = true")
    with Wiki(root) as reviewed:
        with as_agent():
            path = reviewed.remember("The night boat carries bicycles.")["path"]
        tab = open_tab(reviewed, TOKENS)
        for secret, reason in ((GUEST, "not change it"), (AGENT, "Only a person")):
            sign_in(tab, secret)
            for address in ("/review", f"/page/{path}", f"/history/{path}", "/history", "/health-report"):
                tab.goto(address)
                expect(tab.locator("main")).to_contain_text(reason)
                assert tab.locator("form[action='/act']").count() == 0
        sign_in(tab, PERSON)
        button(tab, "Accept").click()
        expect_banner(tab, "night boat")
        assert state(reviewed, path) == "current"
        assert reviewed.history(limit=1)["versions"][0]["actor"] == "ada (web)"
