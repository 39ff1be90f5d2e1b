"""Improve a placement by seeded simulated annealing. The causal order and the pins hold after every move."""

from __future__ import annotations

from math import inf, log
from random import Random

from cmreport.render.figures.graph.grid import Cell, Grid
from cmreport.render.figures.graph.levels import Levels
from cmreport.render.figures.graph.sketch import Sketch

EFFORT = 15_000
OWN_LANE = 0.45
HOT, COLD = 1.4, 0.1

Move = dict[int, Cell]


def arrange(levels: Levels, grid: Grid, tall: bool) -> None:
    """The effort is a number of moves, never a time, so the result is the same on every machine."""
    count = len(grid.cells)
    # Bitmaps grow with the graph, and each move with them.
    sweeps = min(4 * count, int(EFFORT / (count + len(levels.links)) / (1 + (count / 80) ** 2)))
    if sweeps:
        _Annealer(levels, grid, tall).run(sweeps, HOT if sweeps > 15 else 2 * COLD)


class _Annealer:
    def __init__(self, levels: Levels, grid: Grid, tall: bool) -> None:
        self.levels, self.grid = levels, grid
        self.random = Random(0).random
        self.sketch = Sketch(grid, levels.links, tall)
        self.touching: list[list[int]] = [[] for _ in grid.cells]
        for e, link in enumerate(levels.links):
            self.touching[link.tail].append(e)
            self.touching[link.head].append(e)
        self.standing: list[list[int]] = [[] for _ in range(grid.lanes[-1].stop)]
        for v, (_, lane) in enumerate(grid.cells):
            self.standing[lane].append(v)
        nodes, edges = range(len(grid.cells)), range(len(levels.links))
        self.sketch.drop(nodes, edges, self.sketch.price(nodes, edges, inf)[1])

    def run(self, sweeps: int, start: float) -> None:
        for sweep in range(sweeps + 1):
            heat = start * (COLD / start) ** (sweep / sweeps) if sweep < sweeps else 0.0
            for v in self.levels.order:
                self._choose([v], self._steps(v, 4 if heat > 2 * COLD else 7), heat)
                if move := self._push(v) if self.random() < 0.6 else self._swap(v):
                    self._choose(list(move), [move], heat)

    def _window(self, v: int) -> range:
        """The slots between a node's parents and its children; any slot, if pins leave none."""
        cells, levels = self.grid.cells, self.levels
        if v in self.grid.pins:
            return range(cells[v][0], cells[v][0] + 1)
        first = max([0, *(cells[link.tail][0] + link.step for link in levels.parents[v])])
        last = min([self.grid.slots - 1, *(cells[link.head][0] - link.step for link in levels.children[v])])
        return range(first, last + 1) or range(self.grid.slots)

    def _pick(self, options: range, near: int, reach: int) -> int:
        first, stop = max(options.start, near - reach), min(options.stop, near + reach + 1)
        return first + int(self.random() * (stop - first)) if first < stop else options[0 if near < first else -1]

    def _steps(self, v: int, count: int) -> list[Move]:
        slot, lane = self.grid.cells[v]
        slots, lanes = self._window(v), self.grid.lanes[self.levels.bands[v]]
        tried = [
            (self._pick(slots, slot, k * k), self._pick(lanes, lane, k * k)) for k in (1, 1, 2, 3, 1, 2, 4)[:count]
        ]
        for _ in range(count // 3 if self.touching[v] else 0):
            link = self.levels.links[self.touching[v][int(self.random() * len(self.touching[v]))]]
            near_slot, near_lane = self.grid.cells[link.tail + link.head - v]
            tried.append((self._pick(slots, near_slot, 2), self._pick(lanes, near_lane, 1)))
        return [{v: cell} for cell in dict.fromkeys(tried) if cell != (slot, lane)]

    def _push(self, v: int) -> Move:
        """Shift a node sideways, with the nodes that the order or their closeness drives before it."""
        grid, levels = self.grid, self.levels
        by = (-2, -1, 1, 2)[int(self.random() * 4)]
        move: Move = {}
        waiting = [v]
        while waiting:
            u = waiting.pop()
            if u in move:
                continue
            slot, lane = grid.cells[u]
            if u in grid.pins or not 0 <= slot + by < grid.slots or len(move) == 10:
                return {}
            move[u] = slot + by, lane
            for e in self.touching[u]:
                link = levels.links[e]
                other = link.tail + link.head - u
                room = grid.cells[link.head][0] - grid.cells[link.tail][0]
                driven = link.directed and (link.tail == u) == (by > 0) and room - abs(by) < link.step
                if driven or (link.measures and not room):
                    waiting.append(other)
            waiting += [w for w in self.standing[lane] if w != u and grid.clash(u, slot + by, w, grid.cells[w][0])]
        return move

    def _swap(self, v: int) -> Move:
        """Exchange the cells of two nodes of a band or, where the order forbids that, their lanes."""
        slot, lane = self.grid.cells[v]
        others = self.standing[self._pick(self.grid.lanes[self.levels.bands[v]], lane, 3)]
        if not others or (u := others[int(self.random() * len(others))]) == v:
            return {}
        other_slot, other_lane = self.grid.cells[u]
        joined = any(e in self.touching[u] for e in self.touching[v])
        if not joined and other_slot in self._window(v) and slot in self._window(u):
            return {v: (other_slot, other_lane), u: (slot, lane)}
        return {v: (slot, other_lane), u: (other_slot, lane)} if lane != other_lane else {}

    def _fits(self, move: Move) -> bool:
        grid = self.grid
        for v, (slot, lane) in move.items():
            for u in self.standing[lane]:
                if u not in move and grid.clash(v, slot, u, grid.cells[u][0]):
                    return False
        return len(move) == 1 or not any(
            u < v and here[1] == there[1] and grid.clash(v, here[0], u, there[0])
            for v, here in move.items()
            for u, there in move.items()
        )

    def _choose(self, nodes: list[int], moves: list[Move], heat: float) -> None:
        """Take one of the moves of these nodes, or stay, with chances that follow their prices at this heat."""
        moves = [move for move in moves if self._fits(move)]
        if not moves:
            return
        cells, sketch = self.grid.cells, self.sketch
        edges = list(dict.fromkeys(e for v in nodes for e in self.touching[v]))
        sketch.lift(nodes, edges)
        for v in nodes:
            self.standing[cells[v][1]].remove(v)
        best, taken, inks = inf, {v: cells[v] for v in nodes}, []
        for move in (taken, *moves):
            for v in nodes:
                cells[v] = move[v]
            # Gumbel noise turns "the cheapest" into a draw from the Boltzmann distribution.
            extra = heat * log(-log(self.random() or 0.5))
            extra += OWN_LANE * len({lane for _, lane in move.values() if not self.standing[lane]})
            price, drawn = sketch.price(nodes, edges, best - extra)
            if price + extra < best - 1e-6:
                best, taken, inks = price + extra, move, drawn
        for v in nodes:
            cells[v] = taken[v]
            self.standing[cells[v][1]].append(v)
        sketch.drop(nodes, edges, inks)
