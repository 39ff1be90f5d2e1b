"""Each difference between two versions of a design as one line, for the terminal and for the amendment's tables."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from cmreport.analysis.difference import Change, Difference, Finding, plan
from cmreport.model.design import POPULATION, Design
from cmreport.report.casing import capitalised
from cmreport.report.document import Math, Text
from cmreport.report.notation import Notation
from cmreport.report.phrases import label, question
from cmreport.report.sections.flow_words import count_text

_PROPERTIES = {
    "determined": "set by the researchers",
    "known": "on record",
    "cuts": "cut points",
    "populations": "stands for populations",
    "others": "depends on others’ data",
    "recorded": "on record for",
}
_COUNTS = {"n": "", "excluded": "left out: {}", "includes": "of whom: {}", "overlap": "in both samples"}
# Too long for a line, so that only the fact of a change is given.
_LONG = ("description", "authors", "checklists")


@dataclass(frozen=True)
class Line:
    """`name` is the subject as a spec writes it, and `title` as a report does. An empty side is one that lacks it."""

    name: str
    title: Text
    aspect: str
    before: str
    after: str


@dataclass(frozen=True)
class Topic:
    id: str
    title: str
    lines: tuple[Line, ...]


def unlit(latex: str) -> str:
    """The keys of the old version's nodes would light up the wrong ones."""
    return re.sub(r"\\node\{\d+\}", "", latex)


def topics(difference: Difference) -> list[Topic]:
    """Those in which anything changed, the conclusions first."""
    wording = _Wording(difference)
    found = (
        Topic("conclusions", "Conclusions", (*wording.queries(), *wording.missingness(), *wording.independences())),
        Topic("nodes", "Nodes", tuple(wording.nodes())),
        Topic("arrows", "Arrows", tuple(wording.arrows())),
        Topic("counts", "Counts", tuple(wording.counts())),
        Topic("other", "Other changes", (*wording.external(), *wording.assumptions(), *wording.study())),
    )
    return [topic for topic in found if topic.lines]


def has_new_formula(change: Change[Any, Finding]) -> bool:
    """Whether the query is identified in both versions, but not by the same formula."""
    old, new = change.old and change.old.formula, change.new and change.new.formula
    return bool(old and new and old != new)


def _value(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple):
        value = ", ".join(f"{item:.15g}" if isinstance(item, float) else item for item in value)
    return value or "none"


def _set(names: Iterable[str]) -> str:
    return "{" + ", ".join(sorted(names)) + "}"


def _sides(key: str, change: Change[Any, Any]) -> tuple[str, str]:
    if key in _LONG:
        return "given" if change.old else "", "" if not change.new else "revised" if change.old else "given"
    return _value(change.old), _value(change.new)


def _aspects(finding: Finding | None) -> dict[str, str]:
    if finding is None:
        return {}
    found = {"verdict": finding.answer.verdict.replace("-", " ")}
    if finding.adjustment_sets is not None:
        sets = sorted(map(_set, finding.adjustment_sets))
        found["minimal adjustment sets"] = "no adjustment needed" if sets == ["{}"] else " or ".join(sets) or "none"
    elif finding.answer.causal.more_sets:
        found["minimal adjustment sets"] = "too many to list"
    if (planned := plan(finding.answer.query)) is not None:
        found["planned adjustment"] = f"{_set(planned)}, {'valid' if finding.plan_valid else 'not valid'}"
    return found


def _group(selection: str | None, design: Design) -> str:
    if not selection or selection == POPULATION:
        return "the population" if selection else "nobody"
    return f"“{label(design, selection)}”" if design.node(selection).label else selection


def _role(name: str, design: Design) -> str:
    if name in design.selections:
        return f" within {_group(design.selections[name].within, design)}"
    return f" on record for {_group(design.recorded.get(name), design)}"


def _mechanism(name: str, found: tuple[str, frozenset[str]] | None, design: Design) -> str:
    if found:
        return found[0] + (f" given {', '.join(sorted(found[1]))}" if found[1] else "")
    if name not in design.variables:
        return ""
    return "never missing" if name in design.recorded else "not measured"


class _Wording:
    def __init__(self, difference: Difference) -> None:
        self.difference = difference
        self.old, self.new = Notation(difference.old), Notation(difference.new)

    def _notation(self, *nodes: str) -> Notation:
        """The new version's, unless it lacks one of the nodes."""
        return (
            self.new if all(node == POPULATION or node in self.new.design.graph.index for node in nodes) else self.old
        )

    def _math(self, latex: str, notation: Notation) -> Math:
        return Math(latex if notation is self.new else unlit(latex))

    def _node(self, name: str) -> Text:
        notation = self._notation(name)
        symbol = Math(notation.node(name) if notation is self.new and name != POPULATION else notation.symbol(name))
        return (f"{label(notation.design, name)} (", symbol, ")") if notation.design.node(name).label else symbol

    def _edge(self, tail: str, arrow: str, head: str) -> Text:
        notation = self._notation(tail, head)
        ends = f"{label(notation.design, tail)} {'→' if arrow == '->' else '↔'} {label(notation.design, head)}"
        edge = self._math(notation.edge(tail, arrow, head), notation)
        return (f"{ends} (", edge, ")") if any(notation.design.node(end).label for end in (tail, head)) else edge

    def queries(self) -> Iterator[Line]:
        for change in self.difference.queries:
            finding, notation = (change.new, self.new) if change.new else (change.old, self.old)
            assert finding is not None
            query = finding.answer.query
            title = question(notation.design, query)
            before, after = _aspects(change.old), _aspects(change.new)
            for aspect in after | before if change.old and change.new else ["verdict"]:
                if before.get(aspect) != after.get(aspect):
                    missing = "not asked" if aspect == "verdict" else "none"
                    yield Line(query.text, title, aspect, before.get(aspect, missing), after.get(aspect, missing))
            if has_new_formula(change):
                yield Line(query.text, title, "formula", "as it was", "a different one")

    def missingness(self) -> Iterator[Line]:
        for change in self.difference.missingness:
            name = change.subject
            before, after = _mechanism(name, change.old, self.old.design), _mechanism(name, change.new, self.new.design)
            yield Line(name, self._node(name), "missingness", before, after)

    def independences(self) -> Iterator[Line]:
        for change in self.difference.independences:
            result, notation = (change.new, self.new) if change.new else (change.old, self.old)
            assert result is not None
            statement = result.statement
            title = self._math(notation.independence(statement.left, statement.right, statement.given), notation)
            before, after = (
                "not asked" if not side else "implied" if side.holds else "not implied"
                for side in (change.old, change.new)
            )
            yield Line(statement.text, title, "independence", before, after)

    def nodes(self) -> Iterator[Line]:
        for node in self.difference.nodes:
            before, after = (
                "" if not kind else kind + _role(node.subject, notation.design)
                for kind, notation in ((node.old, self.old), (node.new, self.new))
            )
            yield Line(node.subject, self._node(node.subject), "", before, after)
        for change in self.difference.properties:
            name, key = change.subject
            before, after = _sides(key, change)
            if key in ("recorded", "within"):
                before, after = _group(change.old, self.old.design), _group(change.new, self.new.design)
            yield Line(name, self._node(name), _PROPERTIES.get(key, key), before, after)

    def arrows(self) -> Iterator[Line]:
        for change in self.difference.arrows:
            what = "direct effect" if change.subject[1] == "->" else "hidden common cause"
            before, after = (what if side else "" for side in (change.old, change.new))
            yield Line(" ".join(change.subject), self._edge(*change.subject), "", before, after)

    def counts(self) -> Iterator[Line]:
        for change in self.difference.counts:
            key = change.subject
            aspect = ", ".join(filter(None, [_COUNTS[key.role].format(key.group), key.arm and f"arm {key.arm}"]))
            before, after = (count_text(side) if side else "not given" for side in (change.old, change.new))
            yield Line(key.selection, self._node(key.selection), aspect or "in all", before, after)

    def external(self) -> Iterator[Line]:
        for change in self.difference.external:
            law, notation = (change.new, self.new) if change.new else (change.old, self.old)
            assert law is not None
            title = self._math(notation.expression(law.term), notation)
            yield Line(law.text, title, "external law", *_sides("description", change))

    def assumptions(self) -> Iterator[Line]:
        for change in self.difference.assumptions:
            name, title = " ".join(change.subject), self._edge(*change.subject)
            yield Line(name, title, "justification", *_sides("description", change))

    def study(self) -> Iterator[Line]:
        for text in self.difference.wording:
            name, key = text.subject
            yield Line(name, name, key, *_sides(key, text))
        for change in self.difference.study:
            yield Line(change.subject, capitalised(change.subject), "", *_sides(change.subject, change))
