"""Data that a design would collect from a known model, for benchmarks and tests."""

from __future__ import annotations

import csv
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from cmreport.analysis.numeric.network import Network
from cmreport.model.design import POPULATION, Design
from cmreport.model.expression import Probability
from cmreport.model.study import DataSource

Row = tuple[str, ...]


def header(design: Design) -> list[str]:
    return [*design.recorded, *(name for name, selection in design.selections.items() if selection.known)]


def observed_laws(design: Design, truth: Network) -> dict[str, dict[Row, float]]:
    """For each frame, the probability of each row that one of its members can have in a data file."""
    nodes, columns = [*design.recorded, *design.selections], header(design)
    joint = truth.probability(Probability(tuple((node, node) for node in nodes))).spread(tuple(nodes))
    homes = {node: design.home(node) or POPULATION for node in columns}
    laws: dict[str, dict[Row, float]] = {design.frame(home): defaultdict(float) for home in homes.values()}
    for position in np.argwhere(joint > 0):
        values = dict(zip(nodes, position.tolist(), strict=True)) | {POPULATION: 1}
        for frame in (frame for frame in laws if values[frame]):
            seen = [n for n, home in homes.items() if values[home] and design.frame(home) == frame]
            row = tuple(_name(design, node, values[node]) if node in seen else "NA" for node in columns)
            laws[frame][row] += joint[tuple(position)]
    return {frame: {row: p / sum(law.values()) for row, p in law.items()} for frame, law in laws.items()}


def _name(design: Design, node: str, position: int) -> str:
    values = design.variables[node].values if node in design.variables else ()
    return values[position] if values else str(position)


def draw(law: Mapping[Row, float], people: int, rng: np.random.Generator) -> dict[Row, int]:
    return dict(zip(law, rng.multinomial(people, list(law.values())).tolist(), strict=True))


def with_counts(design: Design, counts: Mapping[Row, int], path: Path) -> Design:
    """Write a table of counts, and give the design that reads it."""
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([(*header(design), "people"), *((*row, n) for row, n in counts.items())])
    return replace(design, data=DataSource(path, "people"))


def with_external_values(design: Design, truth: Network) -> Design:
    laws = []
    for law in design.external:
        event = law.term.outcome + law.term.do + law.term.given
        table = truth.probability(law.term).spread(tuple(node for node, value in event if isinstance(value, str)))
        table = np.broadcast_to(table, [truth.levels[node] for node, value in event if isinstance(value, str)])
        laws.append(replace(law, values={at: float(table[at]) for at in np.ndindex(table.shape)}))
    return replace(design, external=tuple(laws))
