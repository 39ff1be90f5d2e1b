"""The geometry of a graph: choose a page and a size of card, place the cards, and route the edges."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise, product
from math import sqrt

from cmreport.render.figures.geometry import Box
from cmreport.render.figures.graph.arrange import placements
from cmreport.render.figures.graph.cards import PADDING, Card, make_cards, says_more
from cmreport.render.figures.graph.grid import GAP_ACROSS, GAP_DOWN, Grid, build_grid
from cmreport.render.figures.graph.levels import Levels, find_levels
from cmreport.render.figures.graph.routes import Route, route_edges
from cmreport.render.figures.graph.stairs import is_tangled, stairs
from cmreport.render.figures.lettering import Style
from cmreport.render.figures.page import Page
from cmreport.report.pictures import GraphPicture

STAGE = Style(8, bold=True)
STAGE_INDENT = 5.0
MARGIN = 11.0
# Another placement is tried, up to so many, if one route costs this much or the routes this much on average.
_MOST_TRIES, _BADLY, _UNTIDY = 4, 5.0, 0.9
_NARROWEST_COLUMN, _WIDEST_LABEL = 76.0, 66.0
# Routing needs positive coordinates, also for bows above the first lane.
_ORIGIN = 400 + 400j


@dataclass(frozen=True)
class Band:
    lines: Sequence[str]
    top: float
    bottom: float


@dataclass(frozen=True)
class Layout:
    """Cards, boxes and routes are in the picture's order. The stages' names take the strip left of `indent`."""

    cards: Sequence[Card]
    boxes: Sequence[Box]
    routes: Sequence[Route]
    bands: Sequence[Band]
    indent: float
    width: float
    height: float
    page: Page
    note: str = ""

    def widened(self, width: float) -> Layout:
        """The same graph in the middle of a wider figure."""
        by = (width - self.width) / 2
        boxes, routes = [box.moved(by) for box in self.boxes], [route.moved(by) for route in self.routes]
        return replace(self, boxes=boxes, routes=routes, width=width)


@dataclass(frozen=True)
class _Plan:
    page: Page
    indent: float
    cards: list[Card]
    grid: Grid

    @property
    def room(self) -> float:
        return self.page.width - self.indent - 2 * MARGIN


def lay_out(picture: GraphPicture, pages: Sequence[Page]) -> Layout:
    """On the first of `pages` that has room. A graph too large for all of them takes the room that it needs."""
    levels = find_levels(picture)
    if is_tangled(picture) and (layout := _as_stairs(picture, levels, pages)):
        return layout
    stages = [picture.rows[row] for row in sorted({node.row for node in picture.nodes})] if picture.rows else []
    plan = next(plan for plan in _plans(picture, levels, stages, pages) if _fits(plan))
    tall = 2 * sum(bool(card.lines) for card in plan.cards) > len(plan.cards)
    # The design diagram is worth more effort than the graphs derived from it, unless no placement can make it tidy.
    thorough = bool(stages) and len(picture.edges) <= 48
    tries = _MOST_TRIES if thorough and len(picture.edges) <= 2 * len(picture.nodes) else 1
    layouts = []
    for cells in islice(placements(levels, plan.grid, tall, thorough), tries):
        layouts.append(_routed(replace(plan, grid=replace(plan.grid, cells=cells)), levels, stages))
        prices = [route.price for route in layouts[-1].routes]
        if max(prices, default=0) < _BADLY and sum(prices) <= _UNTIDY * len(prices):
            break
    return min(layouts, key=lambda layout: _price(layout, levels))


def _price(layout: Layout, levels: Levels) -> float:
    """The routes' prices, and more for length, for height, and for data nodes that aren't under their variables."""
    price = layout.height / 50 + sum(route.price for route in layout.routes)
    for link in levels.links:
        span = layout.boxes[link.head].centre - layout.boxes[link.tail].centre
        price += abs(span) / 200 + (link.measures and abs(span.real) > 1)
    return price


def _routed(plan: _Plan, levels: Levels, stages: Sequence[str]) -> Layout:
    boxes, bands = _boxes(plan, levels, stages)
    strip = Box.enclosing(corner for box in boxes for corner in box.corners)
    spare = MARGIN + max(0.0, plan.room - strip.width) / 2
    routes = route_edges(boxes, levels.links, strip.left - spare + 3, strip.right + spare - 3)
    reach = Box.enclosing([*strip.grown(MARGIN if stages else 4).corners, *_outline(routes)])
    reach = reach._replace(left=max(reach.left, strip.left - spare), right=min(reach.right, strip.right + spare))
    top = min(reach.top, bands[0].top) if stages else reach.top
    bottom = max(reach.bottom, bands[-1].bottom) if stages else reach.bottom
    by = complex(plan.indent - reach.left, -top)
    limits = [0.0, *(band.top - top for band in bands[1:]), bottom - top]
    return Layout(
        plan.cards,
        [box.moved(by) for box in boxes],
        [route.moved(by) for route in routes],
        [Band(band.lines, *span) for band, span in zip(bands, pairwise(limits), strict=True) if stages],
        plan.indent,
        plan.indent + reach.width,
        bottom - top,
        plan.page,
    )


def _as_stairs(picture: GraphPicture, levels: Levels, pages: Sequence[Page]) -> Layout | None:
    for text_width, page in product((110, None), pages):
        cards = make_cards(picture, text_width, roomy=False)
        if flight := stairs(levels, cards, page.width, page.height):
            boxes, routes = flight
            last = boxes[levels.order[-1]]
            return Layout(cards, boxes, routes, (), 0.0, last.right + 1, last.bottom + 2, page, picture.stairs_note)
    return None


def _outline(routes: Sequence[Route]) -> Iterator[complex]:
    for route in routes:
        if len(route.pieces) > 1 or len(route.pieces[0]) > 2:
            yield from Box.enclosing(route.points(8)).grown(4).corners


def _indent(stages: Sequence[str], page: Page) -> float:
    """As narrow as the stages' longest word allows, since the cards need the width more."""
    if not stages:
        return 0.0
    longest = max(map(STAGE.longest_word, stages))
    allowed = min(max(longest, 0.1 * page.width), 0.24 * page.width, 85.0)
    lines = [line for stage in stages for line in STAGE.wrap(stage, allowed)]
    return STAGE_INDENT + max(map(STAGE.width, lines), default=0.0) + 2


def _plans(picture: GraphPicture, levels: Levels, stages: Sequence[str], pages: Sequence[Page]) -> Iterator[_Plan]:
    """From the most to the least wanted: with labels, with symbols alone, and on ever larger sheets."""

    def plan(page: Page, cards: list[Card]) -> _Plan:
        indent = _indent(stages, page)
        return _Plan(page, indent, cards, build_grid(levels, cards, page.width - indent - 2 * MARGIN, page.height))

    if any(map(says_more, picture.nodes)) and len(picture.nodes) <= 80:
        for page in pages:
            room = page.width - _indent(stages, page) - 2 * MARGIN + GAP_ACROSS
            widest = max(levels.bands.count(band) for band in levels.bands)
            wanted = max(levels.depth + bool(stages), min(widest, 4))
            for columns in range(min(wanted, int(room / _NARROWEST_COLUMN)), min(wanted, 3) - 1, -1):
                text_width = min(room / columns - GAP_ACROSS - 2 * PADDING, _WIDEST_LABEL)
                yield plan(page, make_cards(picture, text_width, roomy=True))
    bare = make_cards(picture, None, roomy=True)
    tight = make_cards(picture, None, roomy=False)
    area = sum((card.width + GAP_ACROSS) * (card.height + GAP_DOWN) for card in tight)
    for cards, page in product((bare, tight), pages):
        if page.width * page.height > area:
            yield plan(page, cards)
    width, height = pages[0].width, pages[0].height
    while True:
        width, height = width * 1.15, height * 1.3
        if width * height > 2 * area and width > 4 * levels.depth:
            yield plan(Page(width, height), bare)


def _fits(plan: _Plan) -> bool:
    grid = plan.grid
    labelled = any(card.lines for card in plan.cards)
    # Causal order is hard to see in very small steps, so they are kept for when nothing else is left to give up.
    step = grid.pitch * 0.24 if labelled or (not plan.page.landscape and plan.page.may_turn) else 3.0
    return grid.height <= plan.page.height and max(grid.widths) <= plan.room and (grid.pins != {} or grid.unit >= step)


def _boxes(plan: _Plan, levels: Levels, stages: Sequence[str]) -> tuple[list[Box], list[Band]]:
    """Drop the empty lanes, and spread the rest as far as the edges need and the page allows."""
    grid, cards = plan.grid, plan.cards
    heights: dict[int, float] = {}
    for (_, lane), card in zip(grid.cells, cards, strict=True):
        heights[lane] = max(heights.get(lane, 0.0), card.height)
    busy = sqrt(max(1.0, len(levels.links) / len(cards) / 1.2))
    spare = (plan.page.height - sum(heights.values())) / len(heights)
    gap = max(GAP_DOWN, min(spare, 21 * busy))
    slots = [slot for slot, _ in grid.cells]
    widest = (plan.room - max(grid.widths)) / max(max(slots) - min(slots), 1)
    unit = max(grid.unit, min(widest, grid.pitch / 2 * max(busy, 1.3 if stages else 1.15)))
    y, middles, bands = _ORIGIN.imag, {}, []
    for band, lanes in enumerate(grid.lanes):
        lines = STAGE.wrap(stages[band], plan.indent - STAGE_INDENT) if stages else []
        used = [lane for lane in lanes if lane in heights]
        needed = sum(heights[lane] + gap for lane in used)
        bands.append(Band(lines, y, y + max(needed, len(lines) * STAGE.leading + 6)))
        y += (bands[-1].bottom - y - needed) / 2
        for lane in used:
            middles[lane] = y + (heights[lane] + gap) / 2
            y += heights[lane] + gap
        y = bands[-1].bottom
    boxes = [
        Box.around(
            complex(_ORIGIN.real + slot * unit, middles[lane]), card.width, heights[lane] if card.lines else card.height
        )
        for (slot, lane), card in zip(grid.cells, cards, strict=True)
    ]
    return boxes, bands
