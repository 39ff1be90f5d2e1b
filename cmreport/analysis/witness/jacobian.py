"""The Jacobian test: the directions in which a submodel can move while all that is known about it stays the same.

Every state of the submodel is listed once, so a law and its gradient are each one weighted count. The parameters are
the logits of the tables' entries, against the first entry of each row.
"""

from __future__ import annotations

from functools import lru_cache
from math import prod

import numpy as np

from cmreport.analysis.numeric.table import Array, IntractableError
from cmreport.analysis.witness.submodel import Submodel
from cmreport.model.design import POPULATION
from cmreport.model.expression import Event, Probability

# Singular values, relative to the largest, are rounding error below the first and real above the second.
NOISE, SIGNAL = 1e-13, 1e-9
MOST_NEWTON_STEPS = 9
# Keeps every probability well above zero, so that no proof rests on a failure of positivity.
LARGEST_LOGIT = 6.0


class Space:
    """A submodel's parameters, and its states under each set of actions."""

    def __init__(self, submodel: Submodel) -> None:
        self.submodel = submodel
        self.shapes = [submodel.shape(mechanism) for mechanism in submodel.mechanisms]
        self.offsets = np.cumsum([0, *map(prod, self.shapes)])
        self.entries = int(self.offsets[-1])
        widths = np.repeat([shape[-1] for shape in self.shapes], [prod(shape[:-1]) for shape in self.shapes])
        self.row_starts = np.cumsum(widths) - widths
        self.row = np.repeat(np.arange(len(widths)), widths)
        self.free = np.flatnonzero(np.arange(self.entries) != self.row_starts[self.row])
        self._worlds: dict[frozenset[str], tuple[dict[str, Array], Array]] = {}

    def world(self, actions: frozenset[str]) -> tuple[dict[str, Array], Array]:
        """Each node's value in each possible state, and the entries whose product is that state's probability."""
        if actions not in self._worlds:
            mechanisms = self.submodel.mechanisms
            place = {mechanism.name: i for i, mechanism in enumerate(mechanisms)}
            grid = np.indices([mechanism.levels for mechanism in mechanisms]).reshape(len(mechanisms), -1)
            for mechanism in mechanisms:
                if mechanism.gate != POPULATION and mechanism.name not in actions:
                    grid = grid[:, grid[place[mechanism.name]] <= grid[place[mechanism.gate]]]
            values = dict(zip(place, grid, strict=True))
            for reading in self.submodel.readings:
                value, missing = values[reading.variable], self.submodel.levels[reading.variable]
                values[reading.name] = (
                    value if reading.gate == POPULATION else np.where(values[reading.gate], value, missing)
                )
            # The entry after the last is a constant one, for nodes that are set or forced to 0.
            picks = np.full(grid.shape, self.entries)
            for i, mechanism in enumerate(mechanisms):
                if mechanism.name not in actions:
                    axes = [values[node] for node in (*mechanism.parents, mechanism.name)]
                    live = True if mechanism.gate == POPULATION else values[mechanism.gate] == 1
                    np.add(np.ravel_multi_index(axes, self.shapes[i]), self.offsets[i], out=picks[i], where=live)
            self._worlds[actions] = values, picks
        return self._worlds[actions]

    def probabilities(self, logits: Array) -> Array:
        """All the tables' entries in a row, and then the constant one."""
        weights = np.ones(self.entries + 1, logits.dtype)
        weights[self.free] = np.exp(logits)
        weights[:-1] /= np.add.reduceat(weights[:-1], self.row_starts)[self.row]
        return weights

    def tables(self, logits: Array) -> list[Array]:
        pieces = np.split(self.probabilities(logits)[:-1], self.offsets[1:-1])
        return [piece.reshape(shape) for piece, shape in zip(pieces, self.shapes, strict=True)]


class Cells:
    """The states in which an event holds, grouped by the values of its free nodes."""

    def __init__(self, space: Space, event: Event, actions: frozenset[str]) -> None:
        values, picks = space.world(actions)
        levels = space.submodel.levels
        self.code, holds = np.zeros(picks.shape[1], int), np.ones(picks.shape[1], bool)
        for node, value in event:
            if isinstance(value, int):
                holds &= values[node] == value
                continue
            self.code = self.code * levels[node] + values[node]
            if value != node:
                holds &= values[node] < levels[node] - 1
        states = np.flatnonzero(holds)
        self.codes, first, self.cell = np.unique(self.code[states], return_index=True, return_inverse=True)
        self.examples = states[first]
        self.picks = picks[:, states]

    def shares(self, entries: Array) -> tuple[Array, Array]:
        """Each cell's log probability, and each state's share of its cell."""
        weights = entries[self.picks].prod(0)
        mass = np.bincount(self.cell, weights)
        return np.log(mass), weights / mass[self.cell]

    def counts(self, entries: Array) -> tuple[Array, Array]:
        """Each cell's log probability, and its gradient with respect to the entries' logarithms."""
        logs, shares = self.shares(entries)
        places = (self.picks + self.cell * len(entries)).ravel()
        counts = np.bincount(places, np.tile(shares, len(self.picks)), len(logs) * len(entries))
        return logs, counts.reshape(len(logs), -1)[:, :-1]


class Law:
    """The logarithms of those of a term's probabilities that are possible."""

    def __init__(self, space: Space, term: Probability) -> None:
        self.space, self.actions = space, frozenset(node for node, _ in term.do)
        self.joint = Cells(space, term.outcome + term.given + term.do, self.actions)
        self.size = len(self.joint.codes)
        self.given = Cells(space, term.given + term.do, self.actions) if term.given else None
        if self.given:
            self.condition = np.searchsorted(self.given.codes, self.given.code[self.joint.examples])

    def values_in(self, cell: int) -> dict[str, int]:
        values, _ = self.space.world(self.actions)
        return {node: int(column[self.joint.examples[cell]]) for node, column in values.items()}

    def linearised(self, entries: Array) -> tuple[Array, Array]:
        """The logarithms, and their gradients with respect to the logits."""
        space = self.space
        logs, counts = self.joint.counts(entries)
        if self.given:
            below, fewer = self.given.counts(entries)
            logs, counts = logs - below[self.condition], counts - fewer[self.condition]
        totals = np.add.reduceat(counts, space.row_starts, axis=1)
        return logs, counts[:, space.free] - totals[:, space.row[space.free]] * entries[space.free]

    def slopes(self, entries: Array, rates: Array) -> Array:
        """How fast each probability changes when the entries' logarithms change at these rates."""

        def along(cells: Cells) -> tuple[Array, Array]:
            logs, shares = cells.shares(entries)
            return logs, np.bincount(cells.cell, shares * rates[cells.picks].sum(0))

        logs, slopes = along(self.joint)
        if self.given:
            below, less = along(self.given)
            logs, slopes = logs - below[self.condition], slopes - less[self.condition]
        return np.asarray(np.exp(logs) * slopes)


class Tangent:
    """A generic model, and a random `direction` from it along which all that is known stays the same."""

    def __init__(self, submodel: Submodel, most_work: int) -> None:
        self.space = Space(submodel)
        self.known = [law for term in submodel.known if (law := Law(self.space, term)).size]
        cells, parameters = sum(law.size for law in self.known), len(self.space.free)
        if cells * parameters * min(cells, parameters) > most_work:
            raise IntractableError
        rng = np.random.default_rng(parameters)
        self.start = rng.uniform(-1.8, 1.8, parameters)
        self.entries = self.space.probabilities(self.start)
        self.logs, jacobian = self._linearised(self.start)
        _, sizes, basis = np.linalg.svd(jacobian, full_matrices=False)
        scale = sizes.max(initial=1)
        if ((sizes > NOISE * scale) & (sizes < SIGNAL * scale)).any():
            raise IntractableError
        seen = basis[sizes >= SIGNAL * scale]
        noise = rng.standard_normal(parameters)
        self.direction = noise - (seen @ noise) @ seen if len(seen) < parameters else np.zeros(parameters)
        self.rates = np.zeros(len(self.entries))
        self.rates[self.space.free] = self.direction
        self.rates[:-1] -= np.add.reduceat((self.rates * self.entries)[:-1], self.space.row_starts)[self.space.row]

    def _linearised(self, logits: Array) -> tuple[Array, Array]:
        entries = self.space.probabilities(logits)
        parts = [(np.zeros(0), np.zeros((0, len(logits)))), *(law.linearised(entries) for law in self.known)]
        return np.concatenate([logs for logs, _ in parts]), np.concatenate([rows for _, rows in parts])

    def speeds(self, law: Law) -> Array:
        """How fast each of a law's probabilities changes along the direction."""
        return np.abs(law.slopes(self.entries, self.rates)) if law.size else np.zeros(0)

    def unseen_part(self, logits: Array, gradient: Array) -> Array:
        """The part of a gradient that lies in the null space of the Jacobian there."""
        _, jacobian = self._linearised(logits)
        return np.asarray(gradient - np.linalg.lstsq(jacobian, jacobian @ gradient, rcond=SIGNAL / 10)[0])

    def restored(self, logits: Array) -> Array | None:
        """The nearby model that agrees with the first on all that is known, by Newton's method."""
        for _ in range(MOST_NEWTON_STEPS):
            if np.abs(logits).max() > LARGEST_LOGIT:
                break
            logs, jacobian = self._linearised(logits)
            if np.abs(logs - self.logs).max(initial=0) < NOISE:
                return logits
            logits = logits + np.linalg.lstsq(jacobian, self.logs - logs, rcond=SIGNAL / 10)[0]
        return None


@lru_cache(maxsize=48)
def tangent_of(submodel: Submodel, most_work: int) -> Tangent | None:
    """None where the test would take too long or its rank is in doubt. Queries and changed designs share these."""
    try:
        return Tangent(submodel, most_work)
    except IntractableError:
        return None
