"""`cmreport diff`: compare two versions of a spec."""

from __future__ import annotations

import argparse
from pathlib import Path

from cmreport.api.comparison import check_outputs, diff
from cmreport.model.design import Design
from cmreport.model.errors import InputError, Problem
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
    if arguments.output:
        check_outputs(arguments.output)
    old, new = _load(arguments.old, arguments.new)
    comparison = diff(old, new, arguments.threshold)
    if not arguments.output:
        print(comparison)
        return 0
    comparison.write(*arguments.output)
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
