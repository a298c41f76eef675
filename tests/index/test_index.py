import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wiki_engine import InvalidError, Wiki

from ..helpers import REPOSITORY, configure, paths, run, tree
from ..stubs import WordEmbedder, eventually, query

NAMES = st.sampled_from(["a.md", "b.md", "x/a.md", "x/c.md", "y/c.md", "y/z/B.md"])
PARTS = [
    "# One",
    "## Two",
    "kiln [[a]]",
    "boat [[c]] #sea",
    "[[x/c#Two]]",
    "[b](../b.md)",
    "数据库",
    "---\ntags: t\n---",
]
TEXTS = st.lists(st.sampled_from(PARTS), max_size=5).map("\n\n".join)
STEPS = st.tuples(st.sampled_from(["save", "save", "write", "move", "delete"]), NAMES, NAMES, TEXTS, st.booleans())
CONTENTS = [
    "select path, title, type, passages, terms, hash, props, problem from pages",
    "select path, position, first_line, last_line, heading, text, s.terms, vector from passages s"
    " left join pages p on p.id = page left join vectors v on v.id = s.id",
    "select path, key, value from properties left join pages on id = page",
    "select * from links",
    "select * from vocabulary",
    "select count(*) from vectors",
    "select count(*) from second_queue",
]


@settings(max_examples=20)
@given(st.lists(STEPS, min_size=5, max_size=14))
def test_after_any_changes_the_index_equals_a_rebuild(steps):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        Wiki.init(root, here=True).close()
        with Wiki(root, embedder=WordEmbedder()) as wiki:
            for action, name, other, text, then_index in steps:
                file = root / name
                for path in (name, other):
                    (root / path).parent.mkdir(parents=True, exist_ok=True)
                if action == "save":
                    file.write_bytes(text.encode())
                elif action == "write":
                    wiki.write(name, text, mode="append")
                elif file.exists():
                    file.replace(root / other) if action == "move" else file.unlink()
                if then_index:
                    wiki.index()
            found = []
            for rebuild in (False, True):
                wiki.index(rebuild=rebuild)
                found.append([sorted(query(root, sql), key=repr) for sql in CONTENTS])
            assert found[0] == found[1]


@pytest.fixture
def many(root, monkeypatch):
    """Enough for workers and for several batches, once those are small."""
    for name, size in {"workers.SHARE_FROM": 10, "workers.BATCH": 3, "reconcile.PAGES_BATCH": 20}.items():
        monkeypatch.setattr(f"wiki_engine.index.{name}", size)
    for number in range(70):
        (root / f"f{number % 7}").mkdir(parents=True, exist_ok=True)
        (root / f"f{number % 7}/p{number}.md").write_text(f"# Page {number}\n\nword{number} [[p{number // 2}]] #t\n")
    Wiki.init(root, here=True).close()


def contents(root):
    return [sorted(query(root, sql), key=repr) for sql in [*CONTENTS, "select name from sqlite_master"]]


def test_workers_give_the_same_index_as_one_process(many, root, monkeypatch):
    found = []
    for cores, python in ((1, sys.executable), (2, sys.executable), (4, sys.executable), (2, shutil.which("false"))):
        with monkeypatch.context() as patch, Wiki(root, embedder=WordEmbedder()) as wiki:
            patch.setattr(os, "cpu_count", lambda cores=cores: cores)
            patch.setattr(sys, "executable", python)
            wiki.index(rebuild=True)
        found.append(contents(root))
    assert len(found[0][0]) == 70 and all(each == found[0] for each in found)


def test_workers_whose_python_prints_as_it_starts_stop_no_index(many, root, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('Loaded the company settings')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    with Wiki(root, embedder=WordEmbedder()) as wiki:
        assert wiki.index(rebuild=True)["pages"] == 70


def test_workers_do_not_run_the_calling_script_again(many, root, tmp_path):
    script = tmp_path / "unguarded.py"
    script.write_text(
        "import os, sys\nfrom wiki_engine import Wiki\nos.cpu_count = lambda: 2\nprint('started', flush=True)\n"
        "from wiki_engine.index import workers\nworkers.SHARE_FROM = 10\n"
        "print(Wiki(sys.argv[1]).index(rebuild=True)['pages'])\n"
    )
    ran = subprocess.run(
        [sys.executable, script, root], capture_output=True, env=os.environ | {"NEXUS_WIKI_MODEL": "none"}
    )
    assert (ran.stdout.split(), ran.stderr) == ([b"started", b"70"], b"")


def test_a_first_index_cut_off_between_its_commits_starts_again(many, root, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    with Wiki(root, embedder=WordEmbedder()) as running, Wiki(root, embedder=WordEmbedder()) as stopped:
        running.index()
        whole = contents(root)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr("wiki_engine.index.reconcile.WORDS_BATCH", 5)
            patch.setattr("wiki_engine.index.reconcile.progress", stop)
            stopped.index(rebuild=True)
        assert 0 < len(query(root, "select path from pages")) < 70
        running.index()
    assert contents(root) == whole


def test_adopting_and_indexing_a_vault_changes_no_file(tmp_path):
    vault = shutil.copytree(REPOSITORY / "example-wiki", tmp_path / "vault", ignore=shutil.ignore_patterns(".*"))
    before = tree(vault)
    times = [(vault / path).stat().st_mtime_ns for path in before]
    with Wiki.init(vault, here=True) as wiki:
        assert wiki.index()["added"] == len(before) and wiki.recall("billing database")["hits"]
        assert wiki.index()["changed"] == 0
    assert tree(vault) == before and [(vault / path).stat().st_mtime_ns for path in before] == times


def test_only_changed_passages_are_embedded(root, put):
    text = "## One\nalpha\n## Two\nbeta\n## Three\ngamma\n"
    file = put("a.md", text)
    with Wiki(root, embedder=(embedder := WordEmbedder())) as wiki:
        wiki.index()
        for word in ("delta", "omega"):
            embedder.seen.clear()
            put("a.md", text.replace("beta", f"{word}\nmore"))
            assert wiki.index()["embedded"] == 1 and len(embedder.seen) == 1 and word in embedder.seen[0]
        (file.parent / "moved").mkdir()
        file.rename(file.parent / "moved/a.md")
        assert wiki.index()["embedded"] == 0
        assert query(root, "select id from vectors") == query(root, "select id from passages order by id")
        assert paths(wiki.recall("omega more", method="vector")).count("moved/a.md") == 1


def test_indexing_one_page_keeps_the_others(wiki, put, root):
    for name in "abc":
        put(f"n/{name}.md", name)
    wiki.write("n/a", "more", mode="append")
    assert query(root, "select count(*) from pages where path like 'n/%'") == [(3,)]


def test_an_edit_that_keeps_size_and_time_is_seen(wiki, put):
    status = put("a.md", "alpha").stat()
    wiki.index()
    os.utime(put("a.md", "omega"), ns=(status.st_atime_ns, status.st_mtime_ns))
    assert wiki.recall("omega")["hits"][0]["text"] == "omega"


@pytest.mark.parametrize("damage", ["garbage", "truncated", "middle", "empty", "version"])
def test_a_damaged_index_rebuilds_and_says_so(wiki, root, damage):
    wiki.write("a", "zeppelin")
    wiki.index()
    wiki.close()
    data = (file := root / ".nexus/index.db").read_bytes()
    version = query(root, "select value from meta where key = 'version'")[0][0].encode()
    file.write_bytes(
        {
            "garbage": b"junk" * 999,
            "truncated": data[: len(data) // 2],
            "middle": data[:16384].ljust(len(data), b"\xff"),
            "empty": b"",
            "version": data.replace(version, b"0" * len(version)),
        }[damage]
    )
    with Wiki(root) as again:
        reply = again.recall("zeppelin")
    assert paths(reply)[0] == "a.md" and "rebuilt" in str(reply["notices"])


@pytest.mark.parametrize("names", ["abc", "aaa"])
def test_a_changed_model_or_width_embeds_again(root, put, names):
    put("a.md", "red car")
    for at, (name, width) in enumerate(zip(names, (256, 384, 256), strict=True)):
        with Wiki(root, embedder=WordEmbedder(name, width)) as wiki:
            assert paths(wiki.recall("car", method="keyword")) == ["a.md"]
            reply = wiki.recall("automobile", method="vector")
            assert paths(reply)[:1] == ["a.md"] and ("embedded again" in str(reply.get("notices"))) == (at > 0)
        assert query(root, "select distinct length(vector) from vectors") == [(width,)]


def test_vector_search_works_and_status_names_the_driver(wiki, put):
    put("a.md", "The physician prescribed antibiotics.")
    assert paths(wiki.recall("doctor medicine", method="vector"))[0] == "a.md"
    assert wiki.status()["vector_search"] == "sqlite-vec" and "sqlite3" in wiki.status()["driver"]


def test_with_no_model_keywords_work_with_one_notice(root, put):
    put("a.md", "Backups run nightly")
    configure(root, 'model = "none"')
    with Wiki(root) as wiki:
        first, second = (wiki.recall("when do our backups usually run") for _ in range(2))
        assert paths(first) == ["a.md"] and len(first["notices"]) == 1 and "notices" not in second
        with pytest.raises(InvalidError, match="not available"):
            wiki.recall("backups", method="vector")


def test_with_no_network_keywords_work_with_one_notice(root, put, tmp_path):
    put("a.md", "Backups run nightly")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # bound but not listening, so it refuses
        env = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "no_proxy": "127.0.0.1"}
        env |= {name: str(tmp_path / "empty") for name in ("NEXUS_WIKI_CACHE", "HF_HOME", "HF_HUB_CACHE")}
        done = run(root, "recall", "backups", env=env)
    assert done.returncode == 0 and "a.md" in done.stdout
    assert done.stderr.count("keywords only") == 1 and len(done.stderr.splitlines()) <= 2


def test_odd_files_stop_nothing(wiki, put, folder):
    for name in (".obsidian/x.md", "n/.x.md", "n/x.txt", "n/dir.md/in.md", "n/line\nbreak.md", "n/UP.MD"):
        put(name, "zeppelin")
    put("n/binary.md", bytes(range(256)))
    put("n/huge.md", b"x" * 5_000_001)
    (folder / "n/loop").symlink_to(folder)
    assert wiki.index()["problems"] == 2
    assert set(paths(wiki.recall("zeppelin", method="keyword"))) == {"n/dir.md/in.md", "n/line\nbreak.md", "n/UP.MD"}


def test_catching_up_with_an_unchanged_disk_reads_no_page_and_takes_no_lock(wiki, put, root, monkeypatch):
    put("a.md", "alpha")
    eventually(lambda: wiki.index() and not query(root, "select 1 from files where signature = -1"))
    monkeypatch.setattr("wiki_engine.index.workers.derive_all", None)
    monkeypatch.setattr("wiki_engine.index.database.Database.lock", None)
    with Wiki(root) as again:
        assert "a.md" in paths(again.list(), "pages")


def test_no_name_stops_an_operation(wiki, put, folder):
    names = ["部" * 80 + ".md", " leading.md", "back\\slash.md", "trailing /a.md"]
    for name in names:
        put(name, "zeppelin [[nowhere]]")
    put("huge.md", b"x" * 5_000_001)
    with open(os.fsencode(folder) + b"/latin-\xe9.md", "w") as file:
        file.write("zeppelin")
    for operation in (wiki.lint, wiki.review, wiki.maintain, wiki.graph, wiki.discover):
        operation()
    assert sorted(paths(wiki.search("zeppelin"), "matches")) == sorted(names)
    assert all("zeppelin" in wiki.read(name)["content"] and wiki.history(name)["versions"] for name in names)
    assert wiki.status()["left_out"][0]["paths"] == ["latin-\ufffd.md"]
