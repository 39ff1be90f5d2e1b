"""What commands share in writing their output."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterable
from pathlib import Path

from cmreport.api.files import write_files
from cmreport.model.errors import InputError, Position, Problem


def deliver(text: str, path: Path | None, inputs: Iterable[Path] = ()) -> None:
    if path is None:
        print(text, end="")
    else:
        write_files({path: text.encode()}, inputs)
        print(f"Wrote {path}")


def add_templates(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--templates", type=Path, metavar="FOLDER", help="holds your own Jinja templates")


def add_spec_output(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="SPEC", help=f"default: {default}")
    parser.add_argument("--force", action="store_true", help="replace SPEC if it exists")


def deliver_spec(text: str, path: Path | None, force: bool, inputs: Iterable[Path] = ()) -> None:
    """A spec is edited by hand once it is written, so one that exists is replaced only on request."""
    if path and not force and os.path.isfile(path) and path.read_bytes() not in (b"", text.encode()):
        fix = "Choose another name, or add --force to replace it."
        raise InputError(Problem(Position(str(path)), "This file exists, and may hold your work.", fix))
    deliver(text, path, inputs)
