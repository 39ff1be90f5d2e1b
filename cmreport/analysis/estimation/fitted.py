"""The fitted parameters that are worth printing."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from cmreport.analysis.estimation.plug_in import PlugIn
from cmreport.analysis.estimation.queries import positions
from cmreport.analysis.estimation.results import Estimate, FittedFactor
from cmreport.analysis.likelihood.factors import of_design

MOST_PER_FACTOR = 64
MOST_FITTED = 400
# A probability among fewer people than this comes close to printing their rows.
FEWEST_PEOPLE = 5


def fitted_factors(plug: PlugIn) -> Iterator[FittedFactor]:
    """A row's first probability follows from the others, so it is left out."""
    parameters, fit = plug.parameters, plug.fit
    people = parameters.totals(fit.people)
    later = parameters.free.copy()
    later[parameters.starts] = False
    room = MOST_FITTED
    for node, given in parameters.factors.items():
        span = parameters.spans[node]
        cells = span.start + np.flatnonzero((later & (people > 1e-3))[span])
        shown = cells[people[cells] >= FEWEST_PEOPLE - 1e-6] if len(cells) <= min(MOST_PER_FACTOR, room) else cells[:0]
        room -= len(shown)
        estimates = []
        if len(shown):
            places = positions((*given, node), plug.levels)
            pairs = zip(shown, plug.cells(shown), strict=True)
            estimates = [Estimate(places[cell - span.start], risk.interval()) for cell, risk in pairs if risk]
        omitted = len(estimates) < max(1, len(cells))
        yield FittedFactor(node, given, of_design(parameters.design, node), tuple(estimates), omitted)
