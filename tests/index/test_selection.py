import json
import os
import random
import subprocess
import sys

import pytest

from wiki_engine import Wiki
from wiki_engine.index.scan import LeftOutFiles, list_files
from wiki_engine.pages.selection import Reason, Selection

from ..helpers import configure, paths
from ..stubs import WordEmbedder, eventually, query


@pytest.fixture
def folder(root):
    Wiki.init(root, here=True).close()
    return root


@pytest.fixture
def wiki(folder):
    with Wiki(folder, embedder=WordEmbedder()) as opened:
        yield opened


def listed(wiki):
    return paths(wiki.list(), "pages")


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("notes/a.md", None),
        ("private/a.md", Reason.GITIGNORE),
        ("deep/private/not/on/disk.png", Reason.GITIGNORE),
        ("private/shared.md", None),
        ("notes/draft-1.md", Reason.GITIGNORE),
        ("notes/draft-final.md", None),
        ("draft-1.md", None),
        ("cafe\u0301/a.md", Reason.GITIGNORE),
        ("old/a.md", Reason.EXCLUDE),
        ("build/a.md", None),
        ("Archive/a.md", Reason.OBSIDIAN),
        ("notes/Archive/a.md", None),
        ("notes/sketch.excalidraw.md", Reason.OBSIDIAN),
        ("Meta/Templates/Book.md", Reason.TEMPLATES),
        ("Meta/Templates of mine.md", None),
        ("Meta/Templates/Books.base", None),
        ("a.sync-conflict-20260304-101112-ABCDEF7.md", Reason.CONFLICT_COPY),
        ("a (Ana's conflicted copy 2026-03-04).md", Reason.CONFLICT_COPY),
        ("on conflicted copy.md", None),
        ("a (conflict 1a2b3c).md", None),
        (".trash/a.md", Reason.HIDDEN),
        ("linked/a.md", Reason.SYMLINK),
    ],
)
def test_why_a_path_is_left_out(folder, put, path, reason):
    put(".gitignore", "\ufeff**/private/*\r\n!private/shared.md\r\n# notes\r\nbuild/\r\ncaf\u00e9/\r\n!\r\n[\r\n")
    put("notes/.gitignore", "draft-*\n!draft-final.md\n")
    put(".obsidian/app.json", json.dumps({"userIgnoreFilters": ["archive/", r"/\.excalidraw/", 7]}))
    put(".obsidian/templates.json", '{"folder": "Meta/Templates"}')
    configure(folder, 'exclude = ["old/", "!build/"]')
    (folder / "linked").symlink_to(folder / "notes")
    assert Selection(folder, folder).why_left_out(path) == reason


@pytest.mark.parametrize("seed", range(20))
def test_the_scan_leaves_out_what_git_does(folder, put, seed):
    chance = random.Random(seed)
    files = [f"{above}{name}.md" for above in ("", "a/", "b/", "a/b/", "a/b/a/") for name in ("x", "y", "ab")]
    patterns = "a/ /a b/ x.md /x.md *.md a/*.md a/** **/b/y.md a* b/* * */".split()
    for path in files:
        put(path, "text")
    for above in ("", "a/", "a/b/"):
        lines = [chance.choice(["", "", "!"]) + pattern for pattern in chance.sample(patterns, chance.randrange(4))]
        put(f"{above}.gitignore", "\n".join(lines))
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    seen = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard", "*.md"], cwd=folder, text=True)
    selection = Selection(folder, folder)
    first = list_files(selection)
    assert sorted(first.files) == sorted(seen.split())
    assert sorted(path for path in files if not selection.why_left_out(path)) == sorted(first.files)
    assert list_files(selection, first.verdicts) == first


@pytest.mark.parametrize("is_watched", [False, True])
@pytest.mark.parametrize(
    ("file", "rule"),
    [
        (".gitignore", "secret.md"),
        ("n/.gitignore", "secret.md"),
        (".nexus/config.toml", 'pages = "."\nexclude = "secret.md"'),
        (".obsidian/app.json", '{"userIgnoreFilters": ["n/secret"]}'),
    ],
)
def test_a_changed_rule_takes_effect_at_once(wiki, put, folder, is_watched, file, rule):
    put("n/secret.md", "zeppelin")
    put("n/open.md", "kiln")
    before = (folder / file).read_text() if (folder / file).exists() else ""
    if is_watched:
        wiki.watch(upkeep=False)
    assert listed(wiki) == ["n/open.md", "n/secret.md"]
    put(file, rule)
    assert listed(wiki) == ["n/open.md"]
    put("n/secret.md", "zeppelin, edited")
    assert listed(wiki) == ["n/open.md"]
    put(file, before)
    assert listed(wiki) == ["n/open.md", "n/secret.md"]


def test_a_watched_wiki_obeys_an_exclusion_from_outside_its_folder(wiki, put, monkeypatch):
    put("n/secret.md", "zeppelin")
    wiki.watch(upkeep=False)
    assert listed(wiki) == ["n/secret.md"]
    monkeypatch.setenv("NEXUS_WIKI_EXCLUDE", "secret.md")
    assert listed(wiki) == []


def test_the_watcher_obeys_a_new_gitignore_unasked(wiki, put, folder):
    put("a.md", "zeppelin")
    wiki.index()
    wiki.watch(upkeep=False)
    put(".gitignore", "a.md")
    eventually(lambda: not query(folder, "select path from pages"))


def test_a_project_that_ignores_the_wiki_still_has_one(tmp_path):
    (tmp_path / ".gitignore").write_text(".nexus\n*.md\n")
    with Wiki.init(tmp_path) as wiki:
        assert "index.md" in listed(wiki)


def test_the_users_own_exclude_cannot_be_lifted_by_a_wiki(folder, home):
    (home / ".config/nexus-wiki").mkdir(parents=True)
    (home / ".config/nexus-wiki/config.toml").write_text('exclude = ["diary.md"]')
    configure(folder, 'exclude = ["!diary.md", "old.md"]')
    selection = Selection(folder, folder)
    assert selection.why_left_out("diary.md") == selection.why_left_out("old.md") == Reason.EXCLUDE


def test_patterns_are_not_loaded_for_files_already_judged(wiki, put, folder):
    put(".gitignore", "private/")
    put("private/a.md", "secret")
    put("b.md", "open")
    wiki.index()
    script = "import sys, wiki_engine; print(wiki_engine.Wiki('.').list()['total'], 'pathspec' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=folder, text=True).split() == ["1", "False"]


def test_a_link_finds_a_left_out_file(folder, put):
    put(".gitignore", "private/\n*.png")
    for path in ("private/deep/Diary.md", "img/a.png"):
        put(path, "x")
    left_out = LeftOutFiles(Selection(folder, folder))
    found = [left_out.meant_by(written, "b.md") for written in ("diary", "a.png", "elsewhere/diary")]
    assert found == ["private/deep/Diary.md", "img/a.png", None]


def test_a_rename_that_only_changes_case_leaves_one_page_on_a_case_blind_disk(wiki, put, folder, monkeypatch):
    def case_blind(path, lstat=os.lstat, **options):
        is_either = os.fspath(path).lower() == f"{folder}/other.md".lower()
        return lstat(folder / "Other.md" if is_either else path, **options)

    put("other.md", "text")
    wiki.index()
    (folder / "other.md").rename(folder / "Other.md")
    monkeypatch.setattr(os, "lstat", case_blind)
    assert listed(wiki) == ["Other.md"]


def test_a_folder_that_becomes_a_symlink_is_left_out(wiki, put, folder, tmp_path):
    put("n/a.md", "text")
    wiki.index()
    (folder / "n").rename(tmp_path / "away")
    (folder / "n").symlink_to(tmp_path / "away")
    assert listed(wiki) == []
