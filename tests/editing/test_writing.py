import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from wiki_engine import ConflictError, InvalidError, NotFoundError, TooLargeError, Wiki
from wiki_engine.base.paths import slug

from ..helpers import paths, run, tree

PAGE = "# Plan\n\n## Risks (open)\n\nfog\n\n### Minor\nrain\n\n## Next\nsail\n"
VALUE = "Zq7" * 13 + "x"


@pytest.mark.parametrize("eol", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("edit", "result"),
    [
        ({"mode": "replace"}, "new"),
        ({"mode": "append"}, PAGE + "new\n"),
        ({"mode": "append", "section": "Minor"}, PAGE.replace("rain", "rain\nnew")),
        ({"mode": "section", "section": "## next"}, PAGE.replace("sail", "new")),
        ({"mode": "section", "section": "Risks (open)"}, PAGE.replace("fog\n\n### Minor\nrain", "new")),
        ({"mode": "section", "section": "Risks (open) > Minor"}, PAGE.replace("rain", "new")),
        ({"mode": "patch", "find": "Next\nsail"}, PAGE.replace("Next\nsail", "new")),
        ({"mode": "append", "properties": {"k": 1}}, f"---\nk: 1\n---\n{PAGE}new\n"),
    ],
)
def test_each_mode_changes_only_its_part(wiki, put, edit, result, eol):
    file = put("a.md", PAGE.replace("\n", eol))
    reply = wiki.write("a", "new", **edit)
    assert file.read_bytes().decode() == result.replace("\n", eol) and reply["hash"] == wiki.read("a")["hash"]


@pytest.mark.parametrize(
    ("edit", "error", "said"),
    [
        ({}, ConflictError, "exists"),
        ({"mode": "section", "section": "## Risks"}, NotFoundError, r"'Risks \(open\)'"),
        ({"mode": "patch", "find": "snow"}, NotFoundError, "does not hold"),
        ({"mode": "patch", "find": "ai"}, ConflictError, "more than once"),
        ({"mode": "patch"}, InvalidError, "find"),
        ({"mode": "replace", "section": "Next"}, InvalidError, "mode"),
        ({"mode": "append", "expect": "stale"}, ConflictError, "changed"),
        ({"path": "PLAN"}, ConflictError, "plan.md exists"),
        ({"mode": "patch", "find": "fog", "path": "plans"}, NotFoundError, "no page"),
        ({"mode": "append", "content": "x" * 5_000_000}, TooLargeError, "limit"),
    ],
)
def test_a_refused_edit_changes_nothing(wiki, put, folder, edit, error, said):
    put("plan.md", PAGE)
    before = tree(folder)
    with pytest.raises(error, match=said):
        wiki.write(**{"path": "plan", "content": "new"} | edit)
    assert tree(folder) == before


@pytest.mark.parametrize("sends_hash", [True, False])
def test_a_persons_line_survives_an_agents_replace(wiki, put, sends_hash):
    put("a.md", "one\n")
    seen = wiki.read("a")["hash"]
    file = put("a.md", "one\nmine\n")
    wiki.write("a", "two", mode="append")
    with pytest.raises(ConflictError):
        wiki.write("a", "new", mode="replace", expect=seen if sends_hash else None)
    assert file.read_text() == "one\nmine\ntwo\n"
    wiki.read("a")
    for text in ("new", "newer"):
        wiki.write("a", text, mode="replace")
    assert file.read_text() == "newer"


def test_a_rollback_does_not_block_the_next_replace(wiki):
    wiki.write("a", "one")
    wiki.write("a", "two", mode="replace")
    wiki.rollback("a")
    assert wiki.write("a", "three", mode="replace")["hash"] == wiki.read("a")["hash"]


@pytest.mark.parametrize("path", ["../out", "a/../../out", "..\\out", ".git/x", "", "a\0b", "con", "a:b", "x" * 300])
def test_bad_paths_are_refused(wiki, tmp_path, path):
    with pytest.raises(InvalidError):
        wiki.write(path, "text")
    assert not list(tmp_path.rglob("out*"))


def test_nothing_outside_the_folder_is_reached(wiki, folder, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "a.md").write_text("zeppelin")
    (folder / "dir").symlink_to(outside)
    (folder / "file.md").symlink_to(outside / "a.md")
    if not (folder / "dir").is_symlink():
        pytest.skip("Wine makes no symbolic links")
    for path in ("dir/a", "dir/new", "file", str(outside / "a")):
        with pytest.raises(InvalidError):
            wiki.write(path, "new", mode="replace")
        assert wiki.process({"action": "read", "path": path})["status"] == "error"
    assert tree(outside) == {"a.md": b"zeppelin"} and wiki.search("zeppelin")["matches"] == []


def test_names_in_any_script_do_not_clash(wiki):
    titles = ["部署", "回滚", "🚀", "C++", "C#"]
    for title in titles:
        wiki.write(f"n/{title}", title)
    assert [wiki.read(f"n/{title}")["content"] for title in titles] == titles and len(set(map(slug, titles))) == 5


@pytest.mark.parametrize(
    "fields",
    [
        {"content": f"export API_TOKEN={VALUE}"},
        {"content": f"-----BEGIN RSA PRIVATE KEY-----\n{VALUE}\n-----END RSA PRIVATE KEY-----"},
        {"content": f"postgres://app:{VALUE}@db/app"},
        {"content": "x", "properties": {"api_key": VALUE}},
        {"content": "x", "properties": {f"ghp_{VALUE}": "x"}},
        {"content": "x", "reason": f"use ghp_{VALUE}"},
    ],
)
def test_secrets_reach_no_file_index_or_commit(wiki, root, fields):
    assert "Masked" in str(wiki.write("a", **fields)["notices"])
    command = ["git", "--git-dir", root / ".nexus/history.git", "cat-file", "--batch-all-objects", "--batch"]
    stored = [subprocess.check_output(command), *(file.read_bytes() for file in root.rglob("*") if file.is_file())]
    assert not any(VALUE.lower().encode() in data.lower() for data in stored)


def test_a_patch_cannot_fill_in_a_secret_and_spares_other_lines(wiki, put):
    file = put("a.md", f"token={VALUE}\nAPI_TOKEN=TODO\ntoken={VALUE}\n")
    assert "Masked" in str(wiki.write("a", VALUE, mode="patch", find="TODO")["notices"])
    assert file.read_text() == f"token={VALUE}\nAPI_TOKEN=(masked secret)\ntoken={VALUE}\n"


def test_talk_of_secrets_is_not_masked(wiki):
    text = "The token is short-lived. Set API_KEY=$API_KEY or password: <yours>. Commit 3f2a9c1d."
    assert "notices" not in wiki.write("a", text) and wiki.read("a")["content"] == text


def test_the_log_is_dated_and_masked(wiki):
    wiki.log(f"Rotated\ntoken={VALUE}")
    assert wiki.read("log")["content"].endswith("- 2031-03-12 09:00 Rotated token=(masked secret)\n")


def test_read_gives_a_section_or_lines(wiki, put):
    put("deep/plan.md", PAGE)
    assert (
        wiki.read("plan", section="Next")["content"] == wiki.read("plan", lines="10-")["content"] == "## Next\nsail\n"
    )
    with pytest.raises(NotFoundError, match=r"deep/plan\.md"):
        wiki.read("deep/plam")


def test_delete_lists_what_it_strands(wiki, put):
    file = put("inbox/kiln.md", "hot")
    put("a.md", "[[inbox/kiln#Care]] ![[inbox/kiln]]")
    assert wiki.delete("inbox/kiln")["stranded"] == ["a.md"] and not file.exists()


def test_two_processes_appending_lose_nothing(wiki, root):
    def append(name):
        requests = [{"action": "write", "path": "a", "mode": "append", "content": f"{name}{n}"} for n in range(25)]
        return run(root, "call", stdin="\n".join(map(json.dumps, requests))).stdout

    with ThreadPoolExecutor(2) as threads:
        assert "".join(threads.map(append, "xy")).count('"ok"') == 50
    assert sorted(wiki.read("a")["content"].split()) == sorted(f"{name}{n}" for name in "xy" for n in range(25))
    assert len(wiki.history("a", limit=99)["versions"]) == 50


def test_a_constraint_error_leaves_no_lock_behind(wiki, root, monkeypatch):
    def fail(writer, *_):
        writer._db.rows("insert into meta values ('version', 'again')")

    wiki.index()
    with monkeypatch.context() as patch:
        patch.setattr("wiki_engine.index.rows.RowWriter.store", fail)
        reply = wiki.process({"action": "write", "path": "a", "content": "zeppelin"})
    assert reply["status"] == "ok" and "saved" in str(reply["notices"])
    assert run(root, "write", "b", "zeppelin too").returncode == 0
    with Wiki(root) as other:
        assert sorted(paths(other.recall("zeppelin", method="keyword"))) == ["a.md", "b.md"]


@pytest.mark.parametrize("path", ["b.canvas", "img/a.png"])
def test_an_attachment_is_not_written_as_a_page_but_can_be_deleted_and_brought_back(wiki, put, path):
    file = put(path, "{}")
    wiki.write("note", f"![[{path}]]")
    for name in (path, f"{path} ", f"[[{path}]]"):
        with pytest.raises(InvalidError, match="not a markdown page"):
            wiki.write(name, "Text")
    assert wiki.delete(path)["stranded"] == ["note.md"] and not file.exists()
    wiki.rollback(path)
    assert file.read_text() == "{}"
    assert wiki.write(f"{path}.md", "About it.")["path"] == f"{path}.md"


def test_an_attachment_that_the_history_does_not_keep_is_not_deleted(wiki, put):
    film, script = put("film.mp4", bytes(10_000_001)), put("run.py", "pass")
    with pytest.raises(InvalidError, match="not in the history"):
        wiki.delete("film.mp4")
    with pytest.raises(NotFoundError):
        wiki.delete("run.py")
    assert film.exists() and script.exists()
