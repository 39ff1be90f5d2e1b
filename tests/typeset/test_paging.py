"""Floating figures and continued tables, read back from the PDF."""

import io
import random
import re
from dataclasses import replace

import pytest
from pypdf import PdfReader

from cmreport.render import paging
from cmreport.render.formats import render
from cmreport.report.document import Document, Figure, Paragraph, Reference, Row, Section, Table
from cmreport.report.pictures import FlowBox, FlowPicture
from tests.typeset.awkward import wide_table


def lines(name, count):
    return tuple(Paragraph(f"{name}{number}.") for number in range(count))


def figure(name, boxes=8):
    box = FlowBox("Last")
    for _ in range(boxes - 1):
        box = FlowBox("Step", following=(box,))
    return Figure(name, FlowPicture(box), f"Caption-{name}.", "Steps.")


def table(rows):
    return Table("long", "Rows.", ("Head",), tuple(Row((f"row{number}.",)) for number in range(rows)))


def pages_of(*blocks):
    pdf = render(Document("Title", (Section("a", "Start", blocks),)), ".pdf", "a")["a.pdf"]
    return [page.extract_text() for page in PdfReader(io.BytesIO(pdf)).pages]


def test_text_fills_the_page_that_a_figure_does_not_fit():
    first, second, *_ = pages_of(*lines("before", 20), figure("one"), *lines("after", 30))
    assert "after5." in first
    assert second.index("Caption-one.") < second.index("after")


@pytest.mark.parametrize("following", [(), lines("after", 2), (wide_table("wide", 9),)])
def test_a_figure_keeps_its_place_if_no_upright_page_follows(following):
    first, second, *_ = pages_of(*lines("before", 20), figure("one"), *following)
    assert "after" not in first
    assert "Caption-one." in second
    assert "Electro" not in second


def test_a_very_tall_figure_has_its_page_to_itself():
    tall = replace(figure("one", 15), caption="Caption-one. " + "Word " * 60)
    pages = pages_of(*lines("before", 20), tall, table(30))
    assert ["row" in page for page in pages] == [True, False, True]
    assert "Caption-one." in pages[1]


def test_a_heading_stays_with_the_figure_under_it():
    second = pages_of(*lines("before", 20), Section("b", "Heading", (figure("one"), *lines("after", 30))))[1]
    assert second.index("Heading") < second.index("Caption-one.")


def test_each_later_page_of_a_table_says_that_it_is_continued():
    pages = pages_of(table(100))
    assert [len(re.findall(r"Table\s1,\s+continued\s+Head", page)) for page in pages] == [0, 1, 1]
    assert "continued" not in pages[0]


@pytest.mark.parametrize("seed", range(6))
def test_nothing_is_lost_repeated_or_out_of_order_and_page_references_hold(seed):
    choose, blocks = random.Random(seed), []
    for k in range(6):
        pointer = Paragraph(("See ", Reference(f"f{k}", page=True), "."))
        blocks += [pointer, figure(f"f{k}", choose.randint(2, 14)), *lines(f"text{k}-", choose.choice([0, 3, 25]))]
        blocks += [table(60)] * (k == 2)
    pages = pages_of(*blocks)
    text = "\n".join(pages)
    assert re.findall(r"Caption-f(\d)", text) == list("012345")
    assert re.findall(r"row(\d+)", text) == list(map(str, range(60)))
    written = [block.text for block in blocks if isinstance(block, Paragraph) and isinstance(block.text, str)]
    assert re.findall(r"text\d-\d+\.", text) == written
    places = [str(number) for number, page in enumerate(pages, 1) for _ in re.findall("Caption-", page)]
    assert re.findall(r"p\.\s(\d+)", text) == places


def test_an_unknown_weasyprint_lays_out_in_its_own_way(monkeypatch):
    monkeypatch.setattr(paging, "KNOWN_VERSIONS", ())
    pages = pages_of(*lines("before", 20), figure("one"), *lines("after", 9), table(60))
    assert "after" not in pages[0]
    assert "Caption-one." in pages[1]
    assert "continued" not in "".join(pages)
