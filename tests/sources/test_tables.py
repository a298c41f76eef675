import pytest

from wiki_engine.sources.ingest.convert import to_markdown

from .test_pdf import pdf

TABLE = "| Item | Price |\n| --- | --- |\n| Crème | 1,50 |\n| a\\|b | 2,00 |"
ROWS = "Item;Price\r\nCrème;1,50\r\na|b;2,00\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("opening", "title"), [("", ""), ("sep=;\r\n", ""), ("Prices\r\n\r\n", "Prices\n\n"), ("Prices;\r\n", "Prices\n\n")]
)
def test_a_csv_file_as_spreadsheets_save_it(encoding, opening, title):
    assert to_markdown((opening + ROWS).encode(encoding), ".csv")[1] == title + TABLE


@pytest.mark.parametrize("turned", [False, True])
def test_a_wide_table_of_numbers_keeps_its_rows_and_cells(turned):
    rows = [["Port", *"ABCDEFGHIJ"], *([f"Quay {row}", *(str(row * at % 13) for at in range(10))] for row in range(9))]
    rows[3][4] = ""
    places = [40, *range(120, 720, 60)]
    cells = [(x, 700 - 12 * y, text) for y, row in enumerate(rows) for x, text in zip(places, row, strict=True) if text]
    lines = to_markdown(pdf(cells, turned=turned), ".pdf")[1].splitlines()
    assert [lines[2], *lines[4:]] == [f"| {' | '.join(row)} |" for row in rows]


def test_digits_that_are_spaced_into_their_cells_stay_apart():
    spaced = [(40, 688 - 12 * row, f") Tj 54 Tc ({digits}) Tj 0 Tc (") for row, digits in enumerate(["30", "41"])]
    text = to_markdown(pdf([(40, 700, "In"), (99, 700, "Out"), *spaced]), ".pdf")[1]
    assert text.endswith("| In | Out |\n| --- | --- |\n| 3 | 0 |\n| 4 | 1 |")


@pytest.mark.parametrize("form", ["## {0} news\n\nThe {1}.\n\n", "The {1}.\n\n", "- The {1}.\n"])
def test_each_item_of_a_digest_is_told_its_page(wiki, put, tmp_path, form):
    items = {
        "Kiln": "reaches cone ten with a new burner", "Sourdough": "rises faster with rye flour in the starter",
        "Ferry": "sails an hour earlier in winter", "Telescope": "got a mirror with a silver coating",
        "Beehive": "swarmed and lost its queen", "Cello": "has new gut strings and a bow",
        "Greenhouse": "grows tomatoes under lamps", "Bicycle": "needs a chain and brake pads",
    }  # fmt: skip
    for name, news in items.items():
        put(f"things/{name}.md", f"# {name}\n\nOur {name.lower()}, which {' '.join(news.split()[:3])}.")
    digest = "".join(form.format(name, f"{name.lower()} {news}") for name, news in items.items())
    (file := tmp_path / "digest.md").write_text(f"# Weekly digest\n\n{digest}")
    assert {page["title"] for page in wiki.ingest(str(file))["pages"][0]["related"]} == set(items)


@pytest.mark.parametrize("opening", ["Stock,March\nBy,Ada\n\n", "Stock,March,\n", "# made on Monday, by hand\n"])
def test_lines_of_several_cells_above_the_header_are_no_header(opening):
    text = to_markdown(f"{opening}Item,Site,Count\nkiln,Oslo,3\npump,Rome,\nvat,Bonn,1\n".encode(), ".csv")[1]
    assert "\n\n| Item | Site | Count |\n| --- |" in text and text.count("|\n") == 4 and not text.startswith("#")


def test_cells_that_wrap_stay_in_their_row_and_each_page_keeps_its_header():
    def page(part):
        header = [(40, 700, "Part"), (120, 700, "Use"), (300, 700, "Count"), (360, 700, "Note")]
        wrapped = [(40, 680, part), (120, 680, "holds the lid"), (120, 668, "in place"), (300, 680, "3")]
        return [*header, *wrapped, (40, 650, "Pin"), (300, 650, "0"), (360, 650, "sold"), (360, 638, "out")]

    text = to_markdown(pdf(*map(page, ("Bolt", "Clip", "Hasp", "Nut"))), ".pdf")[1]
    assert text.count("| Part | Use | Count | Note |") == 4
    assert text.endswith("| Nut | holds the lid in place | 3 |  |\n| Pin |  | 0 | sold out |")


def test_columns_that_are_hardly_further_apart_than_words_stay_apart():
    rows = [["Old quay", "10", "20"], ["Old quay", "31", "41"], ["Old quay", "52", "62"]]
    cells = [(x, 700 - 12 * y, text) for y, row in enumerate(rows) for x, text in zip((40, 84, 99), row, strict=True)]
    assert to_markdown(pdf(cells), ".pdf")[1].endswith("| Old quay | 31 | 41 |\n| Old quay | 52 | 62 |")
