"""The document as HTML, for screens and for print."""

from cmreport.render.html.pages import SiteFrame, fragment, page, print_page, prose_html, shared_assets

__all__ = ["SiteFrame", "fragment", "page", "print_page", "prose_html", "shared_assets"]
