import json
import os
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from wiki_engine import Wiki
from wiki_engine.store.store import Store

from ..helpers import REPOSITORY, configure, paths, run, tree


def found(wiki, **options):
    findings = wiki.lint(**{"ignore": "orphan,stale-list,old"} | options)["findings"]
    return sorted((finding["check"], finding["path"], finding["line"]) for finding in findings)


def actions(reply):
    return sorted(action["action"] for action in reply["actions"] if action["action"] != "list")


def test_a_new_wiki_lints_clean(wiki):
    assert wiki.lint()["findings"] == []


def test_lint_names_each_fault_with_its_line(wiki, put):
    put("kiln.md", "# Kiln\n\n## Care\n\nHot. ^hot\n")
    put("links.md", "[[klin]] \n[[kiln#Cair]]\n[[setup]]\n")
    put("red/setup.md", "Twins.")
    put("blue/setup.md", "Twins.")
    put("yaml.md", "---\ntitle: Plan: phase two\n---\nText")
    put("date.md", "---\ntitle: 1984\ncreated: 2031-02-30\n---\nText")
    put("latin.md", "café".encode("latin-1"))
    put("empty.md", "# Empty\n")
    put("merge.md", "a\n<<<<<<< ours\nb\n=======\nc\n>>>>>>> theirs\n")
    put("secret.md", "Run\nexport API_TOKEN=" + "k3Jx9Qm2Zt" * 4)
    assert found(wiki) == [
        ("ambiguous-link", "links.md", 3), ("bad-frontmatter", "yaml.md", 2), ("bad-property", "date.md", 3),
        ("broken-anchor", "links.md", 2), ("broken-link", "links.md", 1), ("duplicate", "red/setup.md", 1),
        ("empty", "empty.md", 1), ("merge-marker", "merge.md", 2), ("secret", "secret.md", 2),
        ("unreadable", "latin.md", 1),
    ]  # fmt: skip
    messages = " ".join(finding["message"] for finding in wiki.lint()["findings"])
    assert "did you mean #care?" in messages
    assert "k3Jx9" not in messages


def test_lint_raises_no_false_alarm(wiki, put):
    put("kiln.md", "\ufeff---\ntitle: Kiln\n---\n## Care & use\n\nHot. ^hot\n")
    put("pot.png", b"\x89PNG")
    put("code.md", "```\nif [[ -d out ]]\n<<<<<<< a\n>>>>>>> b\n```\n`[[demo]]` %%[[draft]]%% [web](https://a.example)")
    put(
        "fine.md",
        "[[KILN#care & use]] [[kiln#^hot]] [a](kiln.md#Care%20&%20use) ![[pot.png|90]]\n\n| [[kiln\\|it]] |\n",
    )
    assert found(wiki) == []


def test_fix_mends_only_what_is_beyond_doubt(wiki, put, folder):
    put("tools/kiln.md", "---\naliases: [Oven]\n---\nHot")
    put("red/setup.md", "Red")
    put("blue/setup.md", "Blue")
    page = put("a.md", "[[old/kiln|it]] [[Oven]] [[kilm]]\n")
    wiki.lint(fix=True)
    assert page.read_text() == "[[tools/kiln|it]] [[tools/kiln|Oven]] [[kilm]]\n"
    assert all(f"[[{colour}/setup|" in (folder / "index.md").read_text() for colour in ("red", "blue"))
    assert wiki.lint(fix=True)["fixed"] == 0


def test_lint_exits_for_ci(wiki, put, root):
    put("drafts/a.md", "[[nowhere.png]]")
    failed = run(root, "lint")
    assert failed.returncode == 1
    assert "drafts/a.md:1: broken-link: [[nowhere.png]] leads nowhere" in failed.stdout
    assert run(root, "lint", "--ignore", "drafts").returncode == 0


@pytest.mark.parametrize("days", [0, 400])
def test_the_example_wiki_lints_clean(tmp_path, days):
    copy = shutil.copytree(
        REPOSITORY / "example-wiki", tmp_path / "copy", ignore=shutil.ignore_patterns("*.db*", "*.git")
    )
    with Wiki(copy, clock=lambda: datetime.now(UTC) + timedelta(days=days)) as example:
        assert example.lint()["findings"] == []


def test_only_a_page_that_can_age_is_old(wiki, put, clock):
    pages = {"note.md": "Note", "decisions/a.md": "We chose tin", "law.md": "---\nexpiry: static\n---\nLaw",
             "past.md": "---\nhistorical: true\n---\nPast"}  # fmt: skip
    for path, text in pages.items():
        os.utime(put(path, text), (clock.now.timestamp(),) * 2)
    clock.advance(days=400)
    assert found(wiki, ignore="orphan,stale-list") == [("old", "note.md", 1)]
    wiki.confirm("note.md")
    assert wiki.drift()["score"] == 0


def test_drift_is_a_share_with_reasons(wiki, root, clock):
    def add(numbers):
        lasting = [{"text": f"Rule{n} holds", "expiry": "static"} for n in numbers]
        wiki.remember(facts=lasting + [{"text": f"Door{n} sticks", "expiry": "volatile"} for n in numbers])
        clock.advance(days=8)
        return wiki.drift()["score"]

    assert add(range(1)) == add(range(1, 10)) == 3
    assert len(wiki.review()["expired"]) == 10
    configure(root, 'stale_patterns = ["rule0 *olds"]')
    with Wiki(root, clock=clock) as patterned:
        assert patterned.drift()["counts"] == {"stale": 10, "stale-pattern": 1}


def test_maintenance_is_one_commit_that_stays_undone(wiki, put, folder, clock):
    for name, text in (
        ("a", "The gate is locked"),
        ("b", "The gate is locked."),
        ("c", "We use tin"),
        ("d", "We do not use tin"),
    ):
        clock.advance(days=1)
        wiki.write(f"facts/{name}.md", f"---\nby: scribe\ncreated: {clock.now.date()}\nexpiry: static\n---\n{text}\n")
    wiki.write("facts/e.md", "---\nby: scribe\ninferred: true\ncreated: 2031-03-12\n---\nAna prefers oak\n")
    wiki.remember(
        facts=[f"The Harbour Office {does}" for does in ("has a red door", "sells maps", "was built of brick")]
    )
    own = [put(f"facts/mine-{n}.md", "The pier is long") for n in (1, 2)]
    wiki.lint(fix=True)
    before = tree(folder)
    planned = wiki.maintain(dry_run=True)
    assert actions(planned) == ["consolidate", "contradiction", "duplicate", "retype"]
    assert tree(folder) == before
    done = wiki.maintain()
    assert actions(done) == actions(planned)
    assert before.keys() < tree(folder).keys()
    assert {file.read_text() for file in own} == {"The pier is long"}
    assert paths(wiki.recall("tin"))[0] == "facts/d.md"
    assert wiki.maintain()["actions"] == []
    wiki.undo(done["version"])
    assert tree(folder) == before
    assert wiki.maintain()["actions"] == []


def test_the_long_unused_is_archived_and_still_found(wiki, clock):
    idle, pinned, _ = paths(
        wiki.remember(facts=["Oak burns slowly", "Tin melts early", "Never run on deck"]), "results"
    )
    wiki.pin(pinned)
    clock.advance(days=200)
    assert [action["path"] for action in wiki.maintain()["actions"] if action["action"] == "archive"] == [idle]
    assert paths(wiki.recall("oak"))[0] == idle


def test_a_repair_is_never_a_guess(wiki, put):
    put("b/title.png", b"\x89PNG")
    put("b/notes.md", "Notes of b")
    put("b/plan.md", "A plan")
    put("b/index.md", "All of b")
    text = "![](gone/title.png) [[old/guide]] [[a/notes]] [[x/plan]] [[y/plan]] [[gone/index]] [[Me]] [[z/other#X]]"
    page = put("guide.md", f"---\naliases: [Me]\n---\n{text}")
    put("a/other.md", "## Whole")
    assert wiki.lint(fix=True, check="broken-link")["fixed"] == 0
    assert page.read_text().endswith(text)


def test_links_to_files_that_are_left_out_are_whole(wiki, put, root):
    put(".gitignore", "private/\n")
    secret = put("private/diary.md", "Mine")
    (root / "main.py").write_text("")
    put("a.md", "[[diary]] [code](../../main.py) [folder](private/)")
    put("a.sync-conflict-20310301-101500-ABCDEFG.md", "Another a")
    assert found(wiki) == [("conflict-copy", "a.sync-conflict-20310301-101500-ABCDEFG.md", 1)]
    secret.unlink()
    assert ("broken-link", "a.md", 1) in found(wiki)


def test_one_odd_file_stops_nothing(wiki, put):
    put("tools/kiln.md", "Hot")
    for name in ("数" * 80 + ".md", " spaced.md", "back\\slash.md"):
        put(name, "---\ncreated: soon\n---\nThe kiln. [[nowhere]]")
    put("latin.md", "café [[old/kiln]]".encode("latin-1"))
    put("index.md", "x" * 5_000_001)
    put("map.canvas", "{")
    page = put("z.md", "[[old/kiln]]")
    linted = wiki.lint(fix=True)
    assert page.read_text() == "[[tools/kiln]]" and "latin.md was not fixed" in linted["notices"][0]
    assert linted["kinds"]["unreadable"] == 3
    assert wiki.review()["pending"] == [] and wiki.maintain()["actions"] == []


def test_a_page_wanted_from_many_places_is_one_finding(wiki, put):
    for name, link in (("a", "[[Glaze]]"), ("b", "[x](glaze.md)"), ("c/d", "[[glaze|it]] [[other]]")):
        put(f"{name}.md", f"{name} {link}")
    linted = wiki.lint(check="broken-link")
    assert linted["kinds"]["broken-link"] == linted["total"] == 2
    assert paths(linted["findings"][0], "places") == ["a.md", "b.md", "c/d.md"]
    assert paths(wiki.lint(check="broken-link", limit=1, offset=1), "findings") == ["c/d.md"]
    assert found(wiki, path="b") == [("broken-link", "b.md", 1)]
    assert found(wiki, path="c") == [("broken-link", "c/d.md", 1)] * 2


def test_fixes_can_be_previewed_and_kept_to_one_page(wiki, put, folder):
    put("tools/kiln.md", "Hot")
    one, other = put("a.md", "A [[old/kiln]]"), put("b.md", "B [[old/kiln]]")
    before = tree(folder)
    assert wiki.lint(fix=True, dry_run=True)["pages"] == ["a.md", "b.md", "index.md"] and tree(folder) == before
    wiki.lint("a", fix=True)
    assert (one.read_text(), other.read_text()) == ("A [[tools/kiln]]", "B [[old/kiln]]")


def test_a_path_gives_its_own_share_of_the_findings_and_reads_no_more(wiki, put, monkeypatch):
    put("red/setup.md", "Prime the pump. See [[nowhere]].")
    put("blue/install.md", "\r\nPrime the pump. See [[nowhere]].\r\n")
    put("blue/empty.md", "# Empty\n")
    read, get = [], Store.get_if_readable
    monkeypatch.setattr(Store, "get_if_readable", lambda store, path: read.append(path) or get(store, path))
    assert found(wiki, path="red") == [("broken-link", "red/setup.md", 1), ("duplicate", "red/setup.md", 1)]
    assert "red/setup.md" in read and "blue/empty.md" not in read
    assert ("empty", "blue/empty.md", 1) in found(wiki)


def test_a_rule_or_a_conflicts_copy_is_no_orphan(wiki, put):
    put("rules/tabs.md", "Always use tabs.")
    put("kiln.md", "Fire it slowly.")
    put("kiln (conflict 5f271c).md", '---\nconflict_of: "[[kiln]]"\n---\nFire it fast.')
    put("pump.md", "Prime it.")
    assert found(wiki, ignore=None, check="orphan") == [("orphan", "pump.md", 1)]


def test_the_command_ignores_a_list_with_commas(wiki, put, root):
    put("drafts/a.md", "See [[nowhere]].")
    put("empty.md", "# Empty\n")
    done = run(root, "lint", "--ignore", "drafts,empty", "--ignore", "orphan,stale-list", "--json")
    assert json.loads(done.stdout)["findings"] == [] and "notices" not in done.stdout
