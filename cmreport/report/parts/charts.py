"""Flow charts, forest plots and missingness patterns in parts."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from cmreport.report.pictures import FlowBox, FlowPicture, ForestPicture, PatternPicture, Picture

_MOST_BOXES = 24


def flow_parts(picture: FlowPicture, fits: Callable[[Picture], bool]) -> Iterator[FlowPicture]:
    """Each later part starts with a copy of the box that it goes on from."""
    waiting = [picture.root]
    while waiting:
        root = waiting.pop(0)
        for count in range(min(_size(root), _MOST_BOXES), 1, -1):
            kept, rest = _cut(root, count)
            if fits(FlowPicture(kept)) or count == 2:
                waiting[:0] = rest
                root = kept
                break
        yield FlowPicture(root)


def _size(box: FlowBox) -> int:
    return 1 + sum(map(_size, box.following))


def _cut(box: FlowBox, count: int) -> tuple[FlowBox, list[FlowBox]]:
    """The first so many boxes, branch by branch, and the trees that hold the others."""
    following: list[FlowBox] = []
    rest: list[FlowBox] = []
    count -= 1
    for child in box.following:
        if count:
            kept, left = _cut(child, count)
            following.append(kept)
            rest += left
            count -= _size(kept)
    if later := box.following[len(following) :]:
        rest.append(FlowBox(box.title, stage=box.stage, following=later))
    return replace(box, following=tuple(following)), rest


def forest_parts(picture: ForestPicture, fits: Callable[[Picture], bool]) -> Iterator[ForestPicture]:
    """Halved until each half fits. The second half repeats the heading that it falls under."""
    rows = picture.rows
    plotted = [k for k, row in enumerate(rows) if row.interval]
    if len(plotted) < 2 or fits(picture):
        yield picture
        return
    cut = plotted[len(plotted) // 2 - 1] + 1
    heading = [row for row in rows[:cut] if not row.interval and rows[cut].interval][-1:]
    for half in (rows[:cut], (*heading, *rows[cut:])):
        yield from forest_parts(replace(picture, rows=half), fits)


def pattern_parts(picture: PatternPicture, fits: Callable[[Picture], bool]) -> Iterator[PatternPicture]:
    """Halved, by columns or by rows, whichever are more, until each half fits."""
    columns, rows = picture.columns, picture.rows
    if max(len(columns), len(rows)) < 2 or fits(picture):
        yield picture
        return
    middle = max(len(columns), len(rows)) // 2
    for half in (slice(middle), slice(middle, None)):
        if len(columns) > len(rows):
            part = replace(picture, columns=columns[half], rows=tuple((cells[half], n) for cells, n in rows))
        else:
            part = replace(picture, rows=rows[half])
        yield from pattern_parts(part, fits)
