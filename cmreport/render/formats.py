"""A document as the files of one format."""

from __future__ import annotations

from cmreport.report.document import Document

SUFFIXES = (".html", ".pdf", ".md", ".qmd", ".docx", ".tex")


def render(document: Document, suffix: str, stem: str) -> dict[str, bytes]:
    """By path from the output's folder: `stem + suffix`, and for Markdown and LaTeX the files that it refers to."""
    name = stem + suffix
    match suffix:
        case ".html":
            from cmreport.render.html import page

            return {name: page(document).encode()}
        case ".pdf":
            from cmreport.render.html import print_page
            from cmreport.render.pdf import write_pdf

            return {name: write_pdf(print_page(document))}
    raise ValueError(f"{suffix} is not one of {SUFFIXES}")
