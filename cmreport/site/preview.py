"""A site in a scratch folder that follows its sources, with the errors of those that can't be built."""

from __future__ import annotations

import mimetypes
from pathlib import Path
from threading import RLock

from cmreport.site.build import Outcome, Progress, Site, build_site
from cmreport.site.layout import error_page, with_reloader
from cmreport.site.manifest import digest, stamp
from cmreport.site.sources import INDEX, Source, find_sources, name_pages


class Preview:
    """`state` changes whenever what a page should show does."""

    def __init__(self, path: Path, out: Path, templates: Path | None = None) -> None:
        self.single = not path.is_dir()
        self.path, self.out, self.templates = path, out, templates
        self.folder = path.parent if self.single else path
        self.sources: list[Source] = []
        self.state = ""
        self._outcome = Outcome({})
        self._stamps: dict[Path, str] | None = None
        self._lock = RLock()

    @property
    def home(self) -> str:
        return self.sources[0].page if self.single else INDEX

    def refresh(self, jobs: int = 1, progress: Progress = lambda *_: None) -> str:
        """Rebuild what has changed, and return the state."""
        with self._lock:
            sources = name_pages(self.folder, [self.path.name]) if self.single else find_sources(self.folder, self.out)
            stamps = {path: stamp(path, private=True) for path in self._watched(sources)}
            if stamps != self._stamps:
                self.sources, self._stamps = sources, stamps
                site = Site(self.folder, tuple(sources), templates=self.templates)
                self._outcome = build_site(site, self.out, jobs, progress)
                self.state = digest(sorted(self._outcome.entries.items()), sorted(self._outcome.problems.items()))
            return self.state

    def _watched(self, sources: list[Source]) -> list[Path]:
        """A source's folder is watched too, since what a broken spec lacks may appear in it."""
        inputs = [self.folder / name for entry in self._outcome.entries.values() for name in entry.inputs]
        faulty = [Path(problem.position.file) for found in self._outcome.problems.values() for problem in found]
        return [*(source.path for source in sources), *(source.path.parent for source in sources), *inputs, *faulty]

    def file(self, name: str) -> tuple[bytes, str] | None:
        """A file of the site and its media type. Nothing else is served."""
        with self._lock:
            page = name.endswith(".html")
            if page:
                self.refresh()
            problems = self._outcome.problems
            broken = [source for source in self.sources if source.name in problems]
            if shown := next((source for source in broken if source.page == name), None):
                content, broken = error_page(shown, problems[shown.name]), []
            elif any(name in entry.files for entry in self._outcome.entries.values()):
                content = (self.out / name).read_bytes()
            else:
                return None
            if page:
                return with_reloader(content, self.state, broken), "text/html; charset=utf-8"
            return content, mimetypes.guess_type(name)[0] or "application/octet-stream"
