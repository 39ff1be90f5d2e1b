"""`cmreport diff`: compare two versions of a spec."""

from __future__ import annotations

import argparse
from pathlib import Path

from cmreport.api.comparison import check_outputs, diff, load_versions
from cmreport.cli.output import add_templates

_STYLED = (".html", ".pdf")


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
    add_templates(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.output:
        check_outputs(arguments.output)
    styled = any(path.suffix.lower() in _STYLED for path in arguments.output)
    old, new = load_versions(arguments.old, arguments.new, styled)
    comparison = diff(old, new, arguments.threshold)
    if not arguments.output:
        print(comparison)
        return 0
    comparison.write(*arguments.output, templates=arguments.templates)
    for path in dict.fromkeys(arguments.output):
        print(f"Wrote {path}")
    return 0
