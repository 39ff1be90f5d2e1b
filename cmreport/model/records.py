"""A study's data, reduced to distinct rows with counts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray

UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Listing:
    """The people of one frame, as distinct rows: `columns` has an array for each recorded variable and selection.

    A variable's entry is a position among its levels, and a selection's is 0 or 1; either can be UNKNOWN. People whom
    the file leaves out but a stated `n` implies have rows too, and `absent` counts them by the selection with that n.
    Everyone is in the selections `given`, whose outsiders nobody has counted. `counted` are those of known size.
    """

    frame: str
    columns: Mapping[str, NDArray[Any]]
    counts: NDArray[Any]
    given: tuple[str, ...] = ()
    counted: tuple[str, ...] = ()
    absent: Mapping[str, int] = field(default_factory=dict)

    @property
    def listed(self) -> int:
        """The number of rows that come from the file. Those of absent people follow them."""
        return len(self.counts) - len(self.absent)


@dataclass(frozen=True, eq=False)
class Records:
    """`file` is the file's name alone. `blank` counts its empty rows that were read as people."""

    file: str
    levels: Mapping[str, tuple[str, ...]]
    listings: tuple[Listing, ...]
    blank: int = 0

    @property
    def people(self) -> int:
        """The number of people in the file."""
        return sum(int(listing.counts.sum()) - sum(listing.absent.values()) for listing in self.listings)

    def size(self, selection: str, where: Mapping[str, int] | None = None) -> int | None:
        """The number of people in a selection, or the population, who have these values; None if the data don't say."""
        listing = next((listing for listing in self.listings if selection in listing.counted), None)
        if listing is None:
            return None
        inside = listing.columns[selection] == 1
        unsure = inside & False
        for node, value in (where or {}).items():
            unknown = listing.columns[node] == UNKNOWN
            inside, unsure = inside & (unknown | (listing.columns[node] == value)), unsure | unknown
        return None if (inside & unsure).any() else int(listing.counts[inside].sum())

    def patterns(self, variables: Collection[str]) -> dict[tuple[bool, ...], int]:
        """The people in the file, by which of these variables they have on record."""
        found: Counter[tuple[bool, ...]] = Counter()
        for listing in self.listings:
            seen = zip(*((listing.columns[variable] != UNKNOWN).tolist() for variable in variables), strict=True)
            for pattern, people in zip(seen, listing.counts[: listing.listed].tolist(), strict=False):
                found[pattern] += people
        return found
