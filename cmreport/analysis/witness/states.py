"""Every state of a submodel, listed once. The arrows play no part, so many submodels share one list."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cmreport.analysis.numeric.table import Array

# A node is known by its row: 0 is the population, which is always 1; then come the mechanisms, and then the readings.
# An event gives each of its rows a value, or ANY, or RECORDED for any but NA.
ANY, RECORDED = -1, -2
RowEvent = tuple[tuple[int, int], ...]


class Nesting(NamedTuple):
    """The levels of each row, the gate of each mechanism, and the variable and the gate of each reading."""

    levels: tuple[int, ...]
    gates: tuple[int, ...]
    readings: tuple[tuple[int, int], ...]


@lru_cache(maxsize=256)
def states(nesting: Nesting) -> Array:
    """A column for each possible state. The values are floats, as only their matrix products are quick."""
    levels, gates, readings = nesting
    grid = np.indices((1, *levels[1 : len(gates) + 1]), np.float32).reshape(len(gates) + 1, -1)
    grid[0] = 1
    if gated := [row for row, gate in enumerate(gates, 1) if gate]:
        grid = grid[:, (grid[gated] <= grid[[gate for gate in gates if gate]]).all(0)]
    return np.vstack([grid, *(np.where(grid[gate], grid[variable], levels[variable]) for variable, gate in readings)])


class Cells(NamedTuple):
    """Each state's `cell` in an event, by the values of its free nodes; `size` where the event does not hold."""

    size: int
    cell: Array
    examples: Array

    def sums(self, weights: Array) -> Array:
        return np.bincount(self.cell, weights)[: self.size]


@lru_cache(maxsize=512)
def cells(nesting: Nesting, event: RowEvent) -> Cells:
    """The cells that are possible, in order, with one state of each as an example."""
    values = states(nesting)
    places, holds, count = np.zeros(len(values)), values[0] > 0, 1
    for row, value in reversed(event):
        if value >= 0:
            holds &= values[row] == value
            continue
        places[row] += count
        count *= nesting.levels[row]
        if value == RECORDED:
            holds &= values[row] < nesting.levels[row] - 1
    _, examples, cell = np.unique(np.where(holds, places @ values, np.inf), return_index=True, return_inverse=True)
    size = len(examples) - (not holds.all())
    return Cells(size, cell, examples[:size])
