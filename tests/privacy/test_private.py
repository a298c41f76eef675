import pytest

from wiki_engine.privacy.private_tags import fingerprints, without_private, without_repeats


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>b\nc</private> d", "a  d"),
        ("a <PRIVATE>b</Private> c <private>d</private>", "a  c "),
        ("a <private>b <private>c</private> d</private> e", "a  e"),
        ("a <private>never closed", "a "),
        ("<private>`code`</private>!", "!"),
        ("Use `<private>` and `</private>` tags", "Use `<private>` and `</private>` tags"),
        ('a <private reason="x > y">b</private> c', "a  c"),
        ("a < private >b</ private > c <private note>d</private>", "a  c "),
        ("`a`<private>`b`</private>`c`", "`a``c`"),
        (
            "ssh -i <private key> host, <private/> or <private-key>",
            "ssh -i <private key> host, <private/> or <private-key>",
        ),
        ("a stray </private> stays", "a stray </private> stays"),
    ],
)
def test_private_parts_are_left_out(text, kept):
    assert without_private(text) == kept


@pytest.mark.parametrize(
    ("part", "said", "kept"),
    [
        ("x7", "Ran `unlock --code=X7`, not x77.", "Ran `unlock --code=(private)`, not x77."),
        ("plum", "The word is plum.", "The word is (private)."),
        ("My doctor is Quill, at 4471", "Ask Quill; my line is 4471.", "Ask (private); my line is (private)."),
        ("we are selling the firm", "So we are selling the firm? The firm stays.", "So (private)? The firm stays."),
    ],
)
def test_a_repetition_is_known_by_hashes_alone(part, said, kept):
    known = fingerprints(f"Note <private>{part}</private>.", "one")
    assert without_repeats(said, known, "one") == kept and without_repeats(said, known, "another") == said
