"""The Jacobian test: the directions in which a submodel can move while all that is known about it stays the same.

Every state of the submodel is listed once, so a law and its gradient are each one weighted count. The parameters are
the logits of the tables' entries, against the first entry of each row.
"""

from __future__ import annotations

from functools import cached_property, lru_cache
from itertools import accumulate
from math import prod

import numpy as np

from cmreport.analysis.numeric.table import Array, IntractableError
from cmreport.analysis.witness.states import ANY, RECORDED, Cells, Nesting, cells, states
from cmreport.analysis.witness.submodel import Submodel
from cmreport.model.design import POPULATION
from cmreport.model.expression import Event, Probability

# Singular values, relative to the largest, are rounding error below the first and real above the second.
NOISE, SIGNAL = 1e-13, 1e-9
LEAST_SPEED = 1e-7
# Above the rounding error of a Gram matrix, and below the squares of most singular values.
RIDGE = 1e-11
MOST_NEWTON_STEPS = 9
# Keeps every probability well above zero, so that no proof rests on a failure of positivity.
LARGEST_LOGIT = 6.0


class Space:
    """A submodel's parameters, and its states under each set of actions."""

    def __init__(self, submodel: Submodel) -> None:
        self.submodel = submodel
        self.rows = {name: row for row, name in enumerate((POPULATION, *submodel.levels))}
        self.shapes = submodel.shapes
        self.offsets = list(accumulate(map(prod, self.shapes), initial=0))
        self.entries = self.offsets[-1]
        widths = np.array([shape[-1] for shape in self.shapes]).repeat([prod(shape[:-1]) for shape in self.shapes])
        self.row_starts = widths.cumsum() - widths
        self.row = np.arange(len(widths)).repeat(widths)
        self._nestings: dict[frozenset[str], Nesting] = {}
        self.free = (np.arange(self.entries) != self.row_starts[self.row]).nonzero()[0]

    def nesting(self, actions: frozenset[str]) -> Nesting:
        rows, submodel = self.rows, self.submodel
        if actions not in self._nestings:
            self._nestings[actions] = Nesting(
                (1, *submodel.levels.values()),
                tuple([0 if mechanism.name in actions else rows[mechanism.gate] for mechanism in submodel.mechanisms]),
                tuple([(rows[reading.variable], rows[reading.gate]) for reading in submodel.readings]),
            )
        return self._nestings[actions]

    def probabilities(self, logits: Array) -> Array:
        """All the tables' entries in a row, and then the constant one."""
        weights = np.ones(self.entries + 1, logits.dtype)
        weights[self.free] = np.exp(logits)
        weights[:-1] /= np.add.reduceat(weights[:-1], self.row_starts)[self.row]
        return weights

    def tables(self, logits: Array) -> list[Array]:
        pieces = np.split(self.probabilities(logits)[:-1], self.offsets[1:-1])
        return [piece.reshape(shape) for piece, shape in zip(pieces, self.shapes, strict=True)]


@lru_cache(maxsize=8)
def _picks(space: Space, actions: frozenset[str]) -> Array:
    """For each state, the entries whose product is its probability. A node that is set or forced to 0 picks the one."""
    nesting = space.nesting(actions)
    values = states(nesting)
    strides = [[0] * len(values) for _ in space.shapes]
    for i, mechanism in enumerate(space.submodel.mechanisms):
        if mechanism.name not in actions:
            strides[i][0], stride = space.offsets[i] - space.entries, 1
            for node, size in zip((mechanism.name, *mechanism.parents[::-1]), space.shapes[i][::-1], strict=True):
                strides[i][space.rows[node]] += stride
                stride *= size
    picks = np.array(strides, values.dtype) @ values
    picks *= values.take(nesting.gates, 0)
    picks += space.entries
    return np.asarray(picks, np.intp)


class Law:
    """The logarithms of those of a term's probabilities that are possible."""

    def __init__(self, space: Space, term: Probability) -> None:
        self.space, self.actions = space, frozenset(node for node, _ in term.do)
        self.nesting = space.nesting(self.actions)
        self.joint = self._cells(term.outcome + term.given + term.do)
        self.size = self.joint.size
        self.given = self._cells(term.given + term.do) if term.given else None
        if self.given:
            self.condition = self.given.cell[self.joint.examples]

    def _cells(self, event: Event) -> Cells:
        coded = [(self.space.rows[n], v if isinstance(v, int) else ANY if v == n else RECORDED) for n, v in event]
        return cells(self.nesting, tuple(coded))

    def values_in(self, cell: int) -> dict[str, int]:
        return dict(zip(self.space.rows, map(int, states(self.nesting)[:, self.joint.examples[cell]]), strict=True))

    def linearised(self, entries: Array) -> tuple[Array, Array]:
        """The logarithms, and their gradients with respect to the logits."""
        space, picks = self.space, _picks(self.space, self.actions)
        weights = entries.take(picks).prod(0)
        repeated = np.concatenate([weights] * len(picks))

        def counted(event: Cells) -> tuple[Array, Array]:
            """Each cell's log probability, and its gradient with respect to the entries' logarithms."""
            mass, width = event.sums(weights), len(entries)
            counts = np.bincount((picks + event.cell * width).ravel(), repeated, (event.size + 1) * width)
            return np.log(mass), counts.reshape(-1, width)[:-1, :-1] / mass[:, None]

        logs, counts = counted(self.joint)
        if self.given:
            below, fewer = counted(self.given)
            logs, counts = logs - below[self.condition], counts - fewer[self.condition]
        totals = np.add.reduceat(counts, space.row_starts, axis=1)
        return logs, counts.take(space.free, 1) - totals.take(space.row[space.free], 1) * entries[space.free]

    def slopes(self, weights: Array, changes: Array) -> Array:
        """How fast each probability changes, when the states' probabilities are these and change this fast."""
        top, rise = self.joint.sums(weights), self.joint.sums(changes)
        if not self.given:
            return rise
        bottom, fall = (self.given.sums(each)[self.condition] for each in (weights, changes))
        return np.asarray((rise - top * fall / bottom) / bottom)


@lru_cache(maxsize=256)
def _generic(parameters: int) -> tuple[Array, Array]:
    """Random logits, and a random direction."""
    rng = np.random.default_rng(parameters)
    return rng.uniform(-1.8, 1.8, parameters), rng.standard_normal(parameters)


def _damped_part(jacobian: Array, vector: Array) -> Array:
    """All of the vector's part in the null space, and a little of the rest, by ridge regression."""
    wide = len(jacobian) < len(vector)
    gram = jacobian @ jacobian.T if wide else jacobian.T @ jacobian
    gram.flat[:: len(gram) + 1] += RIDGE
    if wide:
        return np.asarray(vector - np.linalg.solve(gram, jacobian @ vector) @ jacobian)
    return np.asarray(np.linalg.solve(gram, RIDGE * vector))


class Tangent:
    """A generic model, and the directions from it along which all that is known stays the same."""

    def __init__(self, submodel: Submodel, most_work: int) -> None:
        self.space = Space(submodel)
        self.known = [law for term in submodel.known if (law := Law(self.space, term)).size]
        cells, parameters = sum(law.size for law in self.known), len(self.space.free)
        if cells * parameters * min(cells, parameters) > most_work:
            raise IntractableError
        self.start, self._noise = _generic(parameters)
        self.entries = self.space.probabilities(self.start)
        self.logs, jacobian = self._linearised(self.entries)
        self._rough = _damped_part(jacobian, self._noise)
        self._moves: dict[Probability, bool] = {}

    @cached_property
    def direction(self) -> Array:
        """A random one of them; zero if there is none. Raises IntractableError if the Jacobian's rank is in doubt."""
        _, jacobian = self._linearised(self.entries)
        seen, _, rank, sizes = np.linalg.lstsq(jacobian, jacobian @ self._noise, rcond=SIGNAL / 10)
        scale = sizes.max(initial=1)
        if ((sizes > NOISE * scale) & (sizes < SIGNAL * scale)).any():
            raise IntractableError
        return self._noise - seen if rank < len(seen) else np.zeros(len(seen))

    def moves(self, term: Probability) -> bool:
        """Whether the term changes along the direction. The rough one is far cheaper, and shows that most don't."""
        if term not in self._moves:
            law = Law(self.space, term)
            try:
                found = all(self.speeds(law, rough).max(initial=0) >= LEAST_SPEED for rough in (True, False))
            except IntractableError:
                found = False
            self._moves[term] = found
        return self._moves[term]

    def _linearised(self, entries: Array) -> tuple[Array, Array]:
        parts = [law.linearised(entries) for law in self.known] or [(np.zeros(0), np.zeros((0, len(self.start))))]
        if len(parts) == 1:
            return parts[0]
        return np.concatenate([logs for logs, _ in parts]), np.concatenate([rows for _, rows in parts])

    def speeds(self, law: Law, rough: bool = False) -> Array:
        """How fast each of a law's probabilities changes along the direction."""
        space, picks, rates = self.space, _picks(self.space, law.actions), np.zeros(len(self.entries))
        rates[space.free] = self._rough if rough else self.direction
        rates[:-1] -= np.add.reduceat((rates * self.entries)[:-1], space.row_starts)[space.row]
        weights = self.entries.take(picks).prod(0)
        return np.abs(law.slopes(weights, weights * rates.take(picks).sum(0)))

    def unseen_part(self, logits: Array, gradient: Array) -> Array:
        """The part of a gradient that lies in the null space of the Jacobian there."""
        _, jacobian = self._linearised(self.space.probabilities(logits))
        return np.asarray(gradient - np.linalg.lstsq(jacobian, jacobian @ gradient, rcond=SIGNAL / 10)[0])

    def restored(self, logits: Array) -> Array | None:
        """The nearby model that agrees with the first on all that is known, by Newton's method."""
        for _ in range(MOST_NEWTON_STEPS):
            if np.abs(logits).max() > LARGEST_LOGIT:
                break
            logs, jacobian = self._linearised(self.space.probabilities(logits))
            if np.abs(logs - self.logs).max(initial=0) < NOISE:
                return logits
            logits = logits + np.linalg.lstsq(jacobian, self.logs - logs, rcond=SIGNAL / 10)[0]
        return None


@lru_cache(maxsize=512)
def tangent_of(submodel: Submodel, most_work: int) -> Tangent | None:
    """None where the test would take too long. Queries and changed designs share these."""
    try:
        return Tangent(submodel, most_work)
    except IntractableError:
        return None
