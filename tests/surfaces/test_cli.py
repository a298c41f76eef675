import json
import os
import re
import subprocess

import click
import pytest
from click.testing import CliRunner

from wiki_engine.api.wiki import OPERATIONS
from wiki_engine.surfaces.cli.commands import cli
from wiki_engine.surfaces.cli.render import changes, found, upkeep
from wiki_engine.surfaces.cli.render.table import as_csv, table

from ..helpers import COMMAND, configure, paths, run


def test_init_write_recall_read(root):
    assert run(root, "init").returncode == 0
    text = "# Café\n\nBackups run nightly.\n"
    assert run(root, "write", "ops/a", stdin=text).returncode == 0
    shown = run(root, "recall", "when do backups run").stdout
    assert "ops/a.md:3" in shown and "Backups run nightly." in shown and "\x1b" not in shown
    below = subprocess.run([COMMAND, "read", "ops/a"], cwd=root / ".nexus/wiki/ops", capture_output=True)
    assert below.stdout == text.encode()
    assert "already" in run(root, "init").stdout and "+# Café" in run(root, "history", "ops/a", "--diff").stdout


def test_a_heading_that_only_begins_like_the_title_is_found_and_shown_whole(root):
    run(root, "init")
    run(root, "write", "Car", stdin="## Cargo\n\nAt most two tonnes.\n")
    assert "Car > Cargo" in run(root, "recall", "tonnes").stdout
    assert "Car.md" in run(root, "recall", "cargo", "--method", "keyword").stdout


def test_properties_and_filters(wiki, root):
    run(root, "write", "a", "text", "--set", "tags=[ops, db]", "--set", "zip=01234", "--set", "n=3")
    assert wiki.read("a")["frontmatter"] == {"tags": ["ops", "db"], "zip": "01234", "n": 3}
    for filters in (["--tags", "ops,db"], ["--tag", "#ops", "--tag", "db", "--where", "n=3"]):
        assert paths(json.loads(run(root, "list", "--json", *filters).stdout), "pages") == ["a.md"]


@pytest.mark.parametrize(
    ("arguments", "code", "status"),
    [(["read", "../x"], "invalid", 2), (["read", "nope"], "not_found", 3), (["write", "log", "x"], "conflict", 4)],
)
def test_errors_have_exit_codes(wiki, root, arguments, code, status):
    plain, as_json = run(root, *arguments), run(root, *arguments, "--json")
    assert plain.returncode == as_json.returncode == status and json.loads(as_json.stdout)["code"] == code
    assert plain.stderr.startswith("Error: ") and not plain.stdout


def test_a_missing_wiki_or_bad_config_says_what_to_do(wiki, root, tmp_path):
    assert "nexus-wiki init" in run(tmp_path, "status").stderr
    configure(root, "model = ")
    done = run(root, "status")
    assert done.returncode == 2 and "config.toml" in done.stderr and "Traceback" not in done.stderr


def test_a_page_cannot_drive_the_terminal(root, put):
    put("a.md", "zeppelin \x07\x1b]0;title")
    shown = run(root, "search", "zeppelin").stdout
    assert "zeppelin" in shown and not {"\x07", "\x1b"} & set(shown)


def test_help_and_completion(root, put):
    put("zeppelin.md", "x")
    assert "recall" in run(root, "--help").stdout and "--max-tokens" in run(root, "recall", "--help").stdout
    env = {"_NEXUS_WIKI_COMPLETE": "bash_complete", "COMP_WORDS": "nexus-wiki read ze", "COMP_CWORD": "2"}
    assert "zeppelin.md" in run(root, cwd=root, env=os.environ | env).stdout


def test_call_answers_each_line_as_it_comes(wiki, root):
    with subprocess.Popen([COMMAND, "--root", root, "call"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for line, status in [(b"{", "error"), (b"\xff\xfe\xfd", "error"), (b'\n{"action": "list"}', "ok")]:
            process.stdin.write(line + b"\n")
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["status"] == status
    assert process.returncode == 0


@pytest.fixture
def command(wiki, root, monkeypatch):
    """Run the command in this process, from the project's folder."""
    monkeypatch.chdir(root)
    return lambda *arguments: CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def test_words_need_no_quotes_and_may_start_with_a_dash(command, wiki):
    assert command("write", "a", "- never push --force on Fridays", "--set", "n=-1").exit_code == 0
    assert command("write", "a", "--mode", "append", "-5 degrees").exit_code == 0
    assert wiki.read("a")["content"].endswith("- never push --force on Fridays\n-5 degrees\n")
    assert command("recall", "push", "on", "Fridays", "-n1", "--paths").stdout == "a.md\n"
    assert command("search", "--force", "--paths").stdout == "a.md\n"
    for slip in (["search", "--jsn"], ["recall", "push", "--bogus"], ["recall", "push", "--limit"]):
        assert command(*slip).exit_code == 2


def test_a_pipe_gets_only_paths(command, put, folder):
    for name in "abc":
        put(f"ops/{name}.md", "Backups [[nowhere]]")
    listed = command("list", "--folder", "ops", "--order", "path", "--limit", "2", "--paths")
    assert listed.stdout == "ops/a.md\nops/b.md\n" and "2 of 3" in listed.stderr
    assert command("lint", "ops/c", "--full-paths").stdout == f"{folder / 'ops/c.md'}\n"
    assert command("search", "zeppelin", "--paths").stdout == ""


def test_a_page_is_named_by_its_path_on_disk(command, put, folder, monkeypatch):
    put("a.md", "top")
    put("ops/a.md", "## Care\nbelow\n## More\n")
    put("ops/b.md", "beside")
    for name in (".nexus/wiki/ops/a.md", f"{folder}/ops/a.md:2", "./.nexus/wiki/ops/a.md#Care"):
        assert command("read", name).stdout.startswith("## Care\nbelow")
    monkeypatch.chdir(folder / "ops")
    assert [command("read", name).stdout[:3] for name in ("a.md", "./a.md", "../a.md")] == ["top", "## ", "top"]
    assert command("move", "b.md", "./old/").exit_code == 0 and (folder / "ops/old/b.md").exists()


def test_links_shows_the_line_of_each_backlink(command, put):
    put("kiln.md", "Hot")
    put("glaze.md", "# Glaze\n\nFire it in the [[kiln]] twice.\n")
    assert "← glaze.md:3  link\n    Fire it in the [[kiln]] twice." in command("links", "kiln").stdout


def test_lint_starts_with_counts_by_kind(command, put):
    put("a.md", "[[x]] [[y]]")
    assert command("lint", "--ignore", "stale-list").stdout.split()[:4] == ["2", "broken-link", "1", "orphan"]


def test_help_fits_a_screen_and_names_every_command(command):
    shown = command("--help").stdout
    assert len(shown.splitlines()) <= 24 and max(map(len, shown.splitlines())) <= 80
    assert set(cli.list_commands(None)) <= set(shown.replace(",", " ").split())


@pytest.fixture
def editor(tmp_path, monkeypatch):
    """Stands in for vim: it notes its arguments, and adds a line to the file."""
    script = tmp_path / "vim"
    script.write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/opened\nfor last; do :; done\necho typed >> "$last"\n')
    script.chmod(0o755)
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", str(script))
    return tmp_path / "opened"


@pytest.mark.parametrize(("name", "line"), [(["Oven#Care"], 6), (["kiln.md:4"], 4), (["vacuum", "the", "shelves"], 8)])
def test_edit_opens_a_page_or_the_best_hit(command, editor, wiki, put, name, line):
    file = put("tools/kiln.md", "---\naliases: [Oven]\n---\nHot\n\n## Care\n\nVacuum the shelves.\n")
    assert command("edit", *name).exit_code == 0
    assert editor.read_text() == f"+{line} {file}\n"
    assert wiki.history("tools/kiln")["versions"][0]["actor"] == "person" and file.read_text().endswith("typed\n")


def test_edit_starts_a_page_from_its_template(command, editor, put, folder, monkeypatch):
    put(".obsidian/templates.json", '{"folder": "Templates"}')
    put("Templates/Book Template.md", "---\nread: {{date:YYYY}}\n---\n# {{title}}\n")
    command("edit", "Books/Dune")
    command("edit", "ideas/ferry")
    assert re.fullmatch(r"---\nread: \d{4}\n---\n# Dune\ntyped\n", (folder / "Books/Dune.md").read_text())
    assert (folder / "ideas/ferry.md").read_text() == "# ferry\n\ntyped\n"
    assert command("edit", "zeppelins", "of", "Patagonia").exit_code == 3
    monkeypatch.setenv("EDITOR", "true")
    assert "Nothing was saved" in command("edit", "ideas/none").stderr and not (folder / "ideas/none.md").exists()


def test_text_stays_text_in_csv_and_columns_line_up():
    rows = [{"zip": "01234", "n": -3, "note": '=1+1, "so"', "tags": ["a", "b"]}, {"zip": "東京", "n": 10}]
    assert as_csv(rows).splitlines()[1:] == ['"01234",-3,"\'=1+1, ""so""","a, b"', '"東京",10,"",""']
    assert [click.unstyle(line)[:9] for line in table(rows)] == ["zip     n", "01234  -3", "東京   10"]


def test_a_mistyped_command_is_answered_with_the_nearest(command):
    assert "Did you mean 'recall'?" in command("recal", "boats").stderr


@pytest.mark.parametrize(
    ("action", "said"), [("forget", "Forgot"), ("reject", "Rejected"), ("pin", "Pinned"), ("delete", "Deleted")]
)
def test_a_change_is_told_in_words_with_its_way_back(command, wiki, action, said):
    path = wiki.remember("The pier is shut in May.")["path"]
    before = wiki.read(path)["content"]
    told, way_back = command(action, path).stdout.splitlines()
    assert told == f"{said} {path}."
    command(*way_back.split("`")[1].split()[1:])
    assert wiki.read(path)["content"] == before


def test_each_renderer_is_named_for_one_operation():
    names = [name for module in (changes, found, upkeep) for name in vars(module) if name.startswith("show_")]
    shown = [*changes.SENTENCES, *(name.removeprefix("show_") for name in names)]
    assert len(shown) == len(OPERATIONS.keys() & shown) > 30


def test_where_there_is_nothing_no_zero_is_shown(command):
    assert command("import-memory", "sessions").stdout.startswith("No host has kept a log")
    assert "pages: 3" in (shown := command("status").stdout) and "problems" not in shown


def test_a_route_is_told_in_order_and_a_cut_list_says_so(command, put):
    put("quay.md", "[[boat]] [[fare]]\n")
    put("boat.md", "A boat.\n")
    put("fare.md", "A fare.\n")
    assert command("route", "boat", "fare").stdout == "boat.md\n← quay.md  link\n→ fare.md  link\n"
    assert "1 of 2 edges" in command("links", "quay", "-n", "1").stdout


@pytest.mark.parametrize("arguments", [["--help"], ["list"], ["recall", "boats"], ["hook"]])
def test_a_plain_command_imports_nothing_heavy(wiki, root, arguments):
    wiki.write("boats", "Four boats.")
    event = {"hook_event_name": "UserPromptSubmit", "prompt": "How many boats?", "session_id": "s", "cwd": str(root)}
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run(
        [COMMAND, *arguments], input=json.dumps(event), cwd=root, env=environment, capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "wiki_engine" in imported
    assert not imported & {"mcp", "starlette", "uvicorn", "jinja2", "pydantic", "networkx", "httpx", "nh3"}
