import pytest
from hypothesis import given
from hypothesis import strategies as st

from wiki_engine.pages.frontmatter import read_header
from wiki_engine.pages.merge import conflict_name, conflict_original, merge_bytes, merge_lines, merge_page
from wiki_engine.text.diff import edits

texts = st.text("ab \n\r\x0c\u2028", max_size=20)
scripts = st.lists(st.sampled_from(["keep", "keep", "drop", "rewrite", "add"]), min_size=6, max_size=6)
values = st.dictionaries(st.sampled_from("abcd"), st.integers(1, 3))
BASE = "".join(f"line {at}\n" for at in range(6))


def edited(script, who):
    forms = {"keep": "line {0}\n", "drop": "", "rewrite": "{1} {0}\n", "add": "line {0}\n{1} {0}\n"}
    return "".join(forms[step].format(at, who) for at, step in enumerate(script))


def page(properties):
    return "---\ntitle: T\n" + "".join(f"{name}: {value}\n" for name, value in properties.items()) + "---\nText.\n"


@given(texts, texts)
def test_an_edit_on_one_side_or_on_both_alike_is_taken_as_it_is(base, changed):
    assert merge_lines(base, changed, base) == merge_lines(base, base, changed) == changed
    assert merge_lines(base, changed, changed) == changed


@given(scripts, scripts, st.booleans())
def test_a_merge_keeps_each_new_line_once_and_in_order(one, two, union):
    ours, theirs = edited(one, "ours"), edited(two, "theirs")
    merged = merge_lines(BASE, ours, theirs, union)
    assert (merged is None) == (merge_lines(BASE, theirs, ours, union) is None)
    if merged is None:
        assert not union
        return
    lines = merged.splitlines()
    for who, text in (("ours", ours), ("theirs", theirs)):
        assert [line for line in lines if who in line] == [line for line in text.splitlines() if who in line]
    assert [line for line in lines if "line" in line] == [
        line for line in BASE.splitlines() if line in ours and line in theirs
    ]


@given(values, values, values)
def test_properties_merge_key_by_key(base, ours, theirs):
    merged = merge_page(page(base), page(ours), page(theirs))
    sides = {name: (base.get(name), ours.get(name), theirs.get(name)) for name in "abcd"}
    if any(len(set(side)) == 3 for side in sides.values()):
        assert merged is None
    else:
        expected = {name: yours if mine == was else mine for name, (was, mine, yours) in sides.items()}
        assert read_header(merged).values == {"title": "T"} | {k: v for k, v in expected.items() if v}


@given(st.binary(max_size=30), st.binary(max_size=30), st.binary(max_size=30), st.booleans())
def test_any_bytes_merge_or_collide_without_an_error(base, ours, theirs, union):
    merge_bytes(base, b"---\n" + ours, theirs, union)


def test_additions_after_a_last_line_without_a_newline_merge():
    assert merge_lines("a", "a\nb\n", "a\nc") == "a\nb\nc\n"


def test_a_list_item_does_not_land_under_a_new_key():
    base = "---\ntags:\n  - a\n---\nText.\n"
    merged = merge_page(base, base.replace("a\n", "a\nowner: me\n"), base.replace("a\n", "a\n  - b\n"))
    assert read_header(merged).values == {"tags": ["a", "b"], "owner": "me"}


@given(*[st.lists(st.sampled_from(["a\n", "b\n", "a b\n", "c d\n", "\n"]), max_size=150)] * 2)
def test_edits_turn_the_old_lines_into_the_new(old, new):
    found, made = edits(old, new), []
    for at, line in enumerate([*old, ""]):
        made += [*found.inserted.get(at, []), found.replaced.get(at, line)]
    assert "".join(made) == "".join(new)


@given(scripts, scripts)
def test_the_two_versions_of_a_conflict_hold_every_new_line_between_them(one, two):
    ours, theirs = edited(one, "ours"), edited(two, "theirs")
    for side, text in (("ours", ours), ("theirs", theirs)):
        version = merge_lines(BASE, ours, theirs, prefer=side)
        assert all(line in version for line in text.splitlines() if side in line)


def test_only_the_contested_line_and_key_differ_between_the_versions():
    base = page({"owner": "ada"}) + "We go by road.\nWe leave at noon.\nBring tea.\n"
    ours = page({"owner": "bo", "a": 1}) + "We go by rail.\nMind the gap.\nWe leave at one.\nBring tea.\n"
    theirs = page({"owner": "cy", "b": 2}) + "We go by road.\nWe leave at two.\nBring cake.\nAnd cups.\n"
    our_version, their_version = (merge_page(base, ours, theirs, prefer=side) for side in ("ours", "theirs"))
    assert their_version == our_version.replace("owner: bo", "owner: cy").replace("at one", "at two")
    assert our_version.endswith("by rail.\nMind the gap.\nWe leave at one.\nBring cake.\nAnd cups.\n")
    assert read_header(our_version).values == {"title": "T", "owner": "bo", "a": 1, "b": 2}


def test_saving_with_other_line_ends_collides_with_nothing():
    assert merge_lines("a\nb\n", "a\r\nb\r\nc\r\n", "A\nb\n") == "A\r\nb\r\nc\r\n"


def test_a_long_page_with_every_paragraph_edited_merges():
    def text(*edited):
        return "".join(f"Paragraph {at}{', edited' if at % 2 in edited else ''}.\n\n" for at in range(10_000))

    assert merge_lines(text(), text(0), text(1)) == text(0, 1)


@pytest.mark.parametrize("path", ["a/plan.md", "a.b/photo.png", "v1.2 notes.md"])
def test_a_conflicts_copy_names_its_original(path):
    assert conflict_original(conflict_name(path, b"x")) == path and conflict_original(path) is None
