"""Figures for the formats that can't be trusted with SVG and its fonts."""

from __future__ import annotations

from typing import NamedTuple

from cmreport.render import geometry
from cmreport.render.figures.draw import draw
from cmreport.render.figures.export import export_figure
from cmreport.report.document import Figure


class Bitmap(NamedTuple):
    """`width` is in points."""

    png: bytes
    width: float
    landscape: bool


def bitmap(figure: Figure) -> Bitmap:
    drawing = draw(figure.picture, geometry.TEXT_WIDTH)
    width = geometry.fitted_width(drawing.width, drawing.height, drawing.landscape)
    # A huge drawing is shrunk to the page, and needs no more dots than the page does.
    dpi = max(50, round(300 * width / drawing.width))
    return Bitmap(export_figure(figure.picture, ".png", None, dpi), width, drawing.landscape)
