"""`cmreport diff`: compare two versions of a spec."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path

from cmreport.analysis.difference import Difference, compare
from cmreport.analysis.results import Analysis
from cmreport.api.files import design_inputs, write_files
from cmreport.api.outputs import DOCUMENT_FORMATS, FigureChoice, check_request, document_files, picture_files
from cmreport.model.design import Design
from cmreport.model.errors import InputError, Problem, UsageError
from cmreport.report.amendment_lines import Line, topics
from cmreport.report.sections.flow_words import disclosure_note
from cmreport.spec.load import load_design


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="the spec before the amendment")
    parser.add_argument("new", metavar="NEW", help="the spec after it")
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="write a report, or the marked diagram, in any format of `build` but JSON; may be repeated",
    )
    parser.add_argument("--threshold", type=int, default=0, metavar="N", help="disclose no count smaller than N")


def run(arguments: argparse.Namespace) -> int:
    check_request(arguments.output, FigureChoice())
    if any(path.suffix.lower() == ".json" for path in arguments.output):
        raise UsageError("a comparison has no JSON form; use `check --json` on each version")
    old, new = _load(arguments.old, arguments.new)
    difference = compare(Analysis(old), Analysis(new), arguments.threshold)
    if not arguments.output:
        print("\n".join(_terminal(difference)))
        return 0
    files = {path: content for target in arguments.output for path, content in _files(difference, target).items()}
    write_files(files, design_inputs(old) + design_inputs(new))
    for path in dict.fromkeys(arguments.output):
        print(f"Wrote {path}")
    return 0


def _load(*paths: str) -> list[Design]:
    designs = []
    problems: list[Problem] = []
    for path in paths:
        try:
            designs.append(load_design(path))
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*dict.fromkeys(problems))
    return designs


def _terminal(difference: Difference) -> Iterator[str]:
    found = topics(difference)
    if not found:
        yield "No change."
    elif found[0].id != "conclusions":
        yield "No conclusion changes.\n"
    if found:
        yield "\n\n".join("\n".join([topic.title, *map(_line, topic.lines)]) for topic in found)
    if note := disclosure_note(difference.disclosure):
        yield "\n" + note


def _line(line: Line) -> str:
    subject = ", ".join(filter(None, [line.name, line.aspect]))
    if line.before and line.after:
        return f"  ~ {subject}: {line.before} => {line.after}"
    return f"  {'+' if line.after else '-'} {subject}: {line.after or line.before}"


def _files(difference: Difference, path: Path) -> dict[Path, bytes]:
    from cmreport.report.amendment import amendment, marked_picture

    if path.suffix.lower() in DOCUMENT_FORMATS:
        return document_files(amendment(difference), path)
    return picture_files(marked_picture(difference), path, FigureChoice())
