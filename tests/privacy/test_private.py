import pytest

from wiki_engine.privacy.private_tags import without_private


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>b\nc</private> d", "a  d"),
        ("a <PRIVATE>b</Private> c <private>d</private>", "a  c "),
        ("a <private>b <private>c</private> d</private> e", "a  e"),
        ("a <private>never closed", "a "),
        ("<private>`code`</private>!", "!"),
        ("Use `<private>` and `</private>` tags", "Use `<private>` and `</private>` tags"),
        ("a stray </private> stays", "a stray </private> stays"),
    ],
)
def test_private_parts_are_left_out(text, kept):
    assert without_private(text) == kept
