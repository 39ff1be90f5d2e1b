"""The least that a node would cost at each of some spots, given those of its neighbours that are already placed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from operator import add, itemgetter

from cmreport.render.figures.graph.grid import Grid
from cmreport.render.figures.graph.levels import Levels, Link
from cmreport.render.figures.graph.sketch import LANE, Prices

# Prices of a slot, in crossings: right of the left edge, for an origin; and away from a node's aim.
OFF_LEFT = 0.8
OFF_AIM = 0.1

# A price and a spot.
Offer = tuple[float, int]
# An edge, and the node at its other end.
Contact = tuple[int, int]
# From a list of the other nodes' spots to a node's offers, cheapest first.
Offering = Callable[[Sequence[int]], list[Offer]]
_PRICE = itemgetter(0)


class Offers:
    """While few nodes are placed, little else tells where the rest need room, so each is guided towards an aim."""

    def __init__(self, levels: Levels, grid: Grid, prices: Sequence[Prices]) -> None:
        self.levels, self.prices, self.aims = levels, prices, _aims(levels, grid)

    def own(self, v: int, spots: Sequence[int], guided: bool) -> list[float]:
        """What each spot costs a node, whatever its edges."""
        pull = OFF_LEFT * (v in self.levels.origins)
        if not guided:
            return [pull * (spot % LANE) for spot in spots]
        slot, lane = self.aims[v]
        return [pull * (s % LANE) + OFF_AIM * (abs(s % LANE - slot) + abs(s // LANE - lane)) for s in spots]

    def for_node(self, v: int, contacts: Sequence[Contact], spots: Sequence[int], guided: bool) -> Offering:
        """Of offers that cost the same, the one whose spot is listed first comes first."""
        deciding, own = itemgetter(v, *[u for _, u in contacts]), self.own(v, spots, guided)
        known: dict[object, list[Offer]] = {}
        columns: dict[tuple[int, int], list[float]] = {}

        def offers(others: Sequence[int]) -> list[Offer]:
            if (found := known.get(key := deciding(others))) is None:
                prices: Iterable[float] = own
                for e, u in contacts:
                    if (column := columns.get((e, others[u]))) is None:
                        column = columns[e, others[u]] = self._column(v, e, others[u], spots)
                    prices = map(add, prices, column)
                found = known[key] = sorted(zip(prices, spots, strict=True), key=_PRICE)
            return found

        return offers

    def _column(self, v: int, e: int, other: int, spots: Sequence[int]) -> list[float]:
        """An edge's least price with this node at each of the spots."""
        prices = self.prices[e]
        if self.levels.links[e].head == v:
            return [prices[spot - other] for spot in spots]
        return [prices[other - spot] for spot in spots]


def _aims(levels: Levels, grid: Grid) -> list[tuple[float, float]]:
    """Halfway between a node's earliest and latest column; high in its band if it has causal arrows, and else low."""

    def columns(link: Link) -> float:
        return link.step or (0 if link.measures else 0.3)

    before, after = [0.0] * len(grid.cells), [0.0] * len(grid.cells)
    for v in levels.order:
        before[v] = max((before[link.tail] + columns(link) for link in levels.parents[v]), default=0)
    for v in reversed(levels.order):
        after[v] = max((after[link.head] + columns(link) for link in levels.children[v]), default=0)
    depth = max(*before, 0.1)
    scale = min(grid.pitch / grid.unit, (grid.slots - 1) / depth)
    margin = 0.3 * (grid.slots - 1 - depth * scale)
    aims = []
    for v, band in enumerate(levels.bands):
        causal = any(link.style.startswith("causal") for link in (*levels.parents[v], *levels.children[v]))
        lane = grid.lanes[band].start + (len(grid.lanes[band]) - 1) * (0.35 if causal else 0.6)
        aims.append((margin + (before[v] + depth - after[v]) / 2 * scale, lane))
    return aims
