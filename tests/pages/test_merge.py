from hypothesis import given
from hypothesis import strategies as st

from wiki_engine.pages.frontmatter import read_header
from wiki_engine.pages.merge import merge_bytes, merge_lines, merge_page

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
