"""Results to one document."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from importlib import import_module

from cmreport.analysis.results import Analysis
from cmreport.model.study import SECTIONS
from cmreport.report.context import Context
from cmreport.report.crossrefs import elements, mend_references
from cmreport.report.document import Document, Figure, Section


def compose(analysis: Analysis, names: Sequence[str] = ()) -> Document:
    """The report, with the named sections or else those that the design's `options` ask for."""
    study, options = analysis.design.study, analysis.design.options
    sections = tuple(write_sections(analysis, names or options.sections or SECTIONS))
    return Document(
        title=study.title or "Study design",
        sections=mend_references(sections),
        authors=study.authors,
        date=study.date,
        version=study.version,
        options=options,
    )


def write_sections(analysis: Analysis, names: Sequence[str]) -> Iterator[Section]:
    """Those of the named sections that apply, in the report's order. Each is worked out only when it is reached."""
    context = Context(analysis, names)
    written: list[Section] = []
    for name in SECTIONS:
        # Without data, the estimates' modules would take longer to import than most sections do to write.
        if name in names and (name != "estimates" or analysis.design.data):
            module = import_module(f"cmreport.report.sections.{name}")
            # A checklist points into the rest of the report.
            section = module.section(context, written) if name == "checklists" else module.section(context)
            if section:
                written.append(section)
                yield section


def figures(analysis: Analysis) -> Iterator[Figure]:
    """Every figure of the full report, the design diagram first."""
    for section in write_sections(analysis, [name for name in SECTIONS if name != "summary"]):
        yield from (element for element in elements(section) if isinstance(element, Figure))
