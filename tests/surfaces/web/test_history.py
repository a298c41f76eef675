from playwright.sync_api import expect

from wiki_engine.surfaces.web.screens import history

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


def test_all_activity_is_paged_and_filtered_and_a_deleted_page_is_found(wiki, tab, monkeypatch):
    wiki.write("lost", "The old timetable.")
    wiki.delete("lost")
    monkeypatch.setattr(history, "ACTIVITY", 3)
    monkeypatch.setattr(history, "VERSIONS", 2)
    with as_agent():
        for number in range(4):
            wiki.write("busy", f"Line {number}.", mode="append")
    tab.goto("/history")
    expect(tab.locator(".pager")).to_contain_text(f"1–3 of {wiki.history()['total']} changes")
    tab.get_by_label("Who").select_option("claude")
    button(tab, "Show").click()
    follow(tab, "Next")
    expect(tab.locator(".pager")).to_contain_text("4–4 of 4 changes")
    tab.goto("/history/busy")
    follow(tab, "Next")
    expect(tab.locator(".pager")).to_contain_text("3–4 of 4 versions")
    tab.goto("/history")
    tab.get_by_label("Only deletions").check()
    button(tab, "Show").click()
    button(tab, "Restore").click()
    expect_banner(tab, "Restored “lost”")
    assert "timetable" in wiki.read("lost")["content"]


def test_a_long_diff_says_so_and_can_be_read_to_its_end(wiki, tab):
    wiki.write("long", "".join(f"line {number}\n" for number in range(1100)))
    tab.goto("/history/long")
    expect(tab.locator("article")).to_contain_text("of 1,100 lines")
    follow(tab, "See them all")
    follow(tab, "Next")
    expect(tab.locator(".diff")).to_contain_text("+line 1099")


def test_an_old_address_leads_on_by_its_own_history(wiki, put, tab):
    wiki.write("overview", "# Timetable\n\nBoats leave hourly.")
    wiki.write("projects/ferry/overview", "Another page of that name.")
    put("plan.png", b"picture")
    wiki.move("overview", "notes/new")
    wiki.move("plan.png", "img/deck.png")
    assert tab.request.get("/file/plan.png").body() == b"picture"
    tab.goto("/page/overview.md")
    expect_banner(tab, "overview.md has moved here")
    expect(tab.locator("article")).to_contain_text("hourly")
    wiki.write("notes/new", "And at midnight.", mode="append")
    wiki.delete("notes/new")
    for address in ("/page/notes/new", "/page/overview.md"):
        assert tab.goto(address).status == 404
        expect(tab.get_by_role("link", name="History", exact=True)).to_be_visible()
    button(tab, "Restore").click()
    expect(tab.locator("article")).to_contain_text("And at midnight.")


def test_every_error_has_links_onward(tab):
    addresses = "/page/no /nowhere /history/no /file/no.png /history?version=ffff /act /graph?path=no"
    for address in addresses.split():
        assert 400 <= tab.goto(address).status < 500, address
        expect(tab.get_by_role("alert")).not_to_contain_text("recall")
        expect(tab.locator("main").get_by_role("link", name="Home")).to_be_visible()


def test_the_news_says_a_fact_once_and_whether_it_is_believed(wiki, tab):
    with as_agent():
        wiki.remember("The pier is run by the [[harbour]].", stage=True)
        wiki.remember(facts=["Tea costs one euro.", "Dogs ride free."], stage=True)
    tab.goto("/")
    expect(tab.locator(".new").get_by_text("The pier is run")).to_have_count(1)
    expect(tab.locator(".new .changes .tag")).to_have_text(["pending"] * 3)


def test_the_home_page_tells_what_agents_learned_since_the_last_look(wiki, tab):
    with as_agent():
        wiki.remember("The pier is shut in May.")
    tab.goto("/")
    expect(tab.locator(".new")).to_contain_text("pier")
    follow(tab, "The pier is shut in May")
    tab.go_back()
    expect(tab.locator(".new")).to_contain_text("pier")
    follow(tab, "Mark as seen")
    expect(tab.locator(".new")).to_have_text("Nothing new.")
    wiki.remember("Tea costs one euro.")
    with as_agent():
        wiki.remember("The night boat carries bicycles.")
    tab.reload()
    expect(tab.locator(".new > li")).to_contain_text(["night boat"])
    expect(tab.locator(".new > li")).to_have_count(1)


def test_restore_never_overwrites_a_page_that_was_written_anew(wiki, put, folder, tab):
    wiki.write("fares", "Four euros.\n")
    wiki.delete("fares")
    tab.goto("/page/fares")
    put("fares.md", "Six euros.\n")
    button(tab, "Restore").click()
    expect(tab.get_by_role("alert")).to_contain_text("has changed since it was shown")
    assert (folder / "fares.md").read_text() == "Six euros.\n"


def test_a_rename_is_undone_with_its_links_from_the_pages_own_history(wiki, folder, tab):
    wiki.write("old", "Boats leave hourly.\n")
    wiki.write("guide", "See [[old]].\n")
    wiki.move("old", "new")
    tab.goto("/history/new")
    button(tab, "Undo").first.click()
    expect(tab.locator(".changes")).to_contain_text("guide")
    button(tab, "Undo").click()
    expect_banner(tab, "Undid")
    assert (folder / "old.md").exists() and (folder / "guide.md").read_text() == "See [[old]].\n"


def test_an_undo_that_cannot_be_done_names_the_button_that_can(wiki, tab):
    for fare in ("Four", "Five", "Six"):
        wiki.write("fares", f"{fare} euros.\n", mode="replace")
    tab.goto("/history")
    button(tab, "Undo").nth(1).click()
    expect(tab.get_by_role("alert")).to_contain_text("press “Restore this text”")
    expect(tab.get_by_role("alert")).not_to_contain_text("`")
    follow(tab, "History of fares.md")
    expect(button(tab, "Restore this text")).to_have_count(2)
