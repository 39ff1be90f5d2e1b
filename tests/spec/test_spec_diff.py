"""Comparing two versions of a spec."""

import re
from itertools import pairwise
from pathlib import Path

import pytest

from cmreport.analysis.difference import compare
from cmreport.analysis.results import Analysis
from cmreport.cli import main
from cmreport.render.figures.draw import draw
from cmreport.report.amendment import amendment, marked_picture
from cmreport.spec.load import load_design, parse_design

EXAMPLES = Path(__file__).parents[2] / "examples"
OLD = """
variables: {C: Age, X: Exposure, Y: Outcome}
selections:
  m: {label: Eligible, measures: [C, X], n: 200}
  R: {label: Analysed, within: m, measures: [Y], n: 196, excluded: {Withdrew: 4}}
graph: |
  C -> {X Y}
  X -> Y
  X -> R
queries: [{query: P(Y | do(X)), adjust: [C]}]
independences: [R _||_ Y | X]
"""


@pytest.fixture
def diff(tmp_path, capsys):
    def run(old, new, *options):
        (tmp_path / "old.yaml").write_text(old)
        (tmp_path / "new.yaml").write_text(new)
        assert main(["diff", str(tmp_path / "old.yaml"), str(tmp_path / "new.yaml"), *options]) == 0
        return capsys.readouterr().out

    return run


def difference(old, new):
    return compare(Analysis(parse_design(old)), Analysis(parse_design(new)))


def test_rewriting_a_spec_changes_nothing(diff):
    new = OLD.replace("C: Age, X: Exposure", "X: Exposure, C: Age").replace("X -> Y", "Y <- X  # turned")
    assert diff(OLD, new.replace("P(Y | do(X))", "P(Y|do(X))").replace("R _||_ Y", "Y _||_ R")) == "No change.\n"


def test_an_arrow_changes_the_conclusions(diff):
    lines = diff(OLD, OLD.replace("X -> R", "Y -> R")).splitlines()
    for line in (
        "  ~ P(Y | do(X)), verdict: identified => not identified",
        "  ~ Y, missingness: MAR given X => MNAR",
        "  ~ R _||_ Y | X, independence: implied => not implied",
        "  + Y -> R: direct effect",
        "  - X -> R: direct effect",
    ):
        assert line in lines


def test_a_new_confounder_spoils_the_planned_adjustment(diff):
    new = OLD.replace("C: Age", "C: Age, S: Sex").replace("C -> {", "{C S} -> {").replace("[C, X]", "[C, S, X]")
    printed = diff(OLD, new)
    assert "minimal adjustment sets: {C} => {C, S}" in printed
    assert "planned adjustment: {C}, valid => {C}, not valid" in printed
    assert "+ S: variable on record for “Eligible”" in printed
    assert "is not valid now" in str(amendment(difference(OLD, new)))


def test_counts_and_labels_change_no_conclusion(diff):
    printed = diff(OLD, OLD.replace("196", "180").replace(": 4", ": 20").replace("Age", "Age group"))
    assert printed.startswith("No conclusion changes.")
    for change in ("R, in all: 196 => 180", "R, left out: Withdrew: 4 => 20", "C, label: Age => Age group"):
        assert change in printed


@pytest.mark.parametrize("where", ["old", "new", "option"])
def test_either_threshold_hides_the_small_counts_of_both(where, diff, tmp_path):
    """Nothing that is written depends on which small number it was."""
    outputs = set()
    for before, after in ((4, 3), (3, 3), (3, 4)):
        old, new = (OLD.replace("196", str(200 - n)).replace(": 4", f": {n}") for n in (before, after))
        new = new.replace("label: Eligible,", "label: Eligible, excluded: {Too ill: 2},")
        old, new = (text + "report: {threshold: 5}" * (where == name) for name, text in (("old", old), ("new", new)))
        options = ["--threshold", "5"] * (where == "option")
        printed = diff(old, new, *options)
        diff(old, new, *options, "-o", str(tmp_path / "amendment.html"))
        outputs.add((printed, (tmp_path / "amendment.html").read_text(encoding="utf-8")))
        assert "Too ill: not given => ≤5" in printed
        assert not re.search("19[67]", printed)
    assert len(outputs) == 1


def test_the_diagram_marks_the_changes():
    new = OLD.replace("C: Age", "W: Income").replace("[C, X]", "[X]").replace("C -> {X Y}", "W -> X")
    picture = marked_picture(difference(OLD, new.replace(", adjust: [C]", "").replace("Outcome", "Death")))
    names = {node.key: node.name for node in picture.nodes}
    marks = {node.name: node.mark for node in picture.nodes if node.mark}
    assert marks == {"W": "added", "C": "removed", "C*": "removed", "Y": "highlighted"}
    assert {(names[edge.tail], names[edge.head]): edge.mark for edge in picture.edges if edge.mark} == {
        ("W", "X"): "added",
        **dict.fromkeys([("C", "X"), ("C", "Y"), ("C", "C*"), ("m", "C*")], "removed"),
    }


def test_any_two_designs_can_be_compared():
    names = ("transport", "nested-case-control", "smoking-case-control", "colluder", "clinical-trial", "wilms")
    designs = [load_design(EXAMPLES / f"{name}.yaml") for name in names]
    plain = parse_design("variables: [X, Y, m2]\ngraph: Y -> X")
    for old, new in pairwise([plain, *designs, plain, designs[2]]):
        found = compare(Analysis(old), Analysis(new))
        assert len(amendment(found).sections) > 2
        assert draw(marked_picture(found), 480).svg.startswith("<svg")


def test_both_specs_problems_come_at_once(tmp_path, capsys):
    assert main(["diff", str(tmp_path / "a.yaml"), str(tmp_path / "b.yaml")]) == 1
    assert capsys.readouterr().err.count("can't be read") == 2


def test_a_reworded_question_is_a_change_but_no_conclusion(diff):
    printed = diff(OLD, OLD.replace("adjust: [C]", "adjust: [C], label: Harm"))
    assert printed == "No conclusion changes.\n\nOther changes\n  ~ P(Y | do(X)), label: none => Harm\n"
