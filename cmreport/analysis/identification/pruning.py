"""Tell, by numbers, which terms can't be identified, so that the search need not try them.

In a network whose imaginary parts point along a direction that leaves everything on record unchanged, an
identified term has no imaginary part. This only prunes: no verdict rests on it.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from cmreport.analysis.identification.setting import Setting, Term
from cmreport.analysis.numeric.network import Network
from cmreport.analysis.numeric.table import IntractableError, Table

# Imaginary parts are of the order 1e-20; rounding leaves about 1e-32 of them.
_MOVED = 1e-27


class Pruning:
    def __init__(self, setting: Setting, networks: Sequence[Network]) -> None:
        self.setting, self.networks = setting, networks
        self._slopes: dict[tuple[int, int, int], Table] = {}
        self._worlds: dict[tuple[int, int], list[int]] = {}
        self._verdicts: dict[Term, bool] = {}

    def hopeless(self, term: Term) -> bool:
        if term not in self._verdicts:
            self._verdicts[term] = any(self._moves(network, term) for network in self._moving(term))
        return self._verdicts[term]

    def _moving(self, term: Term) -> list[int]:
        """The networks in which anything moves under the term's actions. Often there is none."""
        setting = self.setting
        nodes = (setting.visible | setting.selections | term.nodes) & ~setting.data_nodes & ~term.do
        if (key := (nodes, term.do)) not in self._worlds:
            self._worlds[key] = [k for k in range(len(self.networks)) if not self._is_still(k, *key)]
        return self._worlds[key]

    def _is_still(self, network: int, nodes: int, do: int) -> bool:
        try:
            return not (np.abs(self._slope(network, nodes, do).values) > _MOVED / 2).any()
        except IntractableError:
            return False

    def _moves(self, network: int, term: Term) -> bool:
        values = self.setting.values(term, term.nodes)
        joint = self._slope(network, term.outcome | term.given, term.do).at(values)
        _, top, bottom = joint.align(self._slope(network, term.given, term.do).at(values))
        return bool((np.abs(top - bottom) > _MOVED).any())

    def _slope(self, network: int, nodes: int, do: int) -> Table:
        """The change in the log of a joint probability; NaN where that is zero."""
        key = network, nodes, do
        if key not in self._slopes:
            joint = self.networks[network].probability(self.setting.probability(Term(nodes, 0, do)))
            self._slopes[key] = Table(joint.axes, joint.values.imag) / Table(joint.axes, joint.values.real)
        return self._slopes[key]
