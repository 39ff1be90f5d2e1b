"""The works cited, and what the report was made from."""

from __future__ import annotations

from pathlib import PurePath

from cmreport.report.citations import WORKS, Work
from cmreport.report.context import Context
from cmreport.report.document import Block, Items, Paragraph, Section, Span, Text
from cmreport.version import VERSION


def section(context: Context) -> Section:
    colophon = _colophon(context)
    works = sorted((WORKS[key] for key in context.cited), key=lambda work: (work.authors.lower(), work.year))
    blocks: tuple[Block, ...] = (Items(tuple(_entry(work) for work in works)), Paragraph(Span("note", colophon)))
    return Section("references", "References", blocks, numbered=False)


def _entry(work: Work) -> Text:
    venue: Text = (Span("emphasis", work.venue), ", ") if work.venue else ()
    return (f"{work.authors} ({work.year}). {work.title}. ", venue, f"{work.place}.")


def _colophon(context: Context) -> Text:
    study, options = context.design.study, context.design.options
    made = f"This report follows {context.cite_in_text('karvanen2015')}. It was made with cmreport {VERSION}"
    # With the hash, anyone could test guesses at a withheld count or author.
    if options.blind or options.threshold > 1 or not study.digest:
        return f"{made}."
    name = PurePath(study.source).name
    source: Text = "a spec" if name.startswith("<") else Span("code", name)
    return (f"{made} from ", source, ", whose SHA-256 hash is ", Span("code", study.digest), ".")
