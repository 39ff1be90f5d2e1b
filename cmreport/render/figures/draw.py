"""Any picture as SVG."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from cmreport.render.figures.canvas import Drawing
from cmreport.render.figures.flow import draw_flow
from cmreport.render.figures.forest import draw_forest
from cmreport.render.figures.graph.paint import draw_graph
from cmreport.render.figures.page import Page
from cmreport.render.figures.patterns import draw_patterns
from cmreport.render.geometry import FIGURE_HEIGHT, LANDSCAPE_FIGURE_HEIGHT, LANDSCAPE_WIDTH
from cmreport.report.pictures import FlowPicture, ForestPicture, GraphPicture, PatternPicture, Picture

__all__ = ["Drawing", "draw", "draw_on"]


@lru_cache(maxsize=64)
def draw(picture: Picture, width_pt: float) -> Drawing:
    """Lay a picture out for a page whose text is this wide. One that needs it asks for a landscape page instead."""
    if width_pt >= LANDSCAPE_WIDTH:
        return draw_on(picture, [Page(width_pt, FIGURE_HEIGHT)])
    turned = Page(LANDSCAPE_WIDTH, LANDSCAPE_FIGURE_HEIGHT, landscape=True)
    return draw_on(picture, [Page(width_pt, FIGURE_HEIGHT, may_turn=True), turned])


def draw_on(picture: Picture, pages: Sequence[Page]) -> Drawing:
    """Lay a picture out for the first of these pages that has room for it."""
    match picture:
        case GraphPicture():
            return draw_graph(picture, pages)
        case FlowPicture():
            return draw_flow(picture, pages)
        case ForestPicture():
            return draw_forest(picture, pages)
        case PatternPicture():
            return draw_patterns(picture, pages)
