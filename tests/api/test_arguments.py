import pytest

from wiki_engine import Wiki
from wiki_engine.api.wiki import OPERATIONS
from wiki_engine.base.caller import Caller, acting_as
from wiki_engine.base.errors import InvalidError

from ..helpers import configure


@pytest.mark.parametrize(
    ("action", "sent", "meant"),
    [
        ("remember", {"tags": '["garden", "pump"]'}, {"tags": ["garden", "pump"]}),
        ("remember", {"tags": "['garden', 'pump']"}, {"tags": ["garden", "pump"]}),
        ("remember", {"tags": "[garden, pump]"}, {"tags": ["garden", "pump"]}),
        ("remember", {"tag": ['["garden", "pump"]']}, {"tags": ["garden", "pump"]}),
        ("remember", {"supersedes": "[[2026]]"}, {"supersedes": "[[2026]]"}),
        ("remember", {"type": "", "project": "null", "priority": " ", "pinned": "None", "facts": []}, {}),
        ("remember", {"type": "Decision", "priority": " 3"}, {"type": "decision", "priority": 3}),
        ("remember", {"pinned": "True", "importance": "0.5"}, {"pinned": True, "importance": 0.5}),
        ("remember", {"validFrom": "2030-01-01"}, {"valid_from": "2030-01-01"}),
        (
            "remember",
            {"facts": '[{"text": "A.", "type": "RULE", "tags": ""}]'},
            {"facts": [{"text": "A.", "type": "rule"}]},
        ),
        ("remember", {"facts": {"text": "A."}}, {"facts": [{"text": "A."}]}),
        ("remember", {"arguments": '{"text": "[1, 2]"}'}, {"text": "[1, 2]"}),
        ("save_session", {"decisions": '["Use uv, not pip."]'}, {"decisions": ["Use uv, not pip."]}),
        ("save_session", {"decisions": "[x] Use uv."}, {"decisions": "[x] Use uv."}),
        ("save_session", {"summary": ["One.", "Two."]}, {"summary": "One.\nTwo."}),
        ("write", {"path": ["a"], "properties": '{"n": null}'}, {"path": "a", "properties": {"n": None}}),
        ("write", {"path": "null", "content": "", "mode": ""}, {"path": "null", "content": ""}),
        ("record_turn", {"session": 7, "user": "None"}, {"session": "7", "user": "None"}),
        ("list", {"type": ["rule", "fact"], "limit": ""}, {"type": "rule,fact"}),
        ("links", {"path": "a", "relation": "Depends On"}, {"path": "a", "relation": "depends_on"}),
    ],
)
def test_arguments_are_read_as_meant(action, sent, meant):
    with acting_as(Caller("bot", is_agent=True)):
        assert OPERATIONS[action].validate(sent) == meant


@pytest.mark.parametrize(
    ("action", "sent", "meant"),
    [
        ("remember", {"text": "None", "project": "null"}, {"text": "None", "project": "null"}),
        ("read", {"path": "a", "section": "None"}, {"path": "a", "section": "None"}),
        ("remember", {"type": "", "valid_from": "", "priority": "null", "tags": '["a"]'}, {"tags": ["a"]}),
    ],
)
def test_a_persons_program_means_its_text(action, sent, meant):
    assert OPERATIONS[action].validate(sent) == meant


@pytest.mark.parametrize(("is_agent", "labels"), [(False, {}), (True, {"project": "shop", "tags": ["db"]})])
def test_a_blank_clears_a_label_unless_it_is_a_models_filler(wiki, is_agent, labels):
    with acting_as(Caller("ana", is_agent=is_agent)):
        old = wiki.remember("The port is 80", project="shop", tags="db")["path"]
        new = wiki.update(old, "The port is 81", project="", tags="")["path"]
    assert {
        name: value for name, value in wiki.read(new)["frontmatter"].items() if name in ("project", "tags")
    } == labels


@pytest.mark.parametrize(
    "sent",
    [{"type": "rules!"}, {"priority": "high"}, {"text": ["A.", "B."]}, {"tag": "a", "tags": "b"}, {"colour": "a"}],
)
def test_what_is_unclear_is_refused(sent):
    with pytest.raises(InvalidError, match="The fields are"):
        OPERATIONS["remember"].validate(sent)


def test_a_list_of_paths_is_not_masked(wiki, root, put):
    put("facts/Alice plans.md", "The trip is in May.")
    configure(root, "mask_personal = true")
    with Wiki(root) as masking:
        assert masking.forget(paths=["facts/Alice plans.md"])["path"] == "facts/Alice plans.md"
