"""What changed between two versions of a design, and which conclusions changed with it."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from cmreport.analysis.disclosure import Disclosure, Shown
from cmreport.analysis.flow import Flow, Tally, participant_flow
from cmreport.analysis.identification.adjustment import adjustment_fault
from cmreport.analysis.identification.results import Answer
from cmreport.analysis.independence import IndependenceResult
from cmreport.analysis.results import Analysis
from cmreport.model.design import POPULATION, Design, External, Query
from cmreport.model.expression import Event, Expression, Part, Probability, Ratio, Sum, Use, operands
from cmreport.model.study import Assumption

K = TypeVar("K")
V = TypeVar("V")
Link = tuple[str, str, str]

_PROPERTIES = (
    "label",
    "symbol",
    "description",
    "stage",
    "within",
    "determined",
    "known",
    "values",
    "cuts",
    "populations",
    "latent",
    "others",
)


@dataclass(frozen=True)
class Change(Generic[K, V]):
    """None stands for what one version lacks."""

    subject: K
    old: V | None
    new: V | None


@dataclass(frozen=True)
class CountKey:
    """`role` is "n", "excluded", "includes" or "overlap", and `group` a reason or a sample."""

    selection: str
    role: str
    group: str = ""
    arm: str = ""


@dataclass(frozen=True)
class Finding:
    """All that is concluded about one query. `plan_valid` is None without a planned adjustment set."""

    answer: Answer
    formula: Hashable
    adjustment_sets: frozenset[frozenset[str]] | None
    plan_valid: bool | None


@dataclass(frozen=True)
class Difference:
    """`nodes` holds kinds, and `properties` is by node and property. Every count has passed `disclosure`."""

    old: Design
    new: Design
    disclosure: Disclosure
    study: list[Change[str, Any]]
    wording: list[Change[tuple[str, str], str]]
    nodes: list[Change[str, str]]
    properties: list[Change[tuple[str, str], Any]]
    arrows: list[Change[Link, bool]]
    counts: list[Change[CountKey, Shown]]
    external: list[Change[Hashable, External]]
    assumptions: list[Change[Link, Assumption]]
    queries: list[Change[Hashable, Finding]]
    missingness: list[Change[str, tuple[str, frozenset[str]]]]
    independences: list[Change[Hashable, IndependenceResult]]


def compare(old: Analysis, new: Analysis, threshold: int = 0) -> Difference:
    """Counts are those of the specs, under the strictest of their thresholds and this one."""
    before, after = old.design, new.design
    flows = _flows(before, after, max(threshold, before.options.threshold, after.options.threshold))
    kept = _kinds(before).items() & _kinds(after).items()
    common = [name for name, kind in _kinds(after).items() if (name, kind) in kept]
    same_model = _model(before) == _model(after)
    return Difference(
        before,
        after,
        flows[1].disclosure,
        study=_changes(_study(before), _study(after)),
        wording=[c for c in _changes(_wording(before), _wording(after)) if None not in (c.old, c.new)],
        nodes=_changes(_kinds(before), _kinds(after)),
        properties=_changes(_properties(before, common), _properties(after, common)),
        arrows=_changes(_arrows(before), _arrows(after)),
        counts=_changes(dict(_counts(flows[0])), dict(_counts(flows[1]))),
        external=[change for change in _changes(_external(before), _external(after)) if _law_differs(change)],
        assumptions=_changes(_assumptions(before), _assumptions(after)),
        queries=[c for c in _changes(_findings(old, same_model), _findings(new, same_model)) if _finding_differs(c)],
        missingness=[] if same_model else _changes(_missingness(old), _missingness(new)),
        independences=[
            change
            for change in _changes(_independences(old), _independences(new))
            if not change.old or not change.new or change.old.holds != change.new.holds
        ],
    )


def link(tail: str, arrow: str, head: str) -> Link:
    """An edge in one spelling, whichever way round it was written."""
    return (head, arrow, tail) if arrow == "<->" and head < tail else (tail, arrow, head)


def _changes(old: Mapping[K, V], new: Mapping[K, V]) -> list[Change[K, V]]:
    return [Change(key, old.get(key), new.get(key)) for key in {**new, **old} if old.get(key) != new.get(key)]


def _flows(old: Design, new: Design, threshold: int) -> list[Flow]:
    """Both under the same rounding, since two roundings of one count would narrow it down."""
    while True:
        flows = [participant_flow(replace(d, options=replace(d.options, threshold=threshold))) for d in (old, new)]
        if flows[0].disclosure == flows[1].disclosure:
            return flows
        threshold = max(flow.disclosure.threshold for flow in flows)


def _study(design: Design) -> dict[str, Any]:
    study = design.study
    return {
        "title": study.title,
        "version": study.version,
        "date": study.date,
        "description": study.description,
        "stages": tuple(stage.name for stage in design.stages),
        "authors": study.authors,
        "checklists": study.checklists,
    }


def _wording(design: Design) -> dict[tuple[str, str], str]:
    """By query or stage, and key."""
    found = {(query.text, key): getattr(query, key) for query in design.queries for key in ("label", "description")}
    return found | {(stage.name, "description"): stage.description for stage in design.stages}


def _kinds(design: Design) -> dict[str, str]:
    return {
        **dict.fromkeys(design.variables, "variable"),
        **dict.fromkeys(design.selections, "selection"),
        POPULATION: POPULATION,
    }


def _properties(design: Design, names: list[str]) -> dict[tuple[str, str], Any]:
    found = {}
    for name in names:
        node = design.node(name)
        found.update({(name, key): getattr(node, key) for key in _PROPERTIES if hasattr(node, key)})
        if name in design.variables:
            found[name, "recorded"] = design.recorded.get(name, "")
        else:
            found[name, "others"] = tuple(sorted(found[name, "others"]))
    return found


def _arrows(design: Design) -> dict[Link, bool]:
    edges = (("->", design.arrows), ("<->", design.confounded))
    return {link(tail, arrow, head): True for arrow, pairs in edges for tail, head in pairs}


def _model(design: Design) -> tuple[object, ...]:
    """All that formulas rest on. Where it is the same, another choice among equal formulas is no change."""
    kinds = _kinds(design)
    facts = _properties(design, list(kinds))
    bearing = {key: value for key, value in facts.items() if key[1] not in ("label", "symbol", "description", "stage")}
    return kinds, bearing, _arrows(design), set(_external(design))


def _counts(flow: Flow) -> Iterator[tuple[CountKey, Shown]]:
    for name, step in flow.steps.items():
        tallies: list[tuple[str, str, Tally]] = [("n", "", step.n)]
        tallies += [("includes", share.label, share.n) for share in step.samples]
        tallies += [("overlap", "", step.overlap), *(("excluded", share.label, share.n) for share in step.reasons)]
        for role, group, tally in tallies:
            for arm, shown in zip(("", *flow.arms), (tally.total, *tally.arms), strict=False):
                if shown:
                    yield CountKey(name, role, group, arm), shown


def _event(event: Event, design: Design) -> frozenset[tuple[str, str | None]]:
    def level(node: str, position: int) -> str:
        return design.variables[node].values[position] if node in design.variables else str(position)

    return frozenset((node, level(node, value) if isinstance(value, int) else None) for node, value in event)


def _meaning(term: Probability, design: Design) -> Hashable:
    return tuple(_event(event, design) for event in (term.outcome, term.do, term.given))


def _external(design: Design) -> dict[Hashable, External]:
    return {_meaning(law.term, design): law for law in design.external}


def _law_differs(change: Change[Hashable, External]) -> bool:
    old, new = change.old, change.new
    return not old or not new or (old.label, old.values) != (new.label, new.values)


def _assumptions(design: Design) -> dict[Link, Assumption]:
    keys = [link(a.tail, a.arrow, a.head) for a in design.assumptions]
    return {key: replace(a, tail=key[0], head=key[2]) for key, a in zip(keys, design.assumptions, strict=True)}


def _findings(analysis: Analysis, same_model: bool) -> dict[Hashable, Finding]:
    design = analysis.design
    found: dict[Hashable, Finding] = {}
    seen: list[Hashable] = []
    for answer in analysis.answers:
        query, sets = answer.query, answer.causal.adjustment_sets
        meaning = _meaning(query.term, design) if query.kind == "probability" else query.kind
        found[meaning, seen.count(meaning)] = Finding(
            answer,
            _shape(answer.derivation.formula, {}) if answer.derivation and not same_model else None,
            # A capped list can differ where the sets don't.
            None if sets is None or answer.causal.more_sets else frozenset(map(frozenset, sets)),
            None if query.adjust is None else adjustment_fault(design, query.term, query.adjust) is None,
        )
        seen.append(meaning)
    return found


def plan(query: Query) -> frozenset[str] | None:
    return None if query.adjust is None else frozenset(query.adjust)


def _finding_differs(change: Change[Hashable, Finding]) -> bool:
    def summary(finding: Finding) -> tuple[object, ...]:
        answer = finding.answer
        return answer.verdict, finding.formula, finding.adjustment_sets, finding.plan_valid, plan(answer.query)

    return not change.old or not change.new or summary(change.old) != summary(change.new)


def _shape(expression: Expression, parts: dict[Part, Hashable]) -> Hashable:
    """The expression without the order of its factors and conditions, or the names of its parts."""
    match expression:
        case Probability(outcome, given, do):
            return frozenset(outcome), frozenset(given), frozenset(do)
        case Use(part, at):
            if part not in parts:
                parts[part] = _shape(part.body, parts)
            return frozenset([("part", parts[part], frozenset(at))])
    inner = [_shape(operand, parts) for operand in operands(expression)]
    if isinstance(expression, Sum):
        return "sum", frozenset(expression.over), inner[0]
    if isinstance(expression, Ratio):
        return "ratio", *inner
    return (type(expression).__name__, frozenset((one, inner.count(one)) for one in inner)) if inner else expression


def _missingness(analysis: Analysis) -> dict[str, tuple[str, frozenset[str]]]:
    return {
        entry.variable: (entry.mechanism, frozenset(entry.given if entry.mechanism == "MAR" else ()))
        for entry in analysis.missingness
    }


def _independences(analysis: Analysis) -> dict[Hashable, IndependenceResult]:
    found: dict[Hashable, IndependenceResult] = {}
    for result in analysis.independences:
        statement = result.statement
        sides = frozenset(map(frozenset, (statement.left, statement.right)))
        found[sides, frozenset(statement.given)] = result
    return found
