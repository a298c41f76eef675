import pytest

from wiki_engine.base.errors import InvalidError
from wiki_engine.sources.ingest.convert import to_markdown

pytest.importorskip("pypdfium2")


def pdf(*pages, turned=False, drawing=""):
    """A real PDF. Each page is a list of what to draw: x, y and text, and perhaps a size and a font."""

    def drawn(x, y, text, size=10, font="Helvetica"):
        return f"BT /{font} {size} Tf {x} {y} Td ({text}) Tj ET"

    fonts = " ".join(f"/{name} <</Type/Font/Subtype/Type1/BaseFont/{name}>>" for name in ("Helvetica", "Courier"))
    kids = " ".join(f"{3 + 2 * at} 0 R" for at in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for page in pages:
        stream = "\n".join(drawn(*item) for item in page)
        stream += drawing
        stream = f"0 1 -1 0 792 0 cm\n{stream}" if turned else stream
        contents = f"/Contents {len(objects) + 2} 0 R/Resources<</Font<<{fonts}>>>>"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 792 792]{contents}>>",
            f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode()


def column(x, name):
    return [(x, 700 - 12 * row, f"the {name} column has a line {row} and") for row in range(6)]


@pytest.mark.parametrize(("alternates", "turned"), [(False, False), (True, False), (False, True)])
def test_columns_are_read_one_after_the_other(alternates, turned):
    left, right = column(60, "left"), column(320, "right")
    lines = [line for row in zip(left, right, strict=True) for line in row] if alternates else left + right
    title, text = to_markdown(pdf([(200, 740, "A paper on two columns", 20), *lines], turned=turned), ".pdf")
    assert title == "A paper on two columns"
    assert text == f"## Page 1\n\n### {title}\n\n" + " ".join(line[2] for line in left + right)


def test_pages_are_numbered_and_their_margins_dropped():
    def page(number):
        return [
            (60, 760, "Kiln handbook"),
            (60, 700, f"Firing {number} needs a slow and patient reduc-"),
            (60, 688, "tion of the air, see <b> and [[x]]."),
            (60, 660, "if hot:", 10, "Courier"),
            (84, 648, "wait", 10, "Courier"),
            (300, 30, number),
        ]

    _, text = to_markdown(pdf(page(1), [], page(3), page(4)), ".pdf")
    assert text.endswith(
        "## Page 4\n\nFiring 4 needs a slow and patient reduction of the air, see \\<b> and [\\[x]].\n\n"
        "```\nif hot:\n    wait\n```"
    )
    assert "handbook" not in text and "Page 2" not in text


@pytest.mark.parametrize(("data", "message"), [(pdf([], []), "scan"), (b"%PDF-1.4 and no more", "damaged")])
def test_a_pdf_without_text_says_why(data, message):
    with pytest.raises(InvalidError, match=message):
        to_markdown(data, ".pdf")


def cells(text):
    return [[cell.strip() for cell in line[1:-1].split("|")] for line in text.splitlines() if line.startswith("|")]


@pytest.mark.parametrize(("width", "is_ruled"), [(40, False), (13, True)])
def test_a_table_of_numbers_keeps_its_cells(width, is_ruled):
    rows = [["Q1", "Q2", "Q3", "Q4"], ["13", "10", "", "12"], ["45", "30", "17", "11"], ["10", "", "10", "23"]]
    places = [(60 + width * x, 700 - 14 * y, cell) for y, row in enumerate(rows) for x, cell in enumerate(row)]
    boxes = "".join(f"\n{x - 0.5} {y - 3} {width} 14 re S" for x, y, _ in places if is_ruled)
    page = [(60, 740, "Kilns sold."), *(place for place in places if place[2]), (60, 600, "That is all.")]
    _, text = to_markdown(pdf(page, drawing=boxes), ".pdf")
    assert cells(text)[:1] + cells(text)[2:] == rows
    assert "Kilns sold.\n\n|" in text and text.endswith("|\n\nThat is all.")
