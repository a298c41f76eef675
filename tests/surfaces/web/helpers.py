from playwright.sync_api import expect

from wiki_engine.base.caller import Caller, acting_as

PHONE = {"width": 360, "height": 740}


def as_agent(name="claude"):
    return acting_as(Caller(name, is_agent=True))


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def follow(scope, name):
    scope.get_by_role("link", name=name, exact=True).first.click()


def expect_banner(tab, text):
    expect(tab.get_by_role("status")).to_contain_text(text)


def state(wiki, path):
    return wiki.read(path).get("state", "current")
