"""A formula's value at the fit, with its precision."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod

import numpy as np

from cmreport.analysis.estimation.fit import Fit
from cmreport.analysis.estimation.intervals import Risk
from cmreport.analysis.estimation.laws import FittedLaw, external_source
from cmreport.analysis.estimation.parameters import VARIANT
from cmreport.analysis.numeric.evaluate import Evaluator
from cmreport.analysis.numeric.table import Array, IntractableError, Table
from cmreport.model.expression import Expression, probabilities

MOST_VALUES = 4096
_MOST_SLOPES = 20_000_000
_BATCH = 256
_STEP = 1e-30
# A value is open if it moves by more than this along a direction in which the likelihood is flat.
_OPEN = 1e-4


@dataclass(frozen=True, eq=False)
class Values:
    """A row for each value of a function. `flat` is as in Fit.spread; `settled` says that the data determine it."""

    values: Array
    errors: Array
    flat: Array
    settled: Array

    def averaged(self, weights: Array) -> Values:
        """The weighted mean of the settled ones in each run of rows."""
        shares = self.settled.reshape(-1, len(weights)) * weights
        shares = shares / np.maximum(shares.sum(1, keepdims=True), 1e-300)

        def mean(rows: Array) -> Array:
            return np.asarray(np.einsum("ij,ijk->ik", shares, np.nan_to_num(rows).reshape(*shares.shape, -1)))

        settled = shares.any(1)
        defined = np.isfinite(self.values).reshape(shares.shape).any(1)
        values = np.where(defined, mean(self.values)[:, 0], np.nan)
        return Values(values, mean(self.errors), np.abs(self.flat).reshape(*shares.shape, -1).max(1), settled)

    def rarity(self) -> Array:
        """As in Risk. Zero where the variance says nothing, because the value is 0 or 1."""
        spread = self.values * (1 - self.values)
        usable = np.nan_to_num(spread) > 1e-14
        return np.where(usable, np.nan_to_num(self.errors**2).sum(1) / np.where(usable, spread, 1), 0)


def risks(values: Values, smooth: Values | None) -> list[Risk | None]:
    """Each settled value, with the lesser of its precisions at the fit and at the smoothed fit."""
    rarity = values.rarity()
    safer = rarity if smooth is None else np.maximum(rarity, smooth.rarity())
    errors = values.errors if smooth is None else np.nan_to_num(smooth.errors)
    clipped = np.clip(np.round(values.values, 13), 0, 1)
    return [Risk(float(clipped[i]), float(safer[i]), errors[i]) if ok else None for i, ok in enumerate(values.settled)]


class PlugIn:
    def __init__(self, fit: Fit, levels: Mapping[str, int]) -> None:
        self.fit, self.levels = fit, levels
        self.parameters = fit.likelihood.objective.parameters

    @cached_property
    def fits(self) -> list[Fit]:
        smoothed = self.fit.smoothed()
        return [self.fit, *([smoothed] if smoothed else [])]

    def evaluator(self, theta: Array, moves: Array | None = None) -> Evaluator:
        return Evaluator(FittedLaw(self.parameters.design, self.parameters.network(theta, moves), self.levels))

    def formula(self, formula: Expression, axes: Sequence[str], weights: Array) -> tuple[Values, list[Risk | None]]:
        """The values over `axes`. The last of those, which the query lacks, are averaged out with the `weights`."""
        shape = [self.levels[axis] for axis in axes]
        if prod(shape) > MOST_VALUES or prod(shape) * self.parameters.size > _MOST_SLOPES:
            raise IntractableError

        def flattened(table: Table, variants: int = 1) -> Array:
            return np.broadcast_to(table.spread((*axes, VARIANT)), (*shape, variants)).reshape(-1, variants)

        design = self.parameters.design
        found: list[Values] = []
        recorded = [term for term in probabilities(formula) if external_source(design, term) is None]
        used = self.parameters.mask(self.parameters.ancestors(n for t in recorded for n, _ in t.outcome + t.given))
        for fit in self.fits:
            values, *rivals = (flattened(self.evaluator(theta)(formula))[:, 0] for theta in (fit.theta, *fit.rivals))
            slopes = np.zeros((len(values), self.parameters.size))
            for cells, moved in self._moved(formula, fit.theta, used):
                slopes[:, cells] = flattened(moved, len(cells)).imag / _STEP
            judged = _judged(fit, values, slopes, rivals)
            # The smoothed fit only lends its variance, so it needn't settle anything.
            found.append(replace(judged, settled=np.isfinite(values)) if found else judged)
        found = [values.averaged(weights) for values in found]
        return found[0], risks(found[0], found[1] if found[1:] else None)

    def cells(self, cells: Array) -> list[Risk | None]:
        """Some of the parameters themselves."""
        slopes = np.zeros((len(cells), self.parameters.size))
        slopes[np.arange(len(cells)), cells] = 1
        found = [_judged(fit, fit.theta[cells], slopes, [theta[cells] for theta in fit.rivals]) for fit in self.fits]
        return risks(found[0], found[1] if found[1:] else None)

    def _moved(self, formula: Expression, theta: Array, used: Array) -> Iterator[tuple[Array, Table]]:
        """The formula with an imaginary step in one cell after another, which gives exact derivatives."""
        largest = self.parameters.largest(theta)
        waiting = np.flatnonzero(used & (theta > 0) & (largest != np.arange(len(theta))))
        batch = min(_BATCH, max(1, 2_000_000 // len(theta)))
        while len(waiting):
            cells = waiting[:batch]
            moves = np.zeros((len(cells), len(theta)), complex)
            moves[np.arange(len(cells)), cells] = _STEP * 1j
            moves[np.arange(len(cells)), largest[cells]] = -_STEP * 1j
            try:
                yield cells, self.evaluator(theta, moves)(formula)
                waiting = waiting[batch:]
            except IntractableError:
                if (batch := batch // 4) < 4:
                    raise


def _judged(fit: Fit, values: Array, slopes: Array, rivals: Sequence[Array]) -> Values:
    errors, flat = fit.spread(np.nan_to_num(slopes, posinf=0, neginf=0))
    allowed = _OPEN * np.sqrt(np.clip(np.nan_to_num(values * (1 - values)), 1e-8, None))
    settled = np.isfinite(values) & (np.abs(flat).max(1) < allowed)
    for other in rivals:
        settled &= np.abs(other - values) < 10 * allowed
    return Values(values, errors, flat, settled)
