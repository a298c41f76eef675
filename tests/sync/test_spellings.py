import pytest

from .machines import QUIET, files, on_remote, save, sync


@pytest.mark.parametrize("names", [("notes/Kiln.md", "notes/kiln.md"), ("caf\u00e9.md", "cafe\u0301.md")])
def test_two_machines_that_spell_a_new_page_differently_end_with_one(pair, remote, names):
    for wiki, name, text in zip(pair, names, ("Fire on Monday.\n", "Glaze on Friday.\n"), strict=True):
        save(wiki, name, text)
    sync(*pair, pair[0])
    assert files(pair[0]) == files(pair[1]) and len(on_remote(remote) & set(names)) == 1
    assert all(day in str(files(pair[1])) for day in ("Monday", "Friday"))
    assert all(reply.items() >= (QUIET | {"conflicts": reply["conflicts"]}).items() for reply in sync(*pair))
