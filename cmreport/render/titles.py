"""What stands under a document's title, in every format."""

from __future__ import annotations

from cmreport.report.document import Document


def byline(document: Document) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """Authors and affiliations, each with the mark that links them. Blind review has neither."""
    authors = () if document.options.blind else document.authors
    places = list(dict.fromkeys(author.affiliation for author in authors if author.affiliation))
    linked = len({author.affiliation for author in authors}) > 1
    marks = {place: str(number) if linked else "" for number, place in enumerate(places, 1)}
    return [(author.name, marks.get(author.affiliation, "")) for author in authors], list(marks.items())


def edition(document: Document) -> str:
    version = f"Version {document.version}" if document.version[:1].isdigit() else document.version
    return " · ".join(part for part in (version, document.date) if part)
