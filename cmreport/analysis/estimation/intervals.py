"""95% intervals for probabilities, and for contrasts between two of them."""

from __future__ import annotations

from dataclasses import dataclass
from math import exp, hypot, log, sqrt
from typing import NamedTuple

import numpy as np

from cmreport.analysis.numeric.table import Array

Z = 1.959963984540054
# Wilson's limit is too close with one to three events, where Poisson's one-sided limits replace it (Brown, Cai and
# DasGupta 2001). These are the limits for 0 to 4 events; the last is Wilson's again.
_FEW_EVENTS = (0.0, 0.0513, 0.3554, 0.8177, 1.5556)


class Interval(NamedTuple):
    lower: float
    estimate: float
    upper: float


@dataclass(frozen=True, eq=False)
class Risk:
    """`rarity` is one over the size of a simple random sample that would be as precise. `errors` are as in Fit."""

    value: float
    rarity: float
    errors: Array

    def interval(self) -> Interval:
        """Wilson's interval, which stays inside 0 to 1 and has width where the estimate is 0 or 1."""
        p, k = self.value, Z * Z * self.rarity
        centre, half = (p + k / 2) / (1 + k), sqrt(k * p * (1 - p) + k * k / 4) / (1 + k)
        lower, upper = min(centre - half, self._limit(p)), max(centre + half, 1 - self._limit(1 - p))
        return Interval(max(0.0, lower), p, min(1.0, upper))

    def _limit(self, share: float) -> float:
        """The lower limit for a share that amounts to few events; else the share itself."""
        if share >= self.rarity * (len(_FEW_EVENTS) - 1):
            return share
        return self.rarity * float(np.interp(share / self.rarity, range(len(_FEW_EVENTS)), _FEW_EVENTS))


def _correlation(a: Risk, b: Risk) -> float:
    scale = sqrt(float(a.errors @ a.errors) * float(b.errors @ b.errors))
    return float(a.errors @ b.errors) / scale if scale else 0.0


def _error(a: float, b: float, correlation: float) -> float:
    """Of a difference between two estimates with these errors."""
    return hypot(a - correlation * b, b * sqrt(max(0.0, 1 - correlation**2)))


def difference(a: Risk, b: Risk) -> Interval:
    """The two intervals combined, allowing for their correlation (Zou and Donner 2008)."""
    first, second, correlation = a.interval(), b.interval(), _correlation(a, b)
    below = _error(a.value - first.lower, second.upper - b.value, correlation)
    above = _error(first.upper - a.value, b.value - second.lower, correlation)
    estimate = a.value - b.value
    return Interval(max(-1.0, estimate - below), estimate, min(1.0, estimate + above))


def _exponentiated(estimate: float, error: float) -> Interval | None:
    return Interval(exp(estimate - Z * error), exp(estimate), exp(estimate + Z * error)) if error < 100 else None


def risk_ratio(a: Risk, b: Risk) -> Interval | None:
    """None where a risk is zero, since the interval is found on the log scale."""
    if not a.value or not b.value:
        return None
    first, second = (sqrt(r.rarity * max(1 - r.value, min(r.rarity, 1) / 2) / r.value) for r in (a, b))
    return _exponentiated(log(a.value / b.value), _error(first, second, _correlation(a, b)))


def odds_ratio(a: Risk, b: Risk) -> Interval | None:
    if not (0 < a.value < 1 and 0 < b.value < 1):
        return None
    first, second = (sqrt(r.rarity / (r.value * (1 - r.value))) for r in (a, b))
    estimate = log(a.value / (1 - a.value)) - log(b.value / (1 - b.value))
    return _exponentiated(estimate, _error(first, second, _correlation(a, b)))


def cross_ratio(a: Risk, b: Risk, c: Risk, d: Risk) -> Interval | None:
    """Of ab / cd. In a fourfold table, this is Woolf's interval for the odds ratio."""
    if not (a.value and b.value and c.value and d.value):
        return None
    errors = a.errors / a.value + b.errors / b.value - c.errors / c.value - d.errors / d.value
    return _exponentiated(log(a.value * b.value / (c.value * d.value)), sqrt(float(errors @ errors)))
