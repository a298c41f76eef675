"""Every operation gives a page the same state, and only the index speaks SQL."""

import ast
import re
from pathlib import Path

import pytest

import wiki_engine

OLD, NEW = "notes/wood kiln.md", "notes/gas kiln.md"


@pytest.mark.parametrize("status", ["", "status: deprecated\n"])
def test_every_operation_knows_that_a_page_is_superseded(wiki, status):
    wiki.write(OLD, f"---\ntitle: Wood kiln\n{status}---\nIt is fired on Fridays, beside [[shed]].\n")
    wiki.write(NEW, '---\nsupersedes: "[[wood kiln]]"\n---\nIt is fired on Mondays.\n')
    wiki.write("shed", "The shed stands beside the Wood kiln, which is fired on Fridays. See also Wood kiln.\n")

    def old(rows):
        return next(row for row in rows if row["path"] == OLD)

    told = [
        wiki.read(OLD),
        old(wiki.list()["pages"]),
        old(wiki.search("Fridays")["matches"]),
        old(wiki.recall("fired on Fridays", include_inactive=True)["hits"]),
    ]
    assert {(reply["state"], reply["superseded_by"]) for reply in told} == {("superseded", NEW)}
    assert wiki.provenance(OLD)["state"] == old(wiki.lineage(NEW)["chain"])["state"] == "superseded"
    assert old(wiki.graph(format="nodes")["nodes"])["status"] == "superseded"
    edge = old(wiki.links("shed")["incoming"])
    assert (edge["status"], edge["state"]) == ("superseded", "deprecated")

    assert not [edge for edge in wiki.discover()["edges"] if OLD in (edge["path"], edge["to"])]
    fact = wiki.remember("We decided to sweep the Wood kiln and the shed weekly.", enrichment="links")["path"]
    assert [edge["path"] for edge in wiki.links(fact)["outgoing"]] == ["shed.md"]


def test_above_the_index_only_named_queries_are_used():
    package = Path(wiki_engine.__file__).parent
    raw = re.compile(r"(?:^|\.)_?db\.(?:get|put|rows|column|each|connection)$")
    statement = re.compile(r"select [^.]+ from \w+ (?:where|order|join)|insert (?:or \w+ )?into|delete from \w+ where")
    found = []
    for file in package.rglob("*.py"):
        if file.relative_to(package).parts[0] in ("index", "hosts"):  # a host may keep its logs in a database
            continue
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            match node:
                case ast.Attribute(attr="sql"):
                    found.append((file.name, node.lineno))
                case ast.Attribute() if raw.search(ast.unparse(node)):
                    found.append((file.name, node.lineno))
                case ast.Call(func=called, args=[_, *_]) if ast.unparse(called).endswith("PageFilter"):
                    found.append((file.name, node.lineno))
                case ast.Constant(value=str(text)) if statement.match(text):
                    found.append((file.name, node.lineno))
    assert found == []
