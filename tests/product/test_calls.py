import zipfile
from pathlib import Path

import pytest
from pypdf import PdfReader

import cmreport
from cmreport.cli import main

OLD = """\
title: A cohort
variables: {X: Exposure, Y: Outcome}
selections:
  R: {label: Followed up, measures: [X, Y], n: 199}
graph: X -> Y
queries: ["P(Y | do(X))"]
"""
NEW = OLD.replace("X -> Y", "X -> Y -> R")


def test_every_public_name_can_be_imported():
    assert all(getattr(cmreport, name) for name in cmreport.__all__)
    assert not hasattr(cmreport, "analyse_everything")


def test_a_comparison_tells_changes_from_changed_conclusions():
    old = cmreport.loads(OLD)
    texts = (OLD, OLD.replace("199", "210"), NEW)
    comparisons = [cmreport.diff(old, cmreport.loads(text)) for text in texts]
    assert [(c.changed, c.conclusions_changed) for c in comparisons] == [(False, False), (True, False), (True, True)]
    assert str(comparisons[0]) == "No change."
    assert "<svg" in comparisons[2]._repr_html_()
    assert "199" not in str(cmreport.diff(old, cmreport.loads(texts[1]), threshold=5))


def test_a_comparison_is_written_in_every_format(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old.yaml").write_text(OLD)
    Path("new.yaml").write_text(NEW)
    texts, others = ["html", "md", "qmd", "tex", "svg", "dot"], ["pdf", "docx", "png", "tiff"]
    assert main(["diff", "old.yaml", "new.yaml", *(f"--output=changes.{suffix}" for suffix in texts + others)]) == 0
    for suffix in texts:
        assert "Followed" in Path(f"changes.{suffix}").read_text(encoding="utf-8"), suffix
    assert "not identified" in PdfReader("changes.pdf").pages[0].extract_text().lower()
    with zipfile.ZipFile("changes.docx") as word:
        assert "not identified" in word.read("word/document.xml").decode().lower()
    assert Path("changes.png").read_bytes().startswith(b"\x89PNG")
    assert Path("changes.tiff").read_bytes().startswith(b"II*")


def test_a_causal_model_survives_the_way_through_dagitty():
    design = cmreport.loads("variables: {X: X, Z: Z, Y: Y}\ngraph: X -> Z -> Y; X <-> Y\nqueries: ['P(Y | do(X))']")
    again = cmreport.loads(cmreport.from_dagitty(cmreport.to_dagitty(design)))
    assert (again.graph, again.queries[0].term) == (design.graph, design.queries[0].term)


def test_a_broken_spec_raises_once_the_rest_of_the_site_is_built(tmp_path):
    folder, out = tmp_path / "designs", tmp_path / "public"
    folder.mkdir()
    (folder / "good.yaml").write_text(OLD)
    (folder / "broken.yaml").write_text(OLD.replace("X -> Y", "X -> W"))
    with pytest.raises(cmreport.InputError, match=r"broken\.yaml:5"):
        cmreport.build_site(folder, out)
    assert "good.html" in (out / "index.html").read_text(encoding="utf-8")
