"""Lead an author's links, which name files of the folder, to what the site made of those files."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Collection, Sequence
from functools import cache
from html import escape, unescape
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

from cmreport.model.errors import InputError, Position, Problem
from cmreport.site.manifest import stamp
from cmreport.site.sources import INDEX, INTRODUCTIONS, Source, is_inside

ASSETS = "assets/"
MOST_IMAGE_BYTES = 20_000_000
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")
_RELATIVE = r"(?![A-Za-z]+:|#)"
_LINK = re.compile(rf'<a href="{_RELATIVE}(?P<url>[^"]+)">(?P<content>.*?)</a>')
# A report's prose leaves an image as it was typed.
_IMAGE = re.compile(r"<(code|pre)\b.*?</\1>|!\[(?P<text>[^][]*)\]\((?P<url>[^\s()<]+)(?: [^()<]*)?\)", re.DOTALL)


def url_from(page: str, place: str) -> str:
    """A relative URL, so that the site works from disk and under any path."""
    return quote(posixpath.relpath("/" + place, "/" + posixpath.dirname(page)))


def link_targets(sources: Sequence[Source], pdf: bool, absent: Collection[str] = ()) -> dict[str, str | None]:
    """For each name that a link may give, its place in the site; None for those of the `absent` sources."""
    targets: dict[str, str | None] = {}
    for source in sources:
        page, name = PurePosixPath(source.page), PurePosixPath(source.name)
        downloads = [str(page.with_suffix(suffix)) for suffix in (".svg", ".json", ".pdf")[: 2 + pdf]]
        own = dict.fromkeys((source.page, source.name), source.page)
        own |= {place: place for place in downloads if source.is_spec}
        if name.name.lower() in INTRODUCTIONS and str(name.parent) not in targets:
            own[str(name.parent)] = source.page
        targets |= dict.fromkeys(own) if source.name in absent else own
    return targets | {INDEX: INDEX, ".": INDEX}


class Links:
    """Those of one page. `followed` has where each name led, if anywhere; `inputs` stamps the `images` to be copied."""

    def __init__(self, source: Source, targets: Callable[[], dict[str, str | None]]) -> None:
        # Most pages have no link, and a large site has many targets.
        self.source, self.targets = source, cache(targets)
        self.followed: dict[str, str | None] = {}
        self.images: dict[str, bytes] = {}
        self.inputs: dict[str, str] = {}

    def in_page(self, html: str) -> str:
        """A link to anything that the site doesn't hold becomes plain text."""
        return _IMAGE.sub(self._image, _LINK.sub(self._link, html))

    def in_report(self, html: str) -> str:
        """A link to anything else stays as typed, as in the report by itself."""

        def led(link: re.Match[str]) -> str:
            url = self._url(link["url"], copying=False)
            return f'<a href="{url or link["url"]}">{link["content"]}</a>'

        return _LINK.sub(led, html)

    def _link(self, link: re.Match[str]) -> str:
        url = self._url(link["url"])
        return f'<a href="{url}">{link["content"]}</a>' if url else link["content"]

    def _image(self, image: re.Match[str]) -> str:
        """One on another site is not fetched: its text stands for it."""
        if not image["url"]:
            return image[0]
        url = self._url(image["url"]) if re.match(_RELATIVE, image["url"]) else None
        return f'<img src="{url}" alt="{escape(plain(image["text"]))}">' if url else image["text"]

    def _url(self, written: str, copying: bool = True) -> str | None:
        path, mark, fragment = unescape(written).partition("#")
        name = posixpath.normpath(posixpath.join(posixpath.dirname(self.source.name), unquote(path)))
        if copying and name.lower().endswith(_IMAGES) and name not in self.targets():
            place: str | None = self._copy(name)
        else:
            place = self.followed[name] = self.targets().get(name)
        return place and escape(url_from(self.source.page, place) + mark + fragment)

    def _copy(self, name: str) -> str:
        path, whole = Path(self.source.folder, name), Position(str(self.source.path))
        if name.startswith(("../", "/")) or not is_inside(path, self.source.folder.resolve()):
            raise InputError(Problem(whole, f"The image {name} is not in the site's folder.", "Put it there."))
        if path.stat().st_size > MOST_IMAGE_BYTES:
            raise InputError(Problem(whole, f"The image {name} is over the limit of {MOST_IMAGE_BYTES // 10**6} MB."))
        self.inputs[name] = stamp(path)
        self.images[place := f"{ASSETS}images/{name}"] = path.read_bytes()
        return place


def plain(html: str) -> str:
    return unescape(re.sub("<[^>]*>", "", html))
