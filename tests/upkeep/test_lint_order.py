import pytest


def test_many_wanted_pages_hide_nothing_and_are_no_error(wiki, put):
    put("plans.md", "".join(f"[[unwritten {number}]]\n" for number in range(80)))
    assert not wiki.lint()["failed"]
    put("z.md", b"\xff\xfe\x00bad")
    assert wiki.lint(limit=20)["findings"][0]["check"] == "unreadable"
    assert "orphan" in {finding["check"] for finding in wiki.lint(limit=20)["findings"]}


def test_no_other_date_or_version_is_suggested(wiki, put):
    for name in ("report-08-12", "model-k3", "harbour-2"):
        put(f"{name}.md", "Text.")
    put("a.md", "[[report-08-20]] [[model-k2]] [[harbor-2]]")
    hints = [finding["message"] for finding in wiki.lint("a")["findings"] if "did you mean" in finding["message"]]
    assert hints == ["[[harbor-2]] leads nowhere; did you mean [[harbour-2]]?"]


def test_merged_twins_have_each_section_and_entry_once(wiki, put):
    kept = put("acme.md", "# Acme\n\n## People\n\n- Ana\n- Ben\n\n## History\n\nFounded in a shed.\n")
    put("acme-inc.md", "# Inc\n\n## People\n\n- Ben\n- Cy\n\n## History\n\nFounded in a shed.\n\n## Sites\n\nOslo.")
    wiki.move("acme-inc", "acme", merge=True)
    text = kept.read_text()
    assert [text.count(words) for words in ("## People", "- Ben", "- Cy", "## History", "a shed", "Oslo")] == [1] * 6
    assert text.index("- Cy") < text.index("## History")


def test_no_other_member_of_a_series_is_suggested(wiki, put):
    for name in ("digest-june", "plan-a", "standup-monday", "henry-vii", "model-4o", "report-08-12"):
        put(f"{name}.md", "## Step 1\n\nText.")
    others = "[[digest-july]] [[plan-b]] [[standup-sunday]] [[henry-viii]] [[model-4]] [[plan-a#Step 2]]"
    put("z.md", f"{others} [[digest-jnue]] [[report-8-12]] [[plan-a#Stpe 1]]")
    hints = [finding["message"].partition("did you mean ")[2] for finding in wiki.lint("z")["findings"]]
    assert sorted(filter(None, hints)) == ["#step 1?", "[[digest-june]]?", "[[report-08-12]]?"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_merge_joins_inner_sections_tables_and_the_entries_of_lists(wiki, put, line_end):
    page = "# {}\n\nMakes anvils.\n\n## {}\n\n{}\n\n### Board\n\n{}\n\n## Funding\n\n| Round | Sum |\n|---|---|\n{}\n"
    kept = put("acme.md", page.format("Acme", "People", "- Ana", "1. Cy", "| A | 5 |").replace("\n", line_end).encode())
    put("inc.md", page.format("Inc", "people", "* Ana\n\nAll local.", "1. Cy\n2. Di\n\n### Staff\n\nFew.", "| B | 9 |"))
    firms = put("firms.md", "- [[acme]]: anvils\n- [[inc]]: since 1920\n- [[inc]] sold one\n\n- [[inc]]\n- [[acme]]\n")
    wiki.move("inc", "acme", merge=True)
    board = "1. Cy\n2. Di\n\n### Staff\n\nFew."
    merged = page.format("Acme", "People", "- Ana\n\nAll local.", board, "| A | 5 |\n| B | 9 |")
    assert kept.read_bytes().decode().endswith(merged.replace("\n", line_end))
    assert firms.read_text() == "- [[acme]]: anvils; since 1920\n- [[acme]] sold one\n\n- [[acme]]\n"
