"""The laws that a formula is evaluated in: the fit with the external laws, and the complete records."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from cmreport.analysis.numeric.network import Network
from cmreport.analysis.numeric.table import MOST_CELLS, Array, IntractableError, Table
from cmreport.model.design import POPULATION, Design, External
from cmreport.model.expression import Event, Probability, free_symbols
from cmreport.model.records import UNKNOWN, Listing


def external_source(design: Design, term: Probability) -> External | None:
    """The external law that a term of an identified formula comes from; None if it is on record."""
    conditions = {design.frame(design.home(n) or n) for n, _ in term.given if n in design.selections or n[-1] == "*"}
    on_record = not term.do and all(
        node.endswith("*")
        or design.home(node) == POPULATION
        or (node in design.selections and (design.home(node) or (node, 1) in term.given))
        or (node in design.recorded and node not in design.measured_by)
        for node, _ in term.outcome + term.given
    )
    frames = {design.frame(home) for node, _ in term.outcome + term.given if (home := design.home(node))}
    if on_record and len(frames) <= 1 and frames <= conditions | {POPULATION}:
        return None
    laws = [law for law in design.external if _gives(law.term, term)]
    return next((law for law in laws if law.values), laws[0] if laws else None)


def _gives(law: Probability, term: Probability) -> bool:
    settings = dict(term.outcome + term.given + term.do)
    return (
        dict(term.do).keys() == dict(law.do).keys()
        and dict(law.given).keys() <= dict(term.given).keys()
        and settings.keys() <= dict(law.outcome + law.given + law.do).keys()
        and all(settings.get(n) == v for n, v in law.outcome + law.given + law.do if isinstance(v, int))
    )


def _fixed(event: Event) -> dict[str, int]:
    return {node: value for node, value in event if isinstance(value, int)}


def _conditional(joint: Table, term: Probability, among: Sequence[str]) -> Table:
    """The term, from a table that is a joint law in the axes `among`."""
    outcome, given = dict(term.outcome), dict(term.given)
    margin = joint.sum(axis for axis in among if axis not in outcome and axis not in given)
    return (margin / margin.sum(outcome)).at(_fixed(term.outcome + term.given + term.do))


@dataclass(frozen=True, eq=False)
class FittedLaw:
    """Terms that are on record come from the fitted network, and the others from the spec's external values."""

    design: Design
    network: Network
    levels: Mapping[str, int]

    def probability(self, term: Probability) -> Table:
        law = external_source(self.design, term)
        if law is None:
            return self.network.probability(term)
        axes = free_symbols(law.term)
        values = np.zeros([self.levels[axis] for axis in axes])
        for position, probability in law.values.items():
            values[position] = probability
        outcome = [axis for axis in axes if axis in dict(law.term.outcome)]
        if len(outcome) == len(law.term.outcome):
            return _conditional(Table(axes, values), term, outcome)
        margin = Table(axes, values).sum(axis for axis in outcome if axis not in dict(term.outcome + term.given))
        return margin.at(_fixed(term.outcome + term.given + term.do))


def cross_table(listing: Listing, nodes: Sequence[str], levels: Mapping[str, int], among: Array | None = None) -> Table:
    """The numbers of people who have all of these nodes on record, by their values."""
    shape = [levels[node] for node in nodes]
    if prod(shape) > MOST_CELLS:
        raise IntractableError
    rows = complete(listing, nodes) if among is None else among & complete(listing, nodes)
    cells = np.zeros(int(rows.sum()), np.intp)
    for node, size in zip(nodes, shape, strict=True):
        cells = cells * size + listing.columns[node][rows]
    return Table(tuple(nodes), np.bincount(cells, listing.counts[rows], prod(shape)).reshape(shape))


def complete(listing: Listing, nodes: Sequence[str]) -> Array:
    """The rows that have all of these nodes on record."""
    rows = np.ones(len(listing.counts), bool)
    for node in nodes:
        rows &= listing.columns[node] != UNKNOWN
    return rows


@dataclass(frozen=True, eq=False)
class CompleteRecords:
    """The shares among some rows, as if those people were a random sample of the population."""

    listing: Listing
    rows: Array
    levels: Mapping[str, int]

    def probability(self, term: Probability) -> Table:
        nodes = [node for node, _ in term.outcome + term.given]
        return _conditional(cross_table(self.listing, nodes, self.levels, self.rows), term, nodes)
