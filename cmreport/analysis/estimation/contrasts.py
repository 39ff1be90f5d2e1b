"""Comparisons of a query's probabilities between levels of its exposure."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from cmreport.analysis.estimation.intervals import Interval, Risk, difference, odds_ratio, risk_ratio
from cmreport.analysis.estimation.results import At, Contrast, Measure
from cmreport.model.expression import Probability

_MEASURES: dict[Measure, Callable[[Risk, Risk], Interval | None]] = {
    "risk difference": difference,
    "risk ratio": risk_ratio,
    "odds ratio": odds_ratio,
}


def exposure(term: Probability) -> str | None:
    """The first action that the query leaves free or, if it has no action, the first such condition."""
    return next((node for node, value in term.do or term.given if isinstance(value, str)), None)


def contrasts(term: Probability, risks: Mapping[At, Risk], naive: Mapping[At, float]) -> Iterator[Contrast]:
    """Each later level of the exposure against its first, for each level of a single outcome but its first."""
    if (varied := exposure(term)) is None or len(term.outcome) > 1:
        return
    ((outcome, pinned),) = term.outcome
    for at, risk in risks.items():
        values = dict(at)
        reference = tuple((node, 0 if node == varied else value) for node, value in at)
        if not values[varied] or values.get(outcome) == 0 or reference not in risks:
            continue
        event = ((outcome, pinned if isinstance(pinned, int) else values[outcome]),)
        others = tuple(pair for pair in at if pair[0] not in (outcome, varied))
        for measure, compare in _MEASURES.items():
            if interval := compare(risk, risks[reference]):
                crude = None
                if at in naive and reference in naive:
                    crude = compare(Risk(naive[at], 0, np.zeros(0)), Risk(naive[reference], 0, np.zeros(0)))
                yield Contrast(
                    measure, event, varied, values[varied], others, interval, crude.estimate if crude else None
                )
