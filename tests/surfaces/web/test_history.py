from playwright.sync_api import expect

from .helpers import as_agent, button, expect_banner, follow


def edit_two_and_add_one(wiki, put):
    wiki.write("one", "First.\n")
    wiki.write("two", "Second.\n")
    for name in ("one", "two", "three"):
        put(f"{name}.md", f"Edited {name}.\n")


def test_undo_in_a_pages_history_touches_that_page_alone(wiki, put, folder, tab):
    edit_two_and_add_one(wiki, put)
    tab.goto("/history/one")
    button(tab, "Undo").first.click()
    expect_banner(tab, "Undid the change to “one”")
    texts = [(folder / f"{name}.md").read_text() for name in ("one", "two", "three")]
    assert texts == ["First.\n", "Edited two.\n", "Edited three.\n"]


def test_an_undo_that_deletes_or_touches_several_pages_shows_them_first(wiki, put, folder, tab):
    edit_two_and_add_one(wiki, put)
    tab.goto("/history/three")
    button(tab, "Undo").click()
    expect(tab.locator("main")).to_contain_text("deletes 1 page")
    follow(tab, "Cancel")
    follow(tab, "Activity")
    button(tab, "Undo").first.click()
    expect(tab.locator(".changes li")).to_contain_text(["three", "one", "two"])
    assert (folder / "three.md").exists() and "Edited" in (folder / "two.md").read_text()
    button(tab, "Undo").click()
    expect_banner(tab, "Undid")
    assert not (folder / "three.md").exists() and (folder / "two.md").read_text() == "Second.\n"


def test_an_earlier_text_is_restored_but_not_over_an_edit_that_was_not_seen(wiki, put, folder, tab):
    wiki.write("fares", "Four euros.\n")
    wiki.write("fares", "Five euros.\n", mode="replace")
    tab.goto("/history/fares")
    put("fares.md", "Six euros.\n")
    button(tab, "Restore this text").click()
    expect(tab.get_by_role("alert")).to_contain_text("changed")
    follow(tab, "Go back")
    button(tab, "Restore this text").last.click()
    expect_banner(tab, "Restored “fares”")
    assert (folder / "fares.md").read_text() == "Four euros.\n"


def test_all_activity_is_paged_and_filtered_and_a_deleted_page_is_found(wiki, tab):
    wiki.write("lost", "The old timetable.")
    wiki.delete("lost")
    with as_agent():
        for number in range(31):
            wiki.write("busy", f"Line {number}.", mode="append")
    tab.goto("/history")
    expect(tab.locator(".pager")).to_contain_text(f"1–30 of {wiki.history()['total']} changes")
    tab.get_by_label("Who").select_option("claude")
    button(tab, "Show").click()
    follow(tab, "Next")
    expect(tab.locator(".pager")).to_contain_text("31–31 of 31 changes")
    tab.goto("/history/busy")
    follow(tab, "Next")
    expect(tab.locator(".pager")).to_contain_text("21–31 of 31 versions")
    tab.goto("/history")
    tab.get_by_label("Only deletions").check()
    button(tab, "Show").click()
    button(tab, "Restore").click()
    expect_banner(tab, "Restored “lost.md”")
    assert "timetable" in wiki.read("lost")["content"]


def test_a_long_diff_says_so_and_can_be_read_to_its_end(wiki, tab):
    wiki.write("long", "".join(f"line {number}\n" for number in range(1100)))
    tab.goto("/history/long")
    expect(tab.locator("article")).to_contain_text("of 1,100 lines")
    follow(tab, "See them all")
    follow(tab, "Next")
    expect(tab.locator(".diff")).to_contain_text("+line 1099")


def test_an_old_address_leads_on(wiki, tab):
    wiki.write("old", "# Timetable\n\nBoats leave hourly.")
    wiki.move("old", "notes/new")
    tab.goto("/page/old")
    expect_banner(tab, "old.md has moved here")
    expect(tab.locator("article")).to_contain_text("hourly")
    wiki.delete("notes/new")
    for address in ("/page/old", "/page/notes/new"):
        assert tab.goto(address).status == 404
        expect(tab.get_by_role("link", name="History", exact=True)).to_be_visible()
    button(tab, "Restore").click()
    expect(tab.locator("article")).to_contain_text("hourly")


def test_every_error_has_links_onward(tab):
    addresses = "/page/no /nowhere /history/no /file/no.png /?since=soon /history?version=ffff /act /graph?path=no"
    for address in addresses.split():
        assert 400 <= tab.goto(address).status < 500, address
        expect(tab.get_by_role("alert")).not_to_contain_text("recall")
        expect(tab.locator("main").get_by_role("link", name="Home")).to_be_visible()


def test_the_news_says_a_fact_once_and_whether_it_is_believed(wiki, tab):
    with as_agent():
        wiki.remember("The pier is run by the [[harbour]].", stage=True)
    tab.goto("/")
    expect(tab.locator(".new").get_by_text("The pier is run")).to_have_count(1)
    expect(tab.locator(".new .changes .tag")).to_have_text(["added", "pending"])


def test_the_home_page_tells_what_agents_learned_since_the_last_look(wiki, tab):
    with as_agent():
        wiki.remember("The pier is shut in May.")
    tab.goto("/")
    expect(tab.locator(".new")).to_contain_text("pier")
    wiki.remember("Tea costs one euro.")
    with as_agent():
        wiki.remember("The night boat carries bicycles.")
    tab.reload()
    expect(tab.locator(".new > li")).to_contain_text(["night boat"])
    expect(tab.locator(".new > li")).to_have_count(1)
    tab.reload()
    expect(tab.locator(".new")).to_have_text("Nothing new.")
