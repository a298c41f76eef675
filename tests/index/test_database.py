import os
import shutil
from contextlib import closing

import pytest

from wiki_engine import NotFoundError, Wiki
from wiki_engine.index import database, location

from ..helpers import paths
from ..stubs import WordEmbedder


@pytest.mark.parametrize("is_garbage", [False, True])
def test_an_index_that_cannot_be_removed_is_overwritten(root, put, monkeypatch, is_garbage):
    def refuse(path, unlink=os.unlink, **options):
        if "index.db" in os.fspath(path):
            raise PermissionError(13, "The file is being used by another process")
        unlink(path, **options)

    secret, file = put("a.md", "zeppelin"), root / ".nexus/index.db"
    with Wiki(root, embedder=WordEmbedder()) as holder, Wiki(root, embedder=WordEmbedder()) as other:
        holder.index()
        if is_garbage:
            holder.close()
            file.write_bytes(b"junk" * 999)
        secret.write_text("kiln")
        monkeypatch.setattr(os, "unlink", refuse)
        other.index(rebuild=True)
        assert paths(holder.recall("kiln", method="keyword")) == ["a.md"]
        assert not any(b"zeppelin" in part.read_bytes() for part in file.parent.glob("index.db*"))


@pytest.mark.parametrize("is_watched", [False, True])
def test_a_renamed_project_is_not_made_again(root, folder, is_watched):
    with Wiki(root, embedder=WordEmbedder()) as wiki:
        wiki.index()
        if is_watched:
            wiki.watch()
        root.rename(root.with_name("renamed"))
        for call in (wiki.list, wiki.status, lambda: wiki.write("a", "text")):
            with pytest.raises(NotFoundError, match="no longer at"):
                call()
    assert not root.exists()


@pytest.mark.parametrize(
    ("place", "marker", "expected"),
    [
        ("Dropbox (Personal)/notes", "", "Dropbox (Personal)"),
        ("OneDrive - Acme/notes", "", "OneDrive - Acme"),
        ("sync/notes", "sync/.stfolder", "Syncthing"),
        ("my share/notes", "", "a network disk"),
        ("my share/local/notes", "", ""),
        ("code/dropbox-client", "", ""),
    ],
)
def test_shared_folders_are_recognised(tmp_path, monkeypatch, place, marker, expected):
    mounts = tmp_path / "mounts"
    mounts.write_text(f"nas:/x {tmp_path}/my\\040share nfs4 rw\n/dev/a {tmp_path}/my\\040share/local ext4 rw\n")
    monkeypatch.setattr(location, "_MOUNTS", mounts)
    (tmp_path / marker).mkdir(parents=True, exist_ok=True)
    assert location.shared_by(tmp_path / place) == expected


def test_in_a_synced_folder_the_index_moves_to_the_cache(root, put, home, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / ".cache"))
    put("a.md", "zeppelin")
    with Wiki(root, embedder=WordEmbedder()) as wiki:
        wiki.index()
    synced = shutil.move(root, root.with_name("Dropbox"))
    with Wiki(synced, embedder=WordEmbedder()) as wiki:
        assert paths(wiki.recall("zeppelin", method="keyword")) == ["a.md"]
    assert not list(synced.glob(".nexus/index.db*")) and list(home.rglob("index.db"))


def test_without_sqlite_vec_recall_works_and_status_says_why(root, put, monkeypatch):
    monkeypatch.setattr(database, "find_spec", lambda name: None)
    put("a.md", "zeppelin")
    with closing(Wiki(root, embedder=WordEmbedder())) as wiki:
        reply = wiki.recall("zeppelin")
        assert paths(reply)[0] == "a.md" and "sqlite-vec is not installed" in reply["notices"][0]
        assert "not installed" in wiki.status()["vector_search"]
