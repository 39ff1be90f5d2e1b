"""Improve a placement by seeded simulated annealing. Moves keep the pins, and the causal order as far as pins allow."""

from __future__ import annotations

from itertools import combinations
from math import inf, log
from random import Random

from cmreport.render.figures.graph.grid import Cell, Grid
from cmreport.render.figures.graph.levels import Levels, Link
from cmreport.render.figures.graph.sketch import Sketch

EFFORT = 15_000
OWN_LANE = 0.8
OFF_LEFT = 0.8
SWAPPED = 1.5
HOT, COLD = 3.5, 0.2
MOST_SHOVED = 8

Move = dict[int, Cell]


def arrange(levels: Levels, grid: Grid, tall: bool, seed: int) -> None:
    """The effort is a number of moves, never a time, so the result is the same on every machine."""
    count = len(grid.cells)
    # Bitmaps grow with the graph, and each move with them.
    sweeps = min(3 * count, int(EFFORT / (count + len(levels.links)) / (1 + (count / 80) ** 2)))
    if sweeps:
        _Annealer(levels, grid, tall, seed).run(sweeps, HOT if sweeps > 15 else 2 * COLD)


class _Annealer:
    def __init__(self, levels: Levels, grid: Grid, tall: bool, seed: int) -> None:
        self.levels, self.grid = levels, grid
        self.random = Random(seed).random
        self.sketch = Sketch(grid, levels.links, tall)
        self.touching: list[list[int]] = [[] for _ in grid.cells]
        for e, link in enumerate(levels.links):
            self.touching[link.tail].append(e)
            self.touching[link.head].append(e)
        self.standing: list[list[int]] = [[] for _ in range(grid.lanes[-1].stop)]
        for v, (_, lane) in enumerate(grid.cells):
            self.standing[lane].append(v)
        # A reader pairs the data nodes of a stage with their variables by their order from left to right.
        self.rivals: list[list[tuple[Link, Link]]] = [[] for _ in grid.cells]
        for one, other in combinations([link for link in levels.links if link.measures], 2):
            if levels.bands[one.head] == levels.bands[other.head]:
                for v in (one.tail, one.head, other.tail, other.head):
                    self.rivals[v].append((one, other))
        nodes, edges = range(len(grid.cells)), range(len(levels.links))
        self.sketch.drop(nodes, edges, self.sketch.price(nodes, edges, inf)[1])

    def run(self, sweeps: int, start: float) -> None:
        for sweep in range(sweeps + 1):
            heat = start * (COLD / start) ** (sweep / sweeps) if sweep < sweeps else 0.0
            for v in self.levels.order:
                self._choose([v], self._steps(v, 4 if heat > 1.5 * COLD else 7), heat)
                for _ in range(2):
                    if move := self._shove(v):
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
        """One of the options within reach, or else the nearest."""
        first = near - reach if near - reach > options.start else options.start
        stop = near + reach + 1 if near + reach < options.stop else options.stop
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

    def _shove(self, v: int) -> Move:
        """Move a node regardless of others, who make way as the order and their widths demand. Empty if they can't."""
        grid, levels, cells, random = self.grid, self.levels, self.grid.cells, self.random
        from_slot, from_lane = cells[v]
        slots = range(levels.before[v], grid.slots - levels.after[v])
        slot = from_slot if v in grid.pins else self._pick(slots, from_slot, 2 if random() < 0.7 else 5)
        lane = from_lane if random() < 0.4 else self._pick(grid.lanes[levels.bands[v]], from_lane, 3)
        move, waiting = {v: (slot, lane)}, [v] * ((slot, lane) != cells[v])
        while waiting:
            u = waiting.pop()
            slot, lane = move[u]
            if not 0 <= slot < grid.slots or len(move) > MOST_SHOVED or grid.pins.get(u, slot) != slot:
                return {}
            driven = []
            for link in levels.children[u]:
                other_slot, other_lane = move.get(link.head) or cells[link.head]
                if other_slot < slot + link.step or (link.measures and other_slot == cells[u][0] != slot):
                    driven.append((link.head, (slot + link.step, other_lane)))
            for link in levels.parents[u]:
                other_slot, other_lane = move.get(link.tail) or cells[link.tail]
                if other_slot > slot - link.step:
                    driven.append((link.tail, (slot - link.step, other_lane)))
            for w in self.standing[lane]:
                other_slot = cells[w][0]
                if w in move or not grid.clash(u, slot, w, other_slot):
                    continue
                if u == v and lane != from_lane and random() < 0.7:
                    driven.append((w, (from_slot if random() < 0.5 else other_slot, from_lane)))
                    continue
                way = 1 if other_slot > slot or (other_slot == slot and slot > cells[u][0]) else -1
                while grid.clash(u, slot, w, other_slot):
                    other_slot += way
                driven.append((w, (other_slot, lane)))
            for w, cell in driven:
                # A node is only ever driven one way, so that the shoving ends.
                if w == v or (w in move and (cell[0] - move[w][0]) * (move[w][0] - cells[w][0]) < 0):
                    return {}
                move[w] = cell
                waiting.append(w)
        return move if move[v] != cells[v] else {}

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
        origins = [v for v in self.levels.origins if v in nodes]
        rivals = [pair for v in nodes for pair in self.rivals[v]]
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
            for v in origins:
                extra += OFF_LEFT * cells[v][0]
            for one, other in rivals:
                if (cells[one.tail][0] - cells[other.tail][0]) * (cells[one.head][0] - cells[other.head][0]) < 0:
                    extra += SWAPPED
            price, drawn = sketch.price(nodes, edges, best - extra)
            if price + extra < best - 1e-6:
                best, taken, inks = price + extra, move, drawn
        for v in nodes:
            cells[v] = taken[v]
            self.standing[cells[v][1]].append(v)
        sketch.drop(nodes, edges, inks)
