"""The advice on one query."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Addition:
    """An arrow, or a hidden common cause, that the design leaves out."""

    kind: Literal["arrow", "hidden cause"]
    tail: str
    head: str


@dataclass(frozen=True)
class Reliance:
    """With any one of `breaking` added, the query is proved not identified.

    With one of `unsettled`, neither a formula nor a proof was found. `untried` more were beyond the budget.
    """

    breaking: tuple[Addition, ...] = ()
    unsettled: tuple[Addition, ...] = ()
    untried: int = 0


@dataclass(frozen=True)
class Advice:
    """`reliance` is given for identified queries only."""

    reliance: Reliance | None = None
