"""What a checklist is made of."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple


class Item(NamedTuple):
    """`evidence` names what in a report bears on the item, in `evidence.Evidence`."""

    topic: str
    evidence: str = ""


class Checklist(NamedTuple):
    """`work` is the statement's key among the citations. Answers to the `identifying` items would unblind a review."""

    title: str
    work: str
    licence: str
    identifying: tuple[str, ...]
    items: Mapping[str, Item]
