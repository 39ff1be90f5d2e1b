"""The least that a node would cost at each spot, given those of its neighbours that are already placed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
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

    def __init__(
        self, levels: Levels, grid: Grid, prices: Sequence[Prices], windows: Sequence[tuple[int, int]]
    ) -> None:
        self.levels, self.prices = levels, prices
        # In rising order, which settles ties between offers.
        self.spots = [
            [lane * LANE + slot for lane in grid.lanes[band] for slot in range(first, last + 1)]
            for band, (first, last) in zip(levels.bands, windows, strict=True)
        ]
        self.aims = _aims(levels, grid)
        self.own: dict[tuple[int, bool], list[float]] = {}
        self.columns: dict[tuple[int, int, int], list[float]] = {}

    def _guidance(self, v: int, spot: int) -> float:
        slot, lane = self.aims[v]
        return OFF_AIM * (abs(spot % LANE - slot) + abs(spot // LANE - lane))

    def single(self, v: int, contacts: Sequence[Contact], spots: Sequence[int], spot: int) -> Offer:
        price = OFF_LEFT * (spot % LANE) * (v in self.levels.origins)
        for e, u in contacts:
            price += self.prices[e][spots[u] - spot if self.levels.links[e].tail == v else spot - spots[u]]
        return price, spot

    def only(self, v: int, contacts: Sequence[Contact], spots: Sequence[int]) -> Offering:
        """Just the spot that the node has in this list."""
        return lambda _: [self.single(v, contacts, spots, spots[v])]

    def for_node(self, v: int, contacts: Sequence[Contact], guided: bool) -> Offering:
        deciding, own = itemgetter(v, *(u for _, u in contacts)), self._own(v, guided)
        known: dict[object, list[Offer]] = {}

        def offers(spots: Sequence[int]) -> list[Offer]:
            if (found := known.get(key := deciding(spots))) is None:
                prices = iter(own)
                for e, u in contacts:
                    prices = map(add, prices, self._column(v, e, spots[u]))
                found = known[key] = sorted(zip(prices, self.spots[v], strict=True), key=_PRICE)
            return found

        return offers

    def _own(self, v: int, guided: bool) -> list[float]:
        if (v, guided) not in self.own:
            pull = OFF_LEFT * (v in self.levels.origins)
            self.own[v, guided] = [pull * (s % LANE) + (guided and self._guidance(v, s)) for s in self.spots[v]]
        return self.own[v, guided]

    def _column(self, v: int, e: int, other: int) -> list[float]:
        """An edge's least price with this node at each spot of its band."""
        if (column := self.columns.get((v, e, other))) is None:
            prices, way = self.prices[e], 1 if self.levels.links[e].head == v else -1
            column = self.columns[v, e, other] = [prices[way * (spot - other)] for spot in self.spots[v]]
        return column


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
