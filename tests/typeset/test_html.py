import re
from html import escape

import pytest
from PIL import Image

from cmreport.model.errors import InputError
from cmreport.render.html import SiteFrame, fragment, page, shared_assets
from cmreport.report.document import Document, EquationLine, Equations, Section
from tests.typeset.awkward import LABELS, awkward


def test_the_page_is_one_file_whose_links_all_lead_somewhere():
    html = page(awkward())
    assert not re.search(r'src="(?!data:)|url\("(?!data:)|<link', html)
    ids = re.findall(r' id="([^"]+)"', html)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'href="#([^"]+)"', html)) <= set(ids)
    assert 'aria-label="X causes Z, which causes Y."' in html


def test_every_line_of_a_chain_is_copied_as_a_whole_equation():
    lines = (
        EquationLine("a", "b"),
        EquationLine("", "c"),
        EquationLine("L", "d"),
        EquationLine("", "e", relation=r"\times"),
        EquationLine("", "f", "product", relation=r"\times"),
        EquationLine("", "g"),
    )
    html = page(Document("Title", (Section("a", "A", (Equations(lines),)),)))
    assert re.findall('data-latex="(.*?)"', html) == ["a = b", "a = c", r"L = d \times e \times f", "L = g"]
    assert 'id="product"' in html


def test_labels_stay_text():
    html = page(awkward())
    for label in LABELS:
        assert f"<p>{escape(label, quote=False)}</p>" in html


def test_a_sites_page_links_what_is_shared():
    html = page(awkward(), SiteFrame("../assets/", "<nav>Home</nav>", (("PDF", "a.pdf"),)))
    assets = shared_assets()
    assert "base64" not in html
    assert "<nav>Home</nav>" in html
    assert '<a href="a.pdf" download>PDF</a>' in html
    assert set(re.findall(r'"\.\./assets/([^"]+)"', html)) == {"report.css", "page.js"}
    assert set(re.findall(r'url\("([^"]+)"', assets["report.css"].decode())) <= set(assets)


def test_a_notebooks_fragment_has_no_script():
    html = fragment(awkward())
    assert "<script" not in html
    assert "Smoking" in html


def test_styles_logo_and_template_are_used(tmp_path):
    (css := tmp_path / "a.css").write_text("\ufeffh1 { color: teal } /* </style><b> */", encoding="utf-8")
    Image.new("RGB", (9, 9)).save(logo := tmp_path / "a.png")
    (tmp_path / "page.html").write_text(
        '{% extends "cmreport/page.html" %}{% block footer %}<p>Of {{ title }}</p>{% endblock %}'
    )
    html = page(awkward(css=css, logo=logo, templates=tmp_path))
    assert r"<style>h1 { color: teal } /* <\/style><b> */</style>" in html
    assert 'class="logo" src="data:image/png' in html
    assert "<p>Of A &lt;b&gt;50%" in html


def test_blind_review_leaves_out_the_logo_too(tmp_path):
    Image.new("RGB", (9, 9)).save(logo := tmp_path / "a.png")
    assert "<img" not in page(awkward(logo=logo, blind=True))


@pytest.mark.parametrize(
    "rule",
    [
        '@import "b.css";',
        r'@\69mport "b.css";',
        "p { background: URL( b.png) }",
        'p { background: url( "b.png" ) }',
        r"p { background: \75rl(b.png) }",
        'p { background: image-set("b.png" 1x) }',
        'p { content: "/*"; background: url(b.png) }',
        "@media print { p { background: url(b.png) } }",
    ],
)
def test_styles_may_not_load_other_files(tmp_path, rule):
    (css := tmp_path / "a.css").write_text(f"/* url(a) */\n{rule}")
    with pytest.raises(InputError, match=r"a\.css:2:\d+: A report's styles can't load"):
        page(awkward(css=css))


def test_styles_may_embed_a_file_and_speak_of_one(tmp_path):
    rules = 'p { background: url( "data:image/png;base64,AA==" ); content: "url(a) @import"; fill: url(#a) }'
    (css := tmp_path / "a.css").write_text(rules)
    assert rules in page(awkward(css=css))


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ('{% include "absent.html" %}', "no template absent.html"),
        ('{% include "page.html" %}', "The template failed"),
        ("\n{% block %}", r"page\.html:2"),
    ],
)
def test_a_templates_faults_are_named(tmp_path, template, cause):
    (tmp_path / "page.html").write_text(template)
    with pytest.raises(InputError, match=cause):
        page(awkward(templates=tmp_path))
