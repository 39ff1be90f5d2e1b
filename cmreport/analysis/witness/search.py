"""The search for two models with the same data and different answers."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice

import numpy as np

from cmreport.analysis.numeric.evaluate import Evaluator
from cmreport.analysis.numeric.table import Array, IntractableError
from cmreport.analysis.witness.candidates import Candidate, Candidates
from cmreport.analysis.witness.jacobian import Law, Tangent, tangent_of
from cmreport.analysis.witness.results import TwoModels
from cmreport.analysis.witness.submodel import build_submodel, events, restricted
from cmreport.analysis.witness.whole import discrepancy, whole_network
from cmreport.model.design import Design
from cmreport.model.expression import Event, Probability

MOST_CANDIDATES = 48
MOST_STATES = 1 << 13
MOST_ENTRIES = 1 << 10
MOST_WORK = 20_000_000
MOST_STRIDES = 6
LEAST_SLOPE = 1e-7
# The gap between the answers at which the search stops, and the least that counts.
CLEAR_GAP, LEAST_GAP = 0.05, 1e-4
TOLERANCE = 1e-12


def two_models(design: Design, term: Probability, tries: int = MOST_CANDIDATES) -> TwoModels | None:
    if any(design.kind(node) == "data" for node, _ in term.do + sum((law.term.do for law in design.external), ())):
        return None
    tested = set()
    for candidate in islice(Candidates(design, term), tries):
        submodel = build_submodel(design, candidate.subgraph, term, candidate.levels, candidate.hidden)
        if submodel in tested or submodel.states > MOST_STATES or submodel.entries > MOST_ENTRIES:
            continue
        tested.add(submodel)
        tangent = tangent_of(submodel, MOST_WORK)
        if tangent and (cell := _moving_cell(tangent, restricted(term, submodel.levels))):
            other = _walk(tangent, Law(tangent.space, cell))
            if other is not None and (found := _verified(design, term, candidate, tangent, cell, other)):
                return found
    return None


def _moving_cell(tangent: Tangent, term: Probability) -> Probability | None:
    """One probability that the term fixes and the data don't, with as few outcomes as will do."""

    def movement(outcome: Event) -> tuple[float, Event, Law, Array]:
        law = Law(tangent.space, replace(term, outcome=outcome))
        slopes = np.abs(law.slopes(tangent.entries, tangent.rates)) if law.size else np.zeros(1)
        return float(slopes.max()), outcome, law, slopes

    if not term.outcome or not tangent.direction.any() or (best := movement(term.outcome))[0] < LEAST_SLOPE:
        return None
    for node, value in term.outcome:
        if node == value and len(best[1]) > 1:
            fewer = movement(tuple(item for item in best[1] if item[0] != node))
            if fewer[0] > best[0] / 4:
                best = fewer
    speed, outcome, law, slopes = best
    # A binary outcome's two cells move equally fast; readers expect the one for 1.
    values = law.values_in(int(np.flatnonzero(slopes > 0.999 * speed)[-1]))
    return Probability(*(tuple((node, values[node]) for node, _ in part) for part in (outcome, term.given, term.do)))


def _walk(tangent: Tangent, cell: Law) -> Array | None:
    """Follow the cell's gradient as far as the data allow, returning to the same data after each stride."""

    def answer(logits: Array) -> tuple[float, Array]:
        logs, gradients = cell.linearised(tangent.space.probabilities(logits))
        return float(np.exp(logs[0])), gradients[0]

    here, stride, gap = tangent.start, 1.0, 0.0
    first, gradient = answer(here)
    for _ in range(MOST_STRIDES):
        heading = tangent.unseen_part(here, gradient if first < 0.5 else -gradient)
        if not heading.any():
            break
        there = tangent.restored(here + stride * heading / np.abs(heading).max())
        if there is None or abs((reached := answer(there))[0] - first) <= gap:
            stride /= 3
            continue
        here, gap, gradient = there, abs(reached[0] - first), reached[1]
        if gap >= CLEAR_GAP:
            break
    return here if gap >= LEAST_GAP else None


def _verified(
    design: Design, term: Probability, candidate: Candidate, tangent: Tangent, cell: Probability, other: Array
) -> TwoModels | None:
    """The two models of the whole design, if the evaluator, which shares no code with the search, bears them out."""
    space, submodel = tangent.space, tangent.space.submodel
    first, second = (whole_network(design, submodel, space.tables(logits)) for logits in (tangent.start, other))
    values = dict(events(cell))

    def fixed(part: Event) -> Event:
        return tuple((node, value if isinstance(value, int) else values.get(node, 0)) for node, value in part)

    outcome = tuple((node, value) for node, value in term.outcome if node in values or node != value)
    shown = Probability(fixed(outcome), fixed(term.given), fixed(term.do))
    try:
        one, two = (float(Evaluator(model)(shown).values) for model in (first, second))
        apart = discrepancy(design, set(submodel.levels), (first, second))
    except IntractableError:
        return None
    if apart <= TOLERANCE and abs(one - two) >= LEAST_GAP * max(one, two) > 0:
        return TwoModels((first, second), shown, (one, two), apart, candidate.subgraph, candidate.cause)
    return None
