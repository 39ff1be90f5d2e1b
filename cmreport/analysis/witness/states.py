"""Every state of a submodel, listed once. The arrows play no part, so many submodels share one list."""

from __future__ import annotations

from functools import lru_cache, reduce
from operator import and_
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


@lru_cache(maxsize=128)
def _grid(levels: tuple[int, ...], gates: tuple[int, ...]) -> Array:
    grid = np.indices(levels, np.float32).reshape(len(levels), -1)
    grid[0] = 1
    return grid[:, ((grid[1:] == 0) | (grid.take(gates, 0) == 1)).all(0)] if any(gates) else grid


@lru_cache(maxsize=256)
def states(nesting: Nesting) -> Array:
    """A column for each possible state. The values are floats, as only their matrix products are quick."""
    levels, gates, readings = nesting
    grid = _grid(levels[: len(gates) + 1], gates)
    if not readings:
        return grid
    variables, selections = zip(*readings, strict=True)
    missing = np.array([[levels[variable]] for variable in variables], np.float32)
    return np.concatenate([grid, np.where(grid.take(selections, 0), grid.take(variables, 0), missing)])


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
    places, count, conditions = [0] * len(values), 1, []
    for row, value in reversed(event):
        if value >= 0:
            conditions.append(values[row] == value)
            continue
        places[row] += count
        count *= nesting.levels[row]
        if value == RECORDED:
            conditions.append(values[row] < nesting.levels[row] - 1)
    # Single precision is much quicker, and holds whole numbers up to this one.
    codes = np.array(places, np.float32 if count < 1 << 24 else np.float64) @ values
    if conditions:
        codes[~reduce(and_, conditions)] = count
    order = codes.astype(np.min_scalar_type(count)).argsort(kind="stable")
    ranked, first, cell = codes.take(order), np.ones(len(codes), np.bool_), np.empty_like(order)
    np.not_equal(ranked[1:], ranked[:-1], out=first[1:])
    cell[order] = first.cumsum() - 1
    examples = order[first][: -1 if ranked[-1] == count else None]
    return Cells(len(examples), cell, examples)
