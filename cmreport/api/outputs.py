"""From results to the bytes of each output file."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from cmreport.api.results import Results
from cmreport.model.errors import UsageError

if TYPE_CHECKING:
    from cmreport.report.document import Document
    from cmreport.report.pictures import Picture

DOCUMENT_FORMATS = (".html", ".pdf", ".md", ".qmd", ".docx", ".tex", ".json")
FIGURE_FORMATS = (".svg", ".pdf", ".png", ".tiff", ".tif", ".dot")
WIDTHS_MM = (40, 1000)
RESOLUTIONS_DPI = (36, 2400)


@dataclass(frozen=True)
class FigureChoice:
    """With an `id`, every output is that figure; without, only picture formats are, and show the design diagram."""

    id: str | None = None
    width_mm: float = 170
    dpi: int = 300


def check_request(paths: Sequence[Path], figure: FigureChoice) -> None:
    """Refuse what can't be written, before any work is done."""
    formats = FIGURE_FORMATS if figure.id else tuple(dict.fromkeys(DOCUMENT_FORMATS + FIGURE_FORMATS))
    for path in paths:
        if path.suffix.lower() not in formats:
            subject = "a figure" if figure.id else "an output"
            raise UsageError(f"{path}: the name of {subject} must end in one of {', '.join(formats)}")
    for name, value, (least, most), unit in (
        ("width", figure.width_mm, WIDTHS_MM, "mm"),
        ("resolution", figure.dpi, RESOLUTIONS_DPI, "dpi"),
    ):
        if not least <= value <= most:
            raise UsageError(f"a figure's {name} must be from {least} to {most} {unit}")


class Outputs:
    """Makes any number of files from one document."""

    def __init__(self, results: Results, figure: FigureChoice) -> None:
        self._results, self._figure = results, figure

    def files(self, path: Path) -> dict[Path, bytes]:
        """The file at `path`, and the figures that go beside it in some formats."""
        suffix = path.suffix.lower()
        if self._figure.id or suffix not in DOCUMENT_FORMATS:
            from cmreport.render.figures.export import export_figure

            return {path: export_figure(self._picture, suffix, self._figure.width_mm, self._figure.dpi)}
        if suffix == ".json":
            report = self._results.to_json(advice=True)
            if self._results.design.options.blind:
                # A path can hold its owner's name.
                report["spec"] = ""
            return {path: (json.dumps(report, indent=1, ensure_ascii=False) + "\n").encode()}
        from cmreport.render.formats import render

        rendered = render(self._document, suffix, path.stem)
        return {path if str(name) == path.stem + suffix else path.parent / name: rendered[name] for name in rendered}

    @cached_property
    def _document(self) -> Document:
        from cmreport.report.compose import compose

        return compose(self._results)

    @cached_property
    def _picture(self) -> Picture:
        from cmreport.report.compose import figures

        ids = []
        for figure in figures(self._results):
            if figure.id == (self._figure.id or "design"):
                return figure.picture
            ids.append(figure.id)
        raise UsageError(f"this report has no figure '{self._figure.id}'; it has {', '.join(ids)}")
