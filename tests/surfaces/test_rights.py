"""A token has one set of rights on every route."""

import re

import httpx2
import pytest

from wiki_engine import Wiki
from wiki_engine.base.errors import InvalidError
from wiki_engine.base.settings import user_config
from wiki_engine.surfaces.web.access import Access

from ..helpers import configure
from ..serving import serving
from .test_serve import bearer, browse, over_mcp

AGENT, PERSON, GUEST = "a" * 16, "p" * 16, "g" * 16
TOKENS = ("--token", f"bot:{AGENT}", "--token", f"ada:{PERSON}:person", "--token", f"gus:{GUEST}:read-only")


def form_token(http, headers=None):
    return re.search(r'name="token" value="(.*?)"', http.get("/review", headers=headers).text)[1]


@pytest.mark.parametrize(
    ("token", "name", "is_agent", "read_only"),
    [
        (AGENT, "token", True, False),
        (f"bot:{AGENT}", "bot", True, False),
        (f"person:{AGENT}", "agent", True, False),
        (f"{AGENT}:read-only", "token", True, True),
        (f"ada:{AGENT}:person", "ada", False, False),
        (f"ada:{AGENT}:read-only:Person", "ada", False, True),
        (f"ada:{AGENT}:person:read-only", "ada", False, True),
    ],
)
def test_a_token_is_an_agents_unless_it_ends_in_person(token, name, is_agent, read_only):
    policy = Access.of("127.0.0.1", [token], [], 10, False)
    who = policy.caller(f"Bearer {AGENT}")
    assert (who.name, who.is_agent, who.read_only, who.sees_other_wikis) == (name, is_agent, read_only, not is_agent)
    assert (policy.at_the_page(who).is_agent, policy.at_the_page(who).read_only) == (is_agent, read_only)


@pytest.mark.parametrize("tokens", [[f"ada:{AGENT}:persn"], ["person"], [f"a:{AGENT}", f"b:{AGENT}:person"]])
def test_a_doubtful_token_stops_the_server_from_starting(tokens):
    with pytest.raises(InvalidError, match="secret"):
        Access.of("127.0.0.1", tokens, [], 10, False)


def test_only_a_persons_token_accepts_under_review_by_any_route(wiki, root):
    configure(root, "review = true")
    first, second = (wiki.remember(text, stage=True)["path"] for text in ("The pier is shut.", "Tea costs a euro."))

    async def promote(client):
        return (await client.call_tool("wiki_promote", {"path": first})).is_error

    with serving(root, *TOKENS, "--tools", "full") as url, browse(url) as http:
        request = {"action": "promote", "path": first}
        form = request | {"token": form_token(http, bearer(PERSON))}
        for secret in (AGENT, GUEST):
            assert http.post("/api", json=request, headers=bearer(secret)).status_code == 400
            assert http.post("/act", data=form, headers=bearer(secret)).status_code == 400
            assert http.post("/act", data=form, auth=("", secret)).status_code == 400
            assert over_mcp(url, promote, bearer(secret))
        assert len(wiki.review()["pending"]) == 2
        assert http.post("/act", data=form, headers=bearer(PERSON)).status_code == 303
        assert http.post("/api", json=request | {"path": second}, headers=bearer(PERSON)).status_code == 200
    assert not wiki.review()["pending"]


def test_without_tokens_the_forms_are_a_persons_and_the_api_an_agents(wiki, root):
    configure(root, "review = true")
    request = {"action": "promote", "path": wiki.remember("The pier is shut.", stage=True)["path"]}
    with serving(root) as url, browse(url) as http:
        assert http.post("/api", json=request).status_code == 400
        assert http.post("/act", data=request | {"token": form_token(http)}).status_code == 303
    assert not wiki.review()["pending"]


def test_only_a_persons_token_sees_the_hosts_personal_wiki(wiki, root, tmp_path, monkeypatch):
    with Wiki.init(tmp_path / "personal") as personal:
        personal.write("diary", "My locker code is kept under the zanzibar mat.")
    monkeypatch.setenv("NEXUS_WIKI_PERSONAL", str(tmp_path / "personal"))
    requests = [
        {"action": "recall", "query": "zanzibar mat"},
        {"action": "recall", "query": "zanzibar mat", "wikis": "all"},
        {"action": "read", "path": "diary", "wiki": "personal"},
    ]

    def answers(http: httpx2.Client, secret):
        return ["locker" in http.post("/api", json=request, headers=bearer(secret)).text for request in requests]

    with serving(root, *TOKENS) as url, browse(url) as http:
        assert all(answers(http, PERSON))
        for secret in (AGENT, GUEST):
            assert not any(answers(http, secret))
            for address in ("/?q=zanzibar+mat", "/page/diary", "/history/diary"):
                assert "locker" not in http.get(address, headers=bearer(secret)).text


def test_a_token_that_is_taken_out_of_the_settings_stops_working_at_once(wiki, root):
    user_config().parent.mkdir(parents=True, exist_ok=True)
    user_config().write_text(f'tokens = ["{AGENT}"]')
    with serving(root) as url, browse(url) as http:
        for tokens, status in ((f'["{AGENT}"]', 200), (f'["{GUEST}"]', 401), ("[]", 401), (f'["{AGENT}"]', 200)):
            user_config().write_text(f"tokens = {tokens}")
            assert http.post("/api", json={"action": "rules"}, headers=bearer(AGENT)).status_code == status
