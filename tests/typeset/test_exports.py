import io
import json
import random
import re
import shutil
import subprocess
import sys
import zipfile
from xml.etree import ElementTree

import pytest

from cmreport.model.errors import SetupError
from cmreport.render.formats import render
from cmreport.report.document import Document, Items, Math, Paragraph, Row, Section, Span, Table
from tests.typeset.awkward import LABELS, awkward

pypandoc = pytest.importorskip("pypandoc")


def pandoc_tree(markdown):
    command = [pypandoc.get_pandoc_path(), "--from=markdown", "--to=json"]
    return json.loads(subprocess.run(command, input=markdown, capture_output=True, check=True).stdout)


def nodes(tree):
    if isinstance(tree, dict) and "t" in tree:
        yield tree
    for child in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from nodes(child)


def text_of(tree):
    return "".join(node["c"] if node["t"] == "Str" else " " * (node["t"] == "Space") for node in nodes(tree))


def saved(files, folder):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)


def test_markdown_has_its_figures_and_nothing_that_runs():
    files = render(awkward(), ".md", "my report")
    found = list(nodes(pandoc_tree(files["my report.md"])))
    assert not {node["t"] for node in found} & {"RawInline", "RawBlock", "CodeBlock", "Cite", "Note"}
    assert [node["c"][2][0] for node in found if node["t"] == "Image"] == ["my-report-figures/design.png"]
    assert files["my-report-figures/design.png"].startswith(b"\x89PNG")
    assert b"{{<" not in files["my report.md"]


def test_pandoc_reads_any_text_back_from_markdown_as_it_was():
    parts = [*"\\`*_{}[]()<>#+-.!|$~^@&\"':=%;a1i ", "Table", "---", "...", "1.", "(a)", "A. ", ":::", "http://a.b"]
    chance = random.Random(3)
    texts = [*LABELS, *(" ".join("".join(chance.choices(parts, k=chance.randint(1, 6))).split()) for _ in range(400))]
    texts = [text for text in texts if text]
    table = Table("", (), ("a",), tuple(Row((text,)) for text in texts))
    blocks = (*map(Paragraph, texts), Items(tuple(texts)), table)
    tree = pandoc_tree(render(Document("T", (Section("s", "S", blocks),)), ".md", "a")["a.md"])
    _, *paragraphs, items, cells = tree["blocks"]
    assert list(map(text_of, paragraphs)) == texts
    assert list(map(text_of, items["c"])) == texts
    assert list(map(text_of, cells["c"][4][0][3])) == texts


def test_neighbouring_markup_stays_apart_in_markdown():
    text = (Math("a"), "1", Math("b"), Math("c"), Span("strong", " d "), "e")
    tree = pandoc_tree(render(Document("T", (Section("s", "S", (Paragraph(text),)),)), ".md", "a")["a.md"])
    assert [node["c"][1] for node in nodes(tree) if node["t"] == "Math"] == ["a", "b", "c"]
    assert [text_of(node) for node in nodes(tree) if node["t"] == "Strong"] == ["d"]


@pytest.fixture(scope="module")
def word():
    return render(awkward(paper="Letter"), ".docx", "a")["a.docx"]


def test_word_has_native_equations_tables_and_the_same_text(word):
    with zipfile.ZipFile(io.BytesIO(word)) as package:
        parts = {name: ElementTree.fromstring(package.read(name)) for name in package.namelist() if ".xml" in name}
    body = parts["word/document.xml"]
    paragraphs = ["".join(t.text or "" for t in p.findall(".//{*}t")) for p in body.findall(".//{*}p")]
    assert set(LABELS) <= set(paragraphs)
    assert not any(re.search(r"\\(frac|mid|text)", paragraph) for paragraph in paragraphs)
    assert len(body.findall(".//{*}oMath")) > 30
    assert [next(iter(size.attrib.values())) for size in body.findall(".//{*}pgSz")] == ["12240", "15840", "12240"]
    used = {
        value for tag in ("pStyle", "tblStyle") for e in body.findall(f".//{{*}}{tag}") for value in e.attrib.values()
    }
    assert used <= {value for style in parts["word/styles.xml"] for value in style.attrib.values()}


def test_word_repeats_its_bytes(word):
    assert render(awkward(paper="Letter"), ".docx", "a")["a.docx"] == word


@pytest.mark.skipif(not shutil.which("xelatex"), reason="XeLaTeX is not installed")
def test_latex_compiles_and_reads_no_file_that_the_text_names(tmp_path):
    from pypdf import PdfReader

    saved(render(awkward(), ".tex", "a") | {"secret.tex": b"private"}, tmp_path)
    done = subprocess.run(
        ["xelatex", "-halt-on-error", "-interaction=batchmode", "a"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, (tmp_path / "a.log").read_text(errors="replace")[-1500:]
    text = re.sub(r"\s", "", "".join(page.extract_text() for page in PdfReader(tmp_path / "a.pdf").pages))
    assert "private" not in text
    for label in LABELS:
        assert label == "年龄" or label.replace(" ", "") in text


@pytest.mark.parametrize("suffix", [".html", ".md", ".tex"])
def test_blind_review_names_nobody(suffix):
    assert b"study team" in render(awkward(), suffix, "a")["a" + suffix].replace(b"\n", b" ")
    assert not re.search(
        rb"team|second\sunit", render(awkward(blind=True), suffix, "a")["a" + suffix].split(b"</style>")[-1]
    )


def test_without_pandoc_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pypandoc", None)
    with pytest.raises(SetupError, match=r"cmreport\[export\]"):
        render(Document("T", ()), ".docx", "a")
