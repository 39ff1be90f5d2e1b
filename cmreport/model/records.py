"""A study's data, reduced to distinct rows with counts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray

UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Records:
    """`columns` has an array for each recorded variable and each selection, and `counts` the people in each row.

    A variable's entry is a position in its `levels`, and a selection's is 0 or 1; either can be UNKNOWN. People whom
    the file leaves out but a stated `n` implies have rows too, and `absent` counts them by the selection with that n.
    `given` holds, for each frame with rows, the selections whose outsiders neither the file nor an n accounts for.
    `frames` has each row's frame, as a position in `given`. `blank` counts the empty rows that were read as people.
    """

    file: str
    levels: Mapping[str, tuple[str, ...]]
    columns: Mapping[str, NDArray[Any]]
    counts: NDArray[Any]
    frames: NDArray[Any]
    given: Mapping[str, tuple[str, ...]]
    absent: Mapping[str, int] = field(default_factory=dict)
    blank: int = 0
    sizes: Mapping[str, int] = field(default_factory=dict)

    @property
    def people(self) -> int:
        """The number of people in the file."""
        return int(self.counts.sum()) - sum(self.absent.values())

    def size(self, selection: str, where: Mapping[str, int] | None = None) -> int | None:
        """The number of people in a selection, or the population, who have these values; None if the data don't say."""
        if selection not in self.sizes:
            return None
        inside = self.columns[selection] == 1
        unsure = inside & False
        for node, value in (where or {}).items():
            inside = inside & ((self.columns[node] == value) | (self.columns[node] == UNKNOWN))
            unsure = unsure | (self.columns[node] == UNKNOWN)
        return None if (inside & unsure).any() else int(self.counts[inside].sum())
