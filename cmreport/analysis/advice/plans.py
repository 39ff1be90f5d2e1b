"""The analyses that one would run on complete data, of which the methods for missing data are repairs."""

from __future__ import annotations

from dataclasses import dataclass

from cmreport.analysis.advice.coverage import Coverage
from cmreport.analysis.identification.results import Answer
from cmreport.analysis.witness.submodel import events
from cmreport.model.expression import Expression, Probability, probabilities, product, summed

MOST_SETS = 4


@dataclass(frozen=True)
class Plan:
    """A formula in recorded `variables`, among those in the selections `given`. `factors` pair the outcome of each of
    its probabilities with the condition. `adjusted` is its adjustment set, if any. All but the formula are masks.
    """

    formula: Expression
    variables: int
    given: int
    factors: tuple[tuple[int, int], ...]
    adjusted: int | None


def plans(coverage: Coverage, answer: Answer, planned: tuple[str, ...] | None) -> list[Plan]:
    """The author's valid adjustment set alone, if there is one; else a few minimal ones, or the causal formula."""
    term, causal = answer.query.term, answer.causal
    sets = (causal.adjustment_sets or ())[:MOST_SETS] if planned is None else (planned,)
    found = [_plan(coverage, _adjusted(term, members), coverage.graph.mask(members)) for members in sets]
    if not sets and causal.derivation:
        found = [_plan(coverage, causal.derivation.formula, None)]
    return [plan for plan in found if plan]


def _adjusted(term: Probability, members: tuple[str, ...]) -> Expression:
    members = tuple(name for name in members if name not in dict(term.given))
    strata = tuple((name, name) for name in members)
    risk = Probability(term.outcome, term.do + term.given + strata)
    return summed(members, product([risk, Probability(strata, term.given)])) if members else risk


def _plan(coverage: Coverage, formula: Expression, adjusted: int | None) -> Plan | None:
    """None if the formula has more than recorded variables and conditions of being selected."""
    graph, factors, named = coverage.graph, [], 0
    for factor in probabilities(formula):
        taken = graph.mask(node for node, value in factor.given if value == 1) & coverage.selections
        nodes = graph.mask(node for node, _ in events(factor))
        if nodes & ~coverage.recorded & ~taken:
            return None
        named |= nodes
        factors.append((graph.mask(dict(factor.outcome)), graph.mask(dict(factor.given)) | coverage.needs(taken)))
    given = coverage.needs(named & coverage.selections)
    return Plan(formula, named & coverage.recorded, given, tuple(factors), adjusted)
