"""To and from dagitty's models."""

from __future__ import annotations

from cmreport.model.design import Design
from cmreport.model.errors import UsageError
from cmreport.spec.dagitty.from_design import export_dagitty
from cmreport.spec.dagitty.to_spec import import_dagitty


def from_dagitty(text: str, model: int | None = None) -> str:
    """The text of a spec, for `loads` or for a file. `model` chooses, from 1, if the text holds several."""
    return import_dagitty(text, "<text>", model)


def to_dagitty(design: Design, query: int | None = None) -> str:
    """The design's graph, with the exposure and outcome of `query` (from 1), or else of its first effect."""
    effects = {number: asked for number, asked in enumerate(design.queries, 1) if asked.term.do}
    if query not in (None, *effects):
        raise UsageError(f"the queries with do(...) are: {', '.join(map(str, effects)) or 'none'}")
    return export_dagitty(design, effects.get(query or min(effects, default=0)))
