"""`cmreport export`: write a spec's graph as a dagitty model."""

from __future__ import annotations

import argparse
from pathlib import Path

from cmreport.api.files import design_inputs
from cmreport.cli.output import deliver
from cmreport.model.errors import UsageError
from cmreport.spec.dagitty.from_design import export_dagitty
from cmreport.spec.load import load_design


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("spec", metavar="SPEC", help="the study's YAML file")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument(
        "--query", type=int, metavar="N", help="mark the exposure and outcome of this query (default: the first effect)"
    )


def run(arguments: argparse.Namespace) -> int:
    design = load_design(arguments.spec)
    effects = {number: query for number, query in enumerate(design.queries, 1) if query.term.do}
    if arguments.query not in (None, *effects):
        raise UsageError(f"the queries with do(...) are: {', '.join(map(str, effects)) or 'none'}")
    query = effects.get(arguments.query or min(effects, default=0))
    deliver(export_dagitty(design, query), arguments.output, design_inputs(design))
    return 0
