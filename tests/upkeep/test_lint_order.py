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
