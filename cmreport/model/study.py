"""What a spec says besides its graph. Descriptions and answers are Markdown with `$math$`; all else is plain text."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cmreport.model.errors import Position


@dataclass(frozen=True)
class Author:
    name: str
    affiliation: str = ""


@dataclass(frozen=True)
class Study:
    """`source` is the spec's path as given and `digest` its SHA-256. `checklists` holds answers by list and item."""

    title: str = ""
    authors: tuple[Author, ...] = ()
    date: str = ""
    version: str = ""
    description: str = ""
    checklists: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    source: str = ""
    digest: str = ""


@dataclass(frozen=True)
class Stage:
    name: str
    description: str = ""


@dataclass(frozen=True)
class Assumption:
    """The author's case for an edge, or for its absence."""

    tail: str
    arrow: Literal["->", "<->"]
    head: str
    present: bool
    justification: str = ""
    citation: str = ""


@dataclass(frozen=True)
class DataSource:
    """`path` lies inside the spec's folder. `columns` maps a node to its column, where the names differ."""

    path: Path
    count: str = ""
    sheet: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)
    position: Position | None = field(default=None, compare=False)


@dataclass(frozen=True)
class ReportOptions:
    """No `sections` means all that apply. No count under `threshold` is disclosed."""

    paper: Literal["A4", "Letter"] = "A4"
    sections: tuple[str, ...] = ()
    prefix: str = ""
    blind: bool = False
    threshold: int = 0
    css: Path | None = None
    logo: Path | None = None
    templates: Path | None = None
