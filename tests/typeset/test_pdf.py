import builtins
import io
import re
from dataclasses import replace

import pytest
from PIL import Image
from pypdf import PdfReader

from cmreport.model.errors import SetupError
from cmreport.render.figures import draw
from cmreport.render.formats import render
from cmreport.render.html import print_page
from cmreport.render.pdf import write_pdf
from cmreport.report.document import Document, Figure, Paragraph, Section
from tests.typeset.awkward import GRAPH, LABELS, awkward

SHORT = Document("Title", (Section("a", "A", (Paragraph("Text"),)),))


def pdf_of(document):
    return render(document, ".pdf", "a")["a.pdf"]


@pytest.fixture(scope="module")
def pdf():
    return PdfReader(io.BytesIO(pdf_of(awkward(prefix="S"))))


@pytest.fixture(scope="module")
def text(pdf):
    return re.sub(r"\s", "", "".join(page.extract_text() for page in pdf.pages))


def test_labels_and_formulas_are_searchable(text):
    for wanted in (*(label for label in LABELS if label != "年龄"), "X⫫Y|Z", "M₁₄=1", "r2c29"):
        assert wanted.replace(" ", "") in text


def test_the_first_page_has_the_title_authors_and_summary(pdf):
    first = pdf.pages[0].extract_text()
    for wanted in ("trial of a_b", "The study team", "Summary", "Version 1.10", f"Page 1 of {len(pdf.pages)}"):
        assert wanted in first


def test_numbers_take_the_prefix_and_references_give_pages(pdf, text):
    page = next(n for n, page in enumerate(pdf.pages, 1) if "Labels." in page.extract_text())
    assert f"SeeFigureS1,TableS1,p.{page}and(S1)." in text


def test_bookmarks_follow_the_sections(pdf):
    titles = [[e.title for e in entry] if isinstance(entry, list) else entry.title for entry in pdf.outline]
    assert titles == ["Summary", "S1 Texts and Y₀", "S2 Formulas", ["S2.1 Displayed"], "S3 Tables"]


def test_wide_tables_turn_the_page(pdf):
    for page in pdf.pages:
        assert (page.mediabox.width > page.mediabox.height) == ("Electro" in page.extract_text())


def test_no_text_leaves_the_page_or_its_cell(pdf):
    import weasyprint
    from weasyprint.text.fonts import FontConfiguration

    from cmreport.render.fonts import print_font_css

    fonts = FontConfiguration()
    faces = weasyprint.CSS(string=print_font_css(), font_config=fonts)

    def check(box, edge):
        if type(box).__name__ in ("PageBox", "TableCellBox"):
            edge = box.padding_box_x() + box.padding_width()
        if getattr(box, "text", "").strip():
            assert box.position_x + box.width <= edge + 0.5, box.text
        for child in getattr(box, "children", ()):
            check(child, edge)

    for page in weasyprint.HTML(string=print_page(awkward())).render(fonts, stylesheets=[faces]).pages:
        check(page._page_box, 0)


def test_the_same_document_gives_the_same_bytes():
    assert pdf_of(SHORT) == pdf_of(SHORT)


@pytest.mark.parametrize(("paper", "size"), [("A4", (595, 842)), ("Letter", (612, 792))])
def test_paper(paper, size):
    box = PdfReader(io.BytesIO(pdf_of(replace(SHORT, options=replace(SHORT.options, paper=paper))))).pages[0].mediabox
    assert (round(box.width), round(box.height)) == size


def test_no_other_file_is_read(pdf, tmp_path):
    Image.new("RGB", (9, 9)).save(path := tmp_path / "private.png")
    made = PdfReader(io.BytesIO(write_pdf(f'<link rel=attachment href="{path.as_uri()}"><img src="{path.as_uri()}">')))
    assert not made.attachments
    assert len(made.pages[0].images) == 0


def test_without_pango_html_works_and_pdf_says_what_to_install(monkeypatch):
    real = builtins.__import__

    def without_pango(name, *arguments, **options):
        if name == "weasyprint":
            raise OSError("cannot load library")
        return real(name, *arguments, **options)

    monkeypatch.setattr(builtins, "__import__", without_pango)
    assert b"Text" in render(SHORT, ".html", "a")["a.html"]
    with pytest.raises(SetupError, match="apt install libpango"):
        render(SHORT, ".pdf", "a")


def test_a_wide_figure_has_a_landscape_page_with_its_caption(monkeypatch):
    drawing = replace(draw.draw(GRAPH, 470), width=900, height=200, landscape=True)
    monkeypatch.setattr(draw, "draw", lambda picture, width: drawing)
    blocks = (Paragraph("Before"), Figure("wide", GRAPH, "Its caption.", "A chain."), Paragraph("After"))
    pages = PdfReader(io.BytesIO(pdf_of(Document("Title", (Section("a", "A", blocks),))))).pages
    assert [page.mediabox.width > page.mediabox.height for page in pages] == [False, True, False]
    assert "Smoking" in pages[1].extract_text()
    assert "Its caption." in pages[1].extract_text()
