"""A Markdown file as a page of the site, with its links led to pages and its images copied."""

from __future__ import annotations

import posixpath
import re
from html import escape, unescape
from pathlib import PurePosixPath
from urllib.parse import unquote

from cmreport.model.errors import InputError, Position, Problem
from cmreport.render.html import prose_html
from cmreport.site.build import Built, Site
from cmreport.site.layout import ASSETS, markdown_page, url_from
from cmreport.site.manifest import stamp
from cmreport.site.sources import INDEX, Source, is_inside

MOST_PAGE_BYTES = 2_000_000
MOST_IMAGE_BYTES = 20_000_000
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")
_FRONT_MATTER = re.compile(r"\A---\n(\w+:.*?)\n---\n", re.DOTALL)
_TITLE = re.compile(r"""^title:\s*["']?(.*?)["']?\s*$""", re.MULTILINE)
_LINK = re.compile(r'<a href="(?P<url>[^"]*)"[^>]*>(?P<content>.*?)</a>')
# A report's prose leaves an image as it was typed.
_IMAGE = re.compile(r"<(code|pre)\b.*?</\1>|!\[(?P<text>[^][]*)\]\((?P<url>[^\s()<]+)(?: [^()<]*)?\)", re.DOTALL)
_ADDRESS = re.compile(r"[A-Za-z]+:|#|$")
_HEADING = re.compile(r"<h(?P<level>\d)[^>]*>(?P<content>.*?)</h\d>")


def build_markdown(site: Site, source: Source) -> Built:
    links = _Links(site, source)
    text, title = _read(source), ""
    if front := _FRONT_MATTER.match(text):
        text, title = text[front.end() :], "".join(_TITLE.findall(front[1])[:1])
    body = _IMAGE.sub(links.image, _LINK.sub(links.link, prose_html(text)))
    if (first := _HEADING.match(body)) and first["level"] == "1":
        body, title = body[first.end() :], _plain(first["content"])
    body = _with_anchors(body)
    if source.page == INDEX:
        return Built(links.inputs, links.images, {"kind": "introduction", "title": title, "body": body})
    title = title or PurePosixPath(source.name).stem
    words = " ".join(dict.fromkeys(_plain(body.replace("><", "> <")).lower().split()))
    files = {source.page: markdown_page(source.page, title, body), **links.images}
    return Built(links.inputs, files, {"kind": "page", "page": source.page, "title": title, "words": words})


def _read(source: Source) -> str:
    whole = Position(str(source.path))
    if source.path.stat().st_size > MOST_PAGE_BYTES:
        raise InputError(Problem(whole, f"This page is over the limit of {MOST_PAGE_BYTES // 10**6} MB."))
    try:
        return source.path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(Problem(whole, "This file is not UTF-8 text.", "Save it as UTF-8.")) from error


def _plain(html: str) -> str:
    return unescape(re.sub("<[^>]*>", "", html))


def _with_anchors(html: str) -> str:
    """Give headings the ids that GitHub does, so that links to them work in both places."""
    used: dict[str, int] = {}

    def anchored(heading: re.Match[str]) -> str:
        slug = re.sub(r"[^\w -]", "", _plain(heading["content"]).lower()).replace(" ", "-") or "section"
        used[slug] = used.get(slug, -1) + 1
        id = f"{slug}-{used[slug]}" if used[slug] else slug
        return f'<h{heading["level"]} id="{id}">{heading["content"]}</h{heading["level"]}>'

    return _HEADING.sub(anchored, html)


class _Links:
    """Collects the images that a page shows. A link to anything that the site doesn't hold becomes plain text."""

    def __init__(self, site: Site, source: Source) -> None:
        self.site, self.source = site, source
        self.inputs = {source.name: stamp(source.path)}
        self.images: dict[str, bytes] = {}
        self.places = {name: other.page for other in site.sources for name in (other.name, other.page)}
        downloads = (PurePosixPath(other.page) for other in site.sources if other.is_spec)
        self.generated = {str(page.with_suffix(suffix)) for page in downloads for suffix in (".svg", ".json")}

    def link(self, link: re.Match[str]) -> str:
        if _ADDRESS.match(link["url"]):
            return link[0]
        url = self._url(link["url"])
        return f'<a href="{url}">{link["content"]}</a>' if url else link["content"]

    def image(self, image: re.Match[str]) -> str:
        """One on another site is not fetched: its text stands for it."""
        if not image["url"]:
            return image[0]
        url = None if _ADDRESS.match(image["url"]) else self._url(image["url"])
        return f'<img src="{url}" alt="{escape(_plain(image["text"]))}">' if url else image["text"]

    def _url(self, written: str) -> str | None:
        path, mark, fragment = unescape(written).partition("#")
        name = posixpath.normpath(posixpath.join(posixpath.dirname(self.source.name), unquote(path)))
        place = self.places.get(name) or (name if name in (INDEX, *self.generated) else self._copy(name))
        return place and escape(url_from(self.source.page, place) + mark + fragment)

    def _copy(self, name: str) -> str | None:
        if not name.lower().endswith(_IMAGES):
            return None
        path, whole = self.site.folder / name, Position(str(self.source.path))
        if name.startswith(("../", "/")) or not is_inside(path, self.site.folder.resolve()):
            raise InputError(Problem(whole, f"The image {name} is not in the site's folder.", "Put it there."))
        if path.stat().st_size > MOST_IMAGE_BYTES:
            raise InputError(Problem(whole, f"The image {name} is over the limit of {MOST_IMAGE_BYTES // 10**6} MB."))
        self.inputs[name] = stamp(path)
        self.images[place := f"{ASSETS}images/{name}"] = path.read_bytes()
        return place
