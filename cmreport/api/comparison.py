"""Compare two versions of a design."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path

from cmreport.analysis.difference import Difference, compare
from cmreport.analysis.results import Analysis
from cmreport.api import check_threshold
from cmreport.api.files import design_inputs, write_files
from cmreport.model.design import Design
from cmreport.model.errors import UsageError
from cmreport.report.amendment_lines import Line, topics
from cmreport.report.sections.flow_words import disclosure_note


class Comparison:
    """What `diff` returns. It prints as `cmreport diff` does, and a notebook shows its report."""

    def __init__(self, difference: Difference) -> None:
        self.difference = difference
        self._topics = topics(difference)

    @property
    def changed(self) -> bool:
        return bool(self._topics)

    @property
    def conclusions_changed(self) -> bool:
        return any(topic.id == "conclusions" for topic in self._topics)

    def write(self, *paths: str | PathLike[str]) -> list[Path]:
        """Write the report, or in a picture's format the marked diagram, and return every file written."""
        from cmreport.api.outputs import DOCUMENT_FORMATS, FigureChoice, document_files, picture_files
        from cmreport.report.amendment import amendment, marked_picture

        targets, difference = [Path(path) for path in paths], self.difference
        check_outputs(targets)
        files: dict[Path, bytes] = {}
        for path in targets:
            if path.suffix.lower() in DOCUMENT_FORMATS:
                files |= document_files(amendment(difference), path)
            else:
                files |= picture_files(marked_picture(difference), path, FigureChoice())
        write_files(files, design_inputs(difference.old) + design_inputs(difference.new))
        return list(files)

    def __repr__(self) -> str:
        return "\n\n".join(self._paragraphs())

    def _paragraphs(self) -> Iterator[str]:
        if not self.conclusions_changed:
            yield "No conclusion changes." if self.changed else "No change."
        yield from ("\n".join([topic.title, *map(_line, topic.lines)]) for topic in self._topics)
        if note := disclosure_note(self.difference.disclosure):
            yield note

    def _repr_html_(self) -> str:
        from cmreport.render.html import fragment
        from cmreport.report.amendment import amendment

        return fragment(amendment(self.difference))


def diff(old: Design, new: Design, threshold: int = 0) -> Comparison:
    """What changed, and which conclusions with it. The strictest of `threshold` and the specs' own applies."""
    check_threshold(threshold)
    return Comparison(compare(Analysis(old), Analysis(new), threshold))


def check_outputs(paths: Sequence[Path]) -> None:
    from cmreport.api.outputs import FigureChoice, check_request

    check_request(paths, FigureChoice())
    if any(path.suffix.lower() == ".json" for path in paths):
        raise UsageError("a comparison has no JSON form; use `check --json` on each version")


def _line(line: Line) -> str:
    subject = ", ".join(filter(None, [line.name, line.aspect]))
    if line.before and line.after:
        return f"  ~ {subject}: {line.before} => {line.after}"
    return f"  {'+' if line.after else '-'} {subject}: {line.after or line.before}"
