"""A user's CSS, logo and templates. They may be a stranger's, so none can reach another file or the network."""

from __future__ import annotations

import base64
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from cmreport.model.errors import InputError, Position, Problem
from cmreport.model.study import ReportOptions
from cmreport.render.assets import TEMPLATES

MAX_FILE_BYTES = 5_000_000
_IMAGE_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".svg": "svg+xml", ".webp": "webp"}
_FETCHES = re.compile(r"""(?is)/\*.*?(?:\*/|\Z)|(@import\b|\burl\((?!\s*["']?(?:data:|#)))""")


def logo_url(path: Path) -> str:
    kind = _IMAGE_TYPES.get(path.suffix.lower())
    if not kind:
        raise _fault(path, "a logo can't be of this kind", f"Use one of {', '.join(_IMAGE_TYPES)}.")
    return f"data:image/{kind};base64,{base64.b64encode(_read(path)).decode()}"


def user_css(path: Path) -> str:
    css = _read_text(path)
    for match in _FETCHES.finditer(css):
        if match[1]:
            line, column = css.count("\n", 0, match.start()) + 1, match.start() - css.rfind("\n", 0, match.start())
            fix = "Paste the rules in, or embed the file as a data: URL."
            raise _fault(path, "a report's styles can't load other files", fix, line, column)
    return css.replace("</", "<\\/")


def fill(name: str, options: ReportOptions, values: Mapping[str, Any]) -> str:
    """The user's template of that name if there is one, which can extend ours as cmreport/NAME."""
    folder = options.templates
    if not folder:
        return _own_environment().get_template(name).render(values)
    if not (folder / name).is_file():
        raise _fault(folder, f"this folder has no {name}", f'Add one that starts {{% extends "cmreport/{name}" %}}.')
    loader = jinja2.ChoiceLoader(
        [
            jinja2.PrefixLoader({"cmreport": jinja2.FileSystemLoader(TEMPLATES)}),
            jinja2.FunctionLoader(lambda wanted: _user_template(folder, wanted)),
        ]
    )
    try:
        return _Sandbox(loader=loader, autoescape=True, trim_blocks=True).get_template(name).render(values)
    except jinja2.TemplateSyntaxError as error:
        raise _fault(folder / (error.name or name), str(error.message), line=error.lineno) from None
    except jinja2.TemplateNotFound as error:
        raise _fault(folder / name, f"there is no template {error.name} in this folder") from None
    except InputError:
        raise
    except Exception as error:  # A template's expressions can raise anything.
        raise _fault(folder / name, f"the template failed: {error}") from None


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(("*", "**"))

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        raise jinja2.TemplateRuntimeError(f"{operator} is not available in templates")


@cache
def _own_environment() -> jinja2.Environment:
    return jinja2.Environment(loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True, trim_blocks=True)


def _user_template(folder: Path, name: str) -> str | None:
    path = (folder / name).resolve()
    inside = path.is_relative_to(folder.resolve()) and path.suffix == ".html"
    return _read_text(path) if inside and path.is_file() else None


def _read(path: Path) -> bytes:
    if not path.is_file():
        raise _fault(path, "there is no such file")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise _fault(path, f"the file is over the limit of {MAX_FILE_BYTES // 1_000_000} MB")
    return path.read_bytes()


def _read_text(path: Path) -> str:
    try:
        return _read(path).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise _fault(path, "the file is not UTF-8 text", "Save it as UTF-8.") from None


def _fault(path: Path, cause: str, fix: str = "", line: int = 0, column: int = 0) -> InputError:
    return InputError(Problem(Position(str(path), line, column), cause, fix))
