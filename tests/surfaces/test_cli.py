import json
import os
import subprocess

import pytest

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
