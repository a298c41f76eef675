import json
import re

import pytest

from wiki_engine import Wiki
from wiki_engine.base.caller import Caller, acting_as
from wiki_engine.base.errors import InvalidError
from wiki_engine.hosts.loaded_files import LoadedFiles
from wiki_engine.pages.page import Page
from wiki_engine.sources.memories import importer as memories
from wiki_engine.sources.memories.import_memory import import_hints

from ..helpers import configure, is_free, tree

CLAUDE_MD = """\
# CLAUDE.md

This file provides guidance to Claude Code when working with code in this repository.

## 🧪 Commands

```bash
# Run the tests
uv run pytest

make lint   # also formats
```

## API

- Never edit a migration
  that has shipped.
- The server listens on port 8080.
- **Errors:**
  - Bodies are JSON objects with a code.

<private>
- The boss is leaving.
</private>

## Web

- The server listens on port 3000.

| Folder | Holds |
|---|---|
| `ui/` | Components |

To release:

1. Tag the commit.
2. Push the tag.
"""


@pytest.fixture
def save(wiki, root, monkeypatch):
    monkeypatch.chdir(root)

    def write(name, text):
        file = root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
        return file

    return write


def kept(reply):
    return [(fact["type"], fact["text"]) for fact in reply["facts"]]


def commits(wiki):
    return len(wiki.history(limit=100)["versions"])


@pytest.mark.parametrize("saved", [CLAUDE_MD, "\ufeff" + CLAUDE_MD.replace("\n", "\r\n")], ids=["clean", "windows"])
def test_each_statement_stands_alone_and_all_come_in_one_commit(wiki, folder, save, saved):
    file = save("CLAUDE.md", saved)
    assert wiki.import_memory() == {"found": [{"source": "CLAUDE.md", "format": "claude-md", "items": 8}]}
    before, versions = tree(folder), commits(wiki)
    preview = wiki.import_memory("CLAUDE.md", dry_run=True)
    assert tree(folder) == before
    reply = wiki.import_memory("CLAUDE.md")
    assert reply["facts"] == preview["facts"] and reply["counts"] == {"created": 8}
    assert kept(reply) == [
        ("setup", "Commands: Run the tests: `uv run pytest`"),
        ("setup", "Commands: `make lint` (also formats)"),
        ("rule", "API: Never edit a migration that has shipped."),
        ("setup", "API: The server listens on port 8080."),
        ("fact", "API / Errors: Bodies are JSON objects with a code."),
        ("setup", "Web: The server listens on port 3000."),
        ("setup", "Web: Folder: `ui/`; Holds: Components"),
        ("fact", "Web: To release:\n1. Tag the commit.\n2. Push the tag."),
    ]
    assert wiki.read(reply["facts"][0]["path"])["frontmatter"]["source"] == "user:CLAUDE.md"
    assert commits(wiki) == versions + 1 and file.read_bytes() == saved.encode()


def test_run_again_it_brings_only_what_changed(wiki, folder, save):
    lines = ["Deploys go to the birch server.", "Logs are kept for a week.", "Ana owns billing.", "The logo is blue."]

    def run():
        save("AGENTS.md", "## Notes\n\n" + "".join(f"- {line}\n" for line in lines))
        return wiki.import_memory("AGENTS.md")

    birch, logs, ana, _ = (fact["path"] for fact in run()["facts"])
    wiki.forget(ana)
    before = tree(folder)
    assert run()["counts"] == {"unchanged": 4} and tree(folder) == before
    lines[:2] = ["Deploys go to the cedar server.", "Backups run nightly."]
    reply = run()
    assert reply["counts"] == {"superseded": 1, "created": 1, "unchanged": 2} and reply["retired"] == [logs]
    assert wiki.read(birch)["superseded_by"] == reply["facts"][0]["path"]
    assert "retired" not in run()


GRAPH = [
    {"type": "entity", "name": "Ana_Kask", "entityType": "person", "observations": ["Speaks Estonian"]},
    {"type": "relation", "from": "Ana_Kask", "to": "Ferry", "relationType": "works_on"},
]


@pytest.mark.parametrize(
    ("name", "text", "facts"),
    [
        (
            ".cursor/rules/ts.mdc",
            "---\ndescription: Style: strict\nglobs: *.ts,*.{tsx,vue}\nalwaysApply: false\n---\n- Use named exports\n",
            [("rule", "`*.ts`, `*.{tsx,vue}`: Use named exports")],
        ),
        (".cursorrules", "Use tabs.\nAvoid classes.\n", [("rule", "Use tabs."), ("rule", "Avoid classes.")]),
        ("api/AGENTS.md", "---\nTests use pytest.\n\n---\n", [("fact", "api: Tests use pytest.")]),
        (
            "memory/feedback_db.md",
            "---\nname: real_database\ntype: feedback\n---\nTests hit Postgres.\n\n**Why:** mocks hid a bug.\n",
            [("rule", "real database: Tests hit Postgres.\n**Why:** mocks hid a bug.")],
        ),
        (
            "memories/USER.md",
            "Is a potter\n§\nPrefers short answers",
            [("profile", "Is a potter"), ("preference", "Prefers short answers")],
        ),
        (
            "memory.jsonl",
            "\n".join(map(json.dumps, GRAPH)),
            [("entity", "Ana Kask (person): Speaks Estonian"), ("entity", "Ana Kask works on Ferry.")],
        ),
        (
            "export.json",
            json.dumps({"results": [{"id": "1", "memory": "Likes tea", "user_id": "ana", "categories": None}]}),
            [("preference", "ana: Likes tea")],
        ),
    ],
)
def test_formats(wiki, save, name, text, facts):
    assert kept(wiki.import_memory(str(save(name, text)))) == facts


def test_a_memory_with_an_id_is_followed_through_any_change(wiki, save):
    for city in ("Lives in Tartu", "Has moved to Graz for good"):
        reply = wiki.import_memory(str(save("mem0.json", json.dumps([{"id": "1", "memory": city}]))))
    assert reply["counts"] == {"superseded": 1}
    with pytest.raises(InvalidError, match="not a mem0 export"):
        wiki.import_memory(str(save("package.json", "{}")))


def test_the_users_own_files_are_found_and_go_to_their_own_wiki(root, home, save, tmp_path, monkeypatch):
    notes = home / ".claude/projects" / re.sub(r"[\W_]", "-", str(root)) / "memory"
    save(notes / "MEMORY.md", "# Memory\n\n- [Kiln](kiln.md) — how hot\n")
    save(notes / "kiln.md", "---\nname: Kiln\ntype: project\n---\nIt reaches 1280 degrees.\n")
    save(home / ".claude/CLAUDE.md", "- Always answer in Portuguese.\n")
    Wiki.init(tmp_path / "mine").close()
    monkeypatch.setenv("NEXUS_WIKI_PERSONAL", str(tmp_path / "mine"))
    assert "/memory, ~/.claude/CLAUDE.md." in import_hints(root)[0]
    with Wiki(root) as wiki:
        with acting_as(Caller("x", is_agent=True)):
            assert wiki.import_memory()["found"] == []
            with pytest.raises(InvalidError, match="outside"):
                wiki.import_memory("~/.claude/CLAUDE.md")
        assert [(fact["text"], fact.get("wiki")) for fact in wiki.import_memory("all")["facts"]] == [
            ("Kiln: It reaches 1280 degrees.", None),
            ("Always answer in Portuguese.", "personal"),
        ]


def test_under_review_an_agents_import_waits(root, save):
    save(".cursor/rules/a.mdc", "Always use tabs.\n")
    configure(root, "review = true")
    with Wiki(root) as wiki, acting_as(Caller("x", is_agent=True)):
        assert wiki.import_memory(".cursor/rules")["counts"] == {"pending": 1} and not wiki.rules()["rules"]


def test_what_a_host_loads_is_injected_only_into_the_others(wiki, save):
    wiki.import_memory(str(save("CLAUDE.md", "- Always indent with tabs.\n")))
    for host, is_told in (("claude-code", False), ("codex", True)):
        with acting_as(Caller(host, is_agent=True)):
            assert ("with tabs" in wiki.context("how do I indent?")["context_xml"]) == is_told


def test_a_host_loads_a_fact_only_while_its_file_says_it(wiki, root, folder, save):
    save("CLAUDE.md", "@AGENTS.md\n")
    file = save("AGENTS.md", "## Style\n\n- Always use tabs.\n")
    (fact,) = wiki.import_memory("CLAUDE.md")["facts"]
    page = Page(fact["path"], (folder / fact["path"]).read_bytes())
    files = [LoadedFiles(host, root).holding(page) for host in ("claude-code", "codex", "hermes")]
    assert files == ["AGENTS.md", "AGENTS.md", ""]
    file.write_text("## Style\n")
    assert not LoadedFiles("codex", root).holding(page)


def test_others_can_write_during_a_long_import(wiki, save, monkeypatch):
    save("CLAUDE.md", CLAUDE_MD)
    prepare, waits = memories.prepare, []

    def prepare_while_others_write(*arguments, **options):
        waits.append(not is_free(wiki))
        return prepare(*arguments, **options)

    monkeypatch.setattr(memories, "BATCH", 3)
    expected = wiki.import_memory("CLAUDE.md", dry_run=True)["facts"]
    monkeypatch.setattr(memories, "prepare", prepare_while_others_write)
    assert wiki.import_memory("CLAUDE.md")["facts"] == expected
    assert len(waits) > 1 and not any(waits)
    assert wiki.import_memory("CLAUDE.md")["counts"] == {"unchanged": len(expected)}


def test_a_mem0_export_is_private_whatever_its_name(wiki, save):
    (fact,) = wiki.import_memory(str(save("export.json", '[{"id": "1", "memory": "The hearing is in May"}]')))["facts"]
    assert wiki.provenance(fact["path"])["private"]


def test_a_page_of_an_export_says_so_and_retires_nothing(wiki, save):
    def run(memory, **more):
        export = {"results": [{"id": memory, "memory": memory}], **more}
        return wiki.import_memory(str(save("mem0.json", json.dumps(export))))

    first = run("Owns a kiln", next="https://example.org/?page=2")
    assert "only one page" in first["notices"][0]
    assert run("Bakes rye bread")["gone"] == [first["facts"][0]["path"]] and wiki.recall("kiln")["hits"]


@pytest.mark.parametrize("globs", ["app/[id]/**", '["app/[id]/**", "lib/*"]', "\n  - app/[id]/**"])
def test_brackets_are_part_of_a_rules_glob(wiki, save, globs):
    wiki.import_memory(str(save(".cursor/rules/a.mdc", f"---\nglobs: {globs}\n---\nAlways await the params.\n")))
    for file, applies in (("app/[id]/page.tsx", True), ("app/page.tsx", False)):
        assert ("await" in wiki.context(event="file", files=[file])["context_xml"]) == applies


def test_claude_codes_notes_are_found_from_a_package_of_a_monorepo(root, home, save):
    (root / ".git").mkdir()
    save(home / ".claude/projects" / re.sub(r"[\W_]", "-", str(root)) / "memory/MEMORY.md", "- The kiln is electric.\n")
    with Wiki.init(root / "packages/kiln") as package:
        assert [text for _, text in kept(package.import_memory("all"))] == ["The kiln is electric."]


@pytest.mark.parametrize(
    ("listed", "facts"),
    [
        ("1. Run the tests.\n2. Bump the version.\n3. Tag the commit.\n", 1),
        ("Follow these steps:\n\n1. Always pull.\n2. Run all the tests.\n3. Push only then.\n", 1),
        ("1. Never commit a secret.\n2. Use tabs.\n3. Name things plainly.\n", 3),
    ],
)
def test_numbered_steps_under_a_heading_of_rules_are_one_procedure(wiki, save, listed, facts):
    found = kept(wiki.import_memory(str(save("CLAUDE.md", f"## Release rules\n\n{listed}"))))
    assert [kind for kind, _ in found] == ["rule"] * facts
