"""Write files so that a failure or an interruption leaves the earlier ones whole."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path

from cmreport.model.design import Design
from cmreport.model.errors import InputError, Position, Problem


def design_inputs(design: Design) -> list[Path]:
    """The files that a design is built from."""
    options = design.options
    found = [Path(design.study.source), design.data.path if design.data else None, options.css, options.logo]
    return [path for path in found if path] + (sorted(options.templates.rglob("*")) if options.templates else [])


def write_files(files: Mapping[Path, bytes], inputs: Iterable[Path] = ()) -> None:
    """Write every file beside its place, and only then move them all in. None may be one of `inputs`."""
    sources = [path for path in inputs if os.path.isfile(path)]
    drafts: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            target = Path(os.path.realpath(path))
            if exists := target.exists():
                _refuse_unsafe(path, target, sources)
            elif not (folder := target.parent).is_dir():
                folder.mkdir(parents=True, exist_ok=True)
            draft = target.with_name(f".cmreport-{os.urandom(6).hex()}.tmp")
            drafts[draft] = target
            draft.write_bytes(content)
            if exists:
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
        for draft, path in drafts.items():
            draft.replace(path)
        drafts.clear()
    except OSError as error:
        raise InputError(Problem(Position(str(path)), f"Can't write this file: {error.strerror}.")) from error
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)


def _refuse_unsafe(path: Path, target: Path, sources: Iterable[Path]) -> None:
    if not target.is_file():
        raise InputError(Problem(Position(str(path)), "This exists and is not a file.", "Choose another name."))
    if any(target.samefile(source) for source in sources):
        raise InputError(Problem(Position(str(path)), "This output would overwrite an input.", "Choose another name."))
