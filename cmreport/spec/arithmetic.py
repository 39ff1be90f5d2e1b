"""Whether a spec's counts can all be true. Exact counts are held against exact ones, and planned against planned."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from cmreport.model.counts import Count, Counts
from cmreport.model.design import POPULATION, Design, Node, Selection
from cmreport.spec.shapes import Entry
from cmreport.spec.source import Problems, quoted


def check_arithmetic(design: Design, entries: Mapping[str, Entry], problems: Problems) -> None:
    arms = next((variable for variable in design.variables.values() if variable.n.by_arm), None)
    outermost_first = sorted(design.selections.values(), key=lambda selection: design.graph.index[selection.name])
    for kind in ("exact", "planned"):
        for arm in (None, *(arms.values if arms else ())):
            ledger = _Ledger(design, entries, problems, kind, arm, arms)
            for selection in (design.population, *outermost_first):
                ledger.enter(selection)


@dataclass(frozen=True)
class _Room:
    """A selection holds at most this many; or exactly as many, if `full`. `where` says why."""

    size: int
    full: bool
    where: str


@dataclass
class _Ledger:
    """Follows counts of one kind down the selections, in one arm or in all."""

    design: Design
    entries: Mapping[str, Entry]
    problems: Problems
    kind: str
    arm: str | None
    arms: Node | None

    def __post_init__(self) -> None:
        self.rooms: dict[str, _Room] = {}
        self.in_arm = f" in the arm {quoted(self.arm)}" if self.arm else ""

    def _value(self, count: Count | None) -> int | None:
        return count.value if count and count.kind == self.kind else None

    def _of(self, counts: Counts) -> int | None:
        return self._value(counts.by_arm.get(self.arm) if self.arm else counts.total)

    def _least(self, counts: Counts) -> int:
        """What the count is at least: the arms that are known, where the total is not."""
        parts = () if self.arm else counts.by_arm.values()
        return self._of(counts) or sum(self._value(count) or 0 for count in parts)

    def _report(self, node: Node, key: str, cause: str, fix: str = "Correct one of the numbers.") -> None:
        self.problems.add(self.entries[node.name].at(key), f"At the stage {quoted(node.stage)}, {cause}.", fix)

    def enter(self, selection: Selection) -> None:
        name, size = selection.name, self._of(selection.n)
        self._check_totals(selection, "n", [selection.n])
        self._check_totals(selection, "excluded", [group.n for group in selection.excluded])
        self._check_totals(selection, "includes", [group.n for group in selection.includes])
        size = self._union(selection, size)
        if self.arms and self.arms.within == name:
            size = self._allocated(self.arms, size)
        outer = self.rooms.get(selection.within) if name != POPULATION else None
        room = self._remainder(selection, size, outer) if outer else None
        if size is not None:
            room = _Room(size, True, f"the {size:,} of `{name}`")
        if room:
            self.rooms[name] = room

    def _check_totals(self, node: Node, key: str, stated: Iterable[Counts]) -> None:
        for counts in () if self.arm else stated:
            total, parts = self._of(counts), [self._value(count) for count in counts.by_arm.values()]
            known = [part for part in parts if part is not None]
            if total is not None and known and (sum(known) > total or (None not in parts and sum(known) < total)):
                self._report(node, key, f"the arms of `{node.name}` add up to {_added(known)}, not to {total:,}")

    def _union(self, selection: Selection, size: int | None) -> int | None:
        sizes = [self._of(group.n) for group in selection.includes]
        known, name = [part for part in sizes if part is not None], selection.name
        overlap = None if self.arm else self._value(selection.overlap)
        if overlap is not None and known and overlap > min(known):
            self._report(selection, "overlap", f"{overlap:,} are in both samples, but one has only {min(known):,}")
        elif overlap is not None and len(known) == 2:
            union = sum(known) - overlap
            if size is None:
                return union
            if size != union:
                sum_ = f"{known[0]:,} + {known[1]:,} − {overlap:,} = {union:,}"
                self._report(selection, "n", f"the samples of `{name}` hold {sum_}, but its `n` is {size:,}")
        elif size is not None and known and max(known) > size:
            cause = f"a sample of `{name}` has {max(known):,}{self.in_arm}, more than its `n` of {size:,}"
            self._report(selection, "includes", cause)
        elif size is not None and known and None not in sizes and sum(known) < size:
            cause = f"the samples of `{name}` add up to {_added(known)}{self.in_arm}, fewer than its `n` of {size:,}"
            self._report(selection, "includes", cause)
        return size

    def _allocated(self, arms: Node, size: int | None) -> int | None:
        self._check_totals(arms, "n", [arms.n])
        allocated, least = self._of(arms.n), self._least(arms.n)
        if size is not None and (least > size or allocated not in (None, size)):
            self._report(arms, "n", f"{least:,} are allocated{self.in_arm}, but `{arms.within}` holds {size:,}")
        return allocated if size is None else size

    def _remainder(self, selection: Selection, size: int | None, outer: _Room) -> _Room | None:
        """Hold the selection and its exclusions against what encloses it, and say how much room they leave."""
        name = selection.name
        reasons = [self._of(group.n) for group in selection.excluded]
        left_out = [least for group in selection.excluded if (least := self._least(group.n))] or [0]
        kept = max([size or self._least(selection.n), *(self._least(group.n) for group in selection.includes)])
        rest, complete = outer.size - sum(left_out), outer.full and bool(reasons) and None not in reasons
        if kept > outer.size:
            fix = "Correct one of the numbers, or its `within`."
            self._report(selection, "n", f"`{name}` holds {kept:,}{self.in_arm}, more than {outer.where}", fix)
        elif rest < 0:
            cause = f"{_added(left_out)} are excluded from `{name}`{self.in_arm}, more than {outer.where}"
            self._report(selection, "excluded", cause)
        elif kept > rest or (complete and size is not None and size != rest):
            cause = (
                f"`{name}` keeps {kept:,} of {outer.where}{self.in_arm}, which leaves out {outer.size - kept:,}, "
                f"but the reasons add up to {_added(left_out)}"
            )
            more = f"Correct one of the numbers, or add a reason such as `Other: {rest - kept}`."
            self._report(selection, "excluded", cause, more if kept < rest else "Count each person under one reason.")
        else:
            where = f"the {rest:,} that `{name}` leaves" if sum(left_out) else outer.where
            return _Room(rest, complete, where)
        return None


def _added(parts: list[int]) -> str:
    return (" + ".join(f"{part:,}" for part in parts) + " = " if len(parts) > 1 else "") + f"{sum(parts):,}"
