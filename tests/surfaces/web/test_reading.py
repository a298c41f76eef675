"""Obsidian's markdown, and attachments."""

import wave
from base64 import b64decode

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from wiki_engine.surfaces.web.reading.render import Markdown, as_text, render_page

from .helpers import PHONE, follow

PIXEL = b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==")
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><script>window.ran = 1</script></svg>'


def rendered(text):
    targets = {"other": "other.md", "a.png": "img/a.png", "a.pdf": "a.pdf", "a.mp3": "a.mp3"}
    html = render_page(
        Markdown("this.md", text, targets), lambda path, _: Markdown(path, "Inside. ![[other]]", targets)
    )
    return BeautifulSoup(html, "html.parser")


@pytest.mark.parametrize(
    ("text", "selector", "shown"),
    [
        ("a ==very **big**== b", "mark", "very big"),
        ("if a == b == c", "p", "if a == b == c"),
        ("<u>one</u><br>two", "p:has(br) u", "one"),
        ("a List<String> and <command-line>", "p", "a List<String> and <command-line>"),
        ("the <script> tag, and more", "p", "the <script> tag, and more"),
        ("$x^2$", "math msup", "x2"),
        ("$$\n\\frac{a}{b}\n$$", "math[display=block] mfrac", "ab"),
        ("$x^$ stays", "code", "x^"),
        ("costs $5 or $6", "p", "costs $5 or $6"),
        ("a %% one\n\ntwo %% b", "p", "a b"),
        ("a <!-- one\n\ntwo --> b", "p", "a b"),
        ("`%%` a `%%`", "p", "%% a %%"),
        ("```\n%% kept %%\n```", "pre", "%% kept %%"),
        ("> [!tip] A *title*\n> Body", ".callout-good > .callout-title", "A title"),
        ("> [!faq]-\n> Body", "details:not([open]) > summary", "Faq"),
        ("> [!own]+ T\n> > [!bug]\n> > In", "details[open] .callout-bad p", "In"),
        ("Text ^abc", "p#b-abc", "Text"),
        ("> Quote\n\n^abc", "blockquote#b-abc", "Quote"),
        ("- one ^abc\n- two", "li#b-abc", "one"),
        ("| a |\n|--:|\n| b |\n\n^abc", "table#b-abc td.align-right", "b"),
        ("| a | b |\n|-|-|\n| [[other|label]] | c |", "td:has(a) + td", "c"),
        ("| a |\n|-|\n| b | c |", "td", "b | c"),
        ("a[^n]\n\n[^n]: Note", "li#fn1", "Note ↩︎"),
        ("a^[Note]", "li#fn1", "Note ↩︎"),
        ("- [x] done", "li:has(input[checked][disabled])", "done"),
        ("see #boats/old, not #12", "a.hashtag", "#boats/old"),
        ("[[other#A#B c]]", "a[href='/page/other.md#h-b-c']", "other › A › B c"),
        ("[[#^abc|here]]", "a[href='#b-abc']", "here"),
        ("![[a.png|40x20]]", "img[src='/file/img/a.png'][width='40'][height='20']", ""),
        ("![words|40](a.png)", "img[alt=words][width='40']", ""),
        ("![[a.mp3]]", "audio[src='/file/a.mp3']", ""),
        ("![[a.pdf]]", ".not-shown a[href='/file/a.pdf']", "a.pdf"),
        ("![[gone.png]]", ".not-shown", "Not shown: gone.png is missing"),
        ("![map](https://other.test/a.png)", ".not-shown", "Not shown: map is on another site"),
        ("<iframe src='https://other.test'></iframe>", ".not-shown", "Not shown: HTML <iframe>"),
        ("```mermaid\ngraph\n```", ".not-shown", "Not shown: the diagram that this code describes"),
        ("![[other]]", ".embed .not-shown", "Not shown: other is embedded too often"),
        ('<div class="toast banner" id="banners" style="color: red">a</div>', "div:not([class], [id], [style])", "a"),
    ],
)
def test_markdown_is_shown_as_obsidian_shows_it(text, selector, shown):
    assert " ".join(rendered(text).select_one(selector).text.split()) == shown


def test_a_very_long_page_is_shown_to_its_end():
    page = rendered("**Bold** start.\n\n```\n" + "word " * 70_000 + "\n```\n\nThe <b>end</b>.")
    assert page.strong.text == "Bold" and "so long" in page.select_one(".not-shown").text
    assert page.text.endswith("The <b>end</b>.")


PIECES = """<script> </script> <img src=x onerror=a()> <svg <math> <mtext> </p> <a href=javascript:a()> > <
[[ ]] ![[ other | # ^a $ $$ == %% ` ``` [^1] [^1]: ^[ ] ( ) [ ![ javascript:a() " ' \\ - [!note] <!-- --> <style> <form>
<input type=text> <video src=/api> <img/src=/file/../api> \\text{ } \\href{javascript:a()}{"""


@given(st.lists(st.sampled_from([*PIECES.split(), " ", "\n", "\n\n", "\n> "]), max_size=40))
def test_no_text_gives_an_error_or_active_html(pieces):
    as_text("".join(pieces))
    for element in rendered("".join(pieces)).find_all(True):
        assert element.name not in ("script", "style", "svg", "form", "iframe")
        assert not any(name.startswith("on") or name == "style" for name in element.attrs)
        assert element.get("src", "/file/img/a.png") == "/file/img/a.png"
        assert not element.get("href", "").startswith("javascript")


def test_a_vaults_page_shows_its_pictures_embeds_and_properties(put, tab):
    put("img/dot 100%.png", PIXEL)
    put("files/plan.pdf", b"%PDF-1.4")
    put("book.md", "# Book\n\n## One\n\nFirst part. ![[dot 100%.png]]\n\n## Two\n\nA quote.\n\n^q\n\nThe rest.\n")
    header = "---\nrating:\nread: true\nids: {isbn: 123}\nsee: ['[[book]]']\n---\n"
    table = "| a | b |\n|:-:|--:|\n| " + "wide" * 40 + " | 2 |\n"
    put("note.md", f"{header}![[book#One]]\n\n![[book#^q]]\n\n[plan](files/plan.pdf) [[book#^q|jump]]\n\n{table}")
    tab.set_viewport_size(PHONE)
    tab.goto("/page/note")
    expect(tab.locator(".embed")).to_contain_text(["First part.", "A quote."])
    expect(tab.locator("article")).not_to_contain_text("The rest.")
    assert tab.locator(".embed img").evaluate("image => image.naturalWidth") == 1
    expect(tab.locator("td").last).to_have_css("text-align", "right")
    assert tab.locator(".properties dd").all_inner_texts() == ["empty", "yes", "isbn: 123", "book"]
    assert tab.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    with tab.expect_download() as download:
        follow(tab, "plan")
    assert download.value.path().read_bytes() == b"%PDF-1.4"
    follow(tab, "jump")
    expect(tab.locator(":target")).to_have_text("A quote.")


def test_real_attachments_are_shown_played_and_downloaded(put, folder, tab):
    tab.goto("/")
    put("Anhänge/Fähre No 1.JPG", tab.screenshot(type="jpeg"))
    plan = put("Anhänge/plan.pdf", tab.pdf()).read_bytes()
    with wave.open(str(folder / "horn.wav"), "wb") as horn:
        horn.setparams((1, 1, 8000, 0, "NONE", ""))
        horn.writeframes(bytes(range(200)) * 400)
    pictures = "![[Fähre No 1.JPG]]\n\n![deck|120](Anh%C3%A4nge/F%C3%A4hre%20No%201.JPG)"
    put("note.md", f"{pictures}\n\n![[horn.wav]] ![[plan.pdf#page=1]]")
    tab.set_viewport_size(PHONE)
    tab.goto("/page/note")
    whole, small = tab.locator("article img").evaluate_all("all => all.map(one => [one.naturalWidth, one.width])")
    assert whole[1] < PHONE["width"] < whole[0] and small == [whole[0], 120]
    tab.locator("audio").evaluate("audio => { audio.preload = 'auto'; audio.load() }")
    expect(tab.locator("audio")).to_have_js_property("duration", 10)
    assert tab.locator("audio").evaluate("audio => audio.seekable.end(0)") == 10
    with tab.expect_download() as download:
        tab.locator(".not-shown a").click()
    assert download.value.path().read_bytes() == plan


def test_properties_are_shown_as_written_or_said_to_be_unreadable(put, tab):
    values = {"size": "2*3*4", "path": r"C:\a\_b_", "colour": "#ff0000", "was": "a barge"}
    put("boat.md", "---\n" + "".join(f"{name}: '{value}'\n" for name, value in values.items()) + "---\nA boat.\n")
    put("bad.md", "---\nsize: [2\n---\nA raft.\n")
    tab.goto("/page/boat")
    expect(tab.locator(".properties dd")).to_have_text(list(values.values()))
    tab.goto("/page/bad")
    expect(tab.locator(".banner pre")).to_contain_text("size: [2")


def test_no_attachment_runs_script(put, tab):
    put("a.svg", SVG)
    put("a.html", "<script>window.ran = 1</script>")
    put("a.js", "window.ran = 1")
    put("note.md", f"![[a.svg]]\n\n{SVG}\n\n<script src='/file/a.js'></script>")
    tab.goto("/page/note")
    assert tab.locator("article img").evaluate("image => image.naturalWidth") == 9
    assert tab.evaluate("window.ran") is None
    assert tab.goto("/file/a.svg").ok and tab.evaluate("window.ran") is None
    for name in ("a.html", "a.js"):
        headers = tab.request.get(f"/file/{name}").headers
        assert (headers["content-type"], headers["x-content-type-options"]) == ("application/octet-stream", "nosniff")
        assert headers["content-disposition"].startswith("attachment")


def test_no_address_reaches_outside_the_pages_folder(put, folder, root, tab):
    (root / "outside.txt").write_text("zanzibar")
    put(".hidden/inside.txt", "zanzibar")
    (folder / "linked.txt").symlink_to(root / "outside.txt")
    (folder / "door").symlink_to(root)
    names = ["..%2f..%2foutside.txt", f"{root}/outside.txt", "linked.txt", "door/outside.txt", ".hidden/inside.txt"]
    for name in [*names, "..%5c..%5coutside.txt", "a%00.png"]:
        for route in ("file", "page"):
            reply = tab.request.get(f"/{route}/{name}")
            assert reply.status in (400, 404) and "zanzibar" not in reply.text(), name
