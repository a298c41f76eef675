"""Facts tied to the project's code."""

import subprocess

import pytest

from wiki_engine.base.errors import InvalidError
from wiki_engine.code.citations import definition

from ..helpers import paths

TAX = '''import decimal

RETRIES = 3


def vat_rate(country):
    """The rate in percent."""
    if country in REDUCED:
        return decimal.Decimal(REDUCED[country])
    return lookup_table(country).standard


def label(invoice):
    return f"{invoice.year}-{invoice.number}"
'''


@pytest.fixture
def project(wiki, root):
    (root / "src").mkdir()
    (root / "src/tax.py").write_text(TAX)
    (root / "README.md").write_text("A shop.\n")
    return root


def git(root, *arguments):
    identity = ["-c", "user.name=Ana", "-c", "user.email=ana@example.org"]
    subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)


def rewrite(root, old, new):
    (root / "src/tax.py").write_text(TAX.replace(old, new))


def hit(wiki, made):
    return next(
        found for found in wiki.recall(made["path"][:-3].split("/")[1])["hits"] if found["path"] == made["path"]
    )


@pytest.mark.parametrize(
    ("text", "details", "files"),
    [
        ("Rates are rounded late", {"files": ["src/tax.py"]}, ["src/tax.py"]),
        ("Rates are rounded late", {"files": "./src\\tax.py:6-9"}, ["src/tax.py"]),
        ("Rates are rounded late", {"source": "src/tax.py:7"}, ["src/tax.py"]),
        ("Rates are rounded late in src/tax.py.", {}, ["src/tax.py"]),
        ("Rates are rounded late (see `tax.py`)", {}, ["src/tax.py"]),
        ("Call vat_rate() with a country's code", {}, ["src/tax.py"]),
        ("Code goes under src/", {}, ["src"]),
        ("Rates and/or labels come from https://example.org/src/tax.py, e.g. via Node.js", {}, None),
        ("The `label` is printed by old_printer in lib/print.py", {}, None),
    ],
)
def test_what_a_fact_is_tied_to(wiki, project, text, details, files):
    assert wiki.remember(text, **details).get("files") == files


@pytest.mark.parametrize(
    ("old", "new", "stale"),
    [
        ("invoice.year", "invoice.month", None),
        ("import decimal\n", "import decimal\nimport math\n\n\ndef helper():\n    return math.pi\n", None),
        ("Decimal(REDUCED[country])", "Decimal(\n            REDUCED[country]\n        )", None),
        ("vat_rate", "tax_rate", "vat_rate is gone from src/tax.py"),
        (definition(TAX, "vat_rate"), "vat_rate(order):\n    return service.ask(order)\n", "has changed much"),
    ],
    ids=["another function", "lines above", "reformatted", "renamed", "rewritten"],
)
def test_only_a_change_to_the_cited_code_counts(wiki, project, old, new, stale):
    made = wiki.remember("`vat_rate` in src/tax.py gives a percentage")
    rewrite(project, old, new)
    assert stale in hit(wiki, made)["stale_code"] if stale else "stale_code" not in hit(wiki, made)


def test_a_method_is_tied_to_its_own_lines(wiki, project):
    (project / "src/cart.py").write_text("class Cart:\n    def add(self, line):\n        self.lines.append(line)\n")
    made = wiki.remember("`Cart.add` in cart.py never merges lines")
    (project / "src/cart.py").write_text("class Cart:\n    def put(self, line):\n        self.lines.append(line)\n")
    assert hit(wiki, made)["stale_code"] == "add is gone from src/cart.py"


def test_a_constant_with_a_new_value_has_changed(wiki, project):
    made = wiki.remember("`RETRIES` allows three tries")
    rewrite(project, "= 3", "= 5")
    assert hit(wiki, made)["stale_code"] == "RETRIES in src/tax.py has changed much"


def test_a_file_that_is_gone_is_told_everywhere_until_the_fact_is_confirmed(wiki, project):
    made = wiki.remember("Rates are rounded late", files=["src/tax.py"])
    assert wiki.drift()["score"] == 0
    (project / "src/tax.py").unlink()
    assert hit(wiki, made)["stale_code"] == "src/tax.py is gone"
    assert 'stale_code="src/tax.py is gone"' in wiki.context("when are rates rounded?")["context_xml"]
    assert [found["path"] for found in wiki.lint()["findings"] if found["check"] == "stale-code"] == [made["path"]]
    assert wiki.drift()["counts"] == {"stale-code": 1}
    assert paths(wiki.review(), "stale_code") == [made["path"]]
    wiki.confirm(made["path"])
    assert "stale_code" not in hit(wiki, made)


def test_confirm_ties_a_fact_to_the_code_as_it_is(wiki, project):
    made = wiki.remember("`RETRIES` is kept low")
    rewrite(project, "= 3", "= 2")
    wiki.confirm(made["path"])
    assert "stale_code" not in hit(wiki, made)
    rewrite(project, "= 3", "= 90")
    assert "stale_code" in hit(wiki, made)


def test_renames_in_git_are_followed(wiki, project):
    git(project, "init")
    git(project, "add", "src")
    git(project, "commit", "-m", "Start")
    made = wiki.remember("`vat_rate` gives a percentage")
    git(project, "mv", "src/tax.py", "src/vat é.py")
    assert hit(wiki, made)["files"] == ["src/vat é.py"]
    git(project, "commit", "-m", "Rename")
    git(project, "mv", "src", "lib")
    git(project, "commit", "-m", "Move")
    assert (hit(wiki, made)["files"], hit(wiki, made).get("stale_code")) == (["lib/vat é.py"], None)
    told = wiki.context(files=[str(project / "lib/vat é.py")])["context_xml"]
    assert "percentage" in told and 'now_in="lib/vat é.py"' in told


def test_a_name_that_moved_is_told_mildly(wiki, project):
    made = wiki.remember("`vat_rate` gives a percentage")
    (project / "src/rates.py").write_text(TAX)
    (project / "src/tax.py").write_text("from rates import vat_rate\n")
    assert hit(wiki, made)["stale_code"] == "vat_rate has moved from src/tax.py to src/rates.py"


def test_without_a_checkout_nothing_is_stale(wiki, put):
    put("facts/rates.md", "---\nfiles: src/tax.py\n---\nRates are rounded late\n")
    assert "stale_code" not in wiki.recall("rates")["hits"][0]
    wiki.confirm("facts/rates.md")
    assert wiki.recall("rates")["hits"][0]["files"] == ["src/tax.py"]


def test_nothing_outside_the_root_is_read(wiki, project, put, tmp_path):
    outside = tmp_path / "outside.py"
    outside.write_text("def hidden_name():\n    return 1\n")
    (project / "src/link.py").symlink_to(outside)
    for written in ("../outside.py", str(outside), "src/link.py"):
        with pytest.raises(InvalidError, match="not inside the project"):
            wiki.remember("Something is hidden", files=[written])
    assert "files" not in wiki.remember("hidden_name() is in ../outside.py and src/link.py")
    put("facts/typed.md", '---\nfiles: [../outside.py]\ncode: ["../outside.py#absent ffff"]\n---\nKilns are hot\n')
    assert "stale_code" not in wiki.recall("kilns")["hits"][0]


@pytest.mark.parametrize(
    ("code", "block"),
    [
        ("x = total(1)\nclass Cart:\n    def total(\n        self,\n    ):\n        return 1\n    x = 2", "return 1"),
        ("export async function total(cart) {\n  return sum(cart);\n}\nlet after;", "return sum(cart);"),
        ("func (c *Cart) total() int {\n\treturn c.sum\n}\nvar after int", "return c.sum"),
        ("total(a);\nstatic int total(Cart *cart)\n{\n    return cart->sum;\n}\nint after;", "return cart->sum;"),
        ("total(a);\n  public int total(Cart cart) {\n    return sum;\n  }\n  int after;", "return sum;"),
        ("name: shop\ntotal:\n  most: 3\nafter: 1", "most: 3"),
    ],
    ids=["python", "javascript", "go", "c", "java", "yaml"],
)
def test_a_definition_ends_with_its_block(code, block):
    assert definition(code, "total").startswith("total") and definition(code, "total").endswith(block)
