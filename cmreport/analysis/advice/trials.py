"""Running changed designs, within a budget that counts runs and not seconds, so that results repeat."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from cmreport.analysis.advice.results import Addition, Change, Margin, Recording, Removal
from cmreport.analysis.identification.causal import in_causal_model
from cmreport.analysis.identification.identifier import Identifier
from cmreport.analysis.identification.setting import DeadEndError
from cmreport.analysis.identification.writeup import Writeup
from cmreport.analysis.witness.find import graphical_witness
from cmreport.analysis.witness.results import Subgraph
from cmreport.analysis.witness.search import failing_subgraph
from cmreport.model.design import Design, External, Selection
from cmreport.model.expression import Probability

# A run takes longer in a larger design, so that gets fewer. A fruitless search for a formula takes far the longest, and
# its time grows with the square of the size.
RUN_WORK, FEWEST_RUNS, MOST_RUNS = 1600, 8, 80
SEARCH_WORK, MOST_FRUITLESS = 4000, 12
TRIES = 16


@dataclass(frozen=True)
class Outcome:
    """A formula, or the part of the graph on which the query provably fails, or neither."""

    identified: bool = False
    failure: Subgraph | None = None


class Trials:
    def __init__(self, design: Design, term: Probability) -> None:
        self.design, self.term = design, term
        size = len(design.graph.nodes)
        self.left = min(MOST_RUNS, max(FEWEST_RUNS, RUN_WORK // size))
        self._fruitless_left = min(MOST_FRUITLESS, max(1, SEARCH_WORK // size**2))
        self._outcomes: dict[frozenset[Change], Outcome] = {}

    def run(self, changes: Sequence[Change], expect_formula: bool = False) -> Outcome:
        """Neither a formula nor a failure once the budget is spent. `expect_formula` skips the search for a failure."""
        if (key := frozenset(changes)) not in self._outcomes:
            if not self.left:
                return Outcome()
            self.left -= 1
            self._outcomes[key] = self._outcome(changed(self.design, changes), expect_formula)
        return self._outcomes[key]

    def _outcome(self, design: Design, expect_formula: bool) -> Outcome:
        """The quick proofs of failure come first, because a search for a formula is slowest when there is none."""
        term = self.term
        if not expect_formula and (failure := evident_failure(design, term)):
            return Outcome(failure=failure)
        identifier, searched = Identifier(design), self._fruitless_left > 0
        if searched and identifier.derivation(term):
            return Outcome(identified=True)
        # Without selections or external laws the search ends quickly, at a hedge.
        self._fruitless_left -= bool(design.selections or design.external)
        if expect_formula:
            return Outcome()
        with suppress(DeadEndError):
            setting = identifier.setting
            hedge = in_causal_model(setting, setting.term(term), Writeup(setting), 1).hedge
            if witness := hedge and graphical_witness(design, term, hedge):
                return Outcome(failure=witness.subgraph)
        return Outcome(failure=failing_subgraph(design, term, TRIES) if searched else None)


def evident_failure(design: Design, term: Probability) -> Subgraph | None:
    """Where the term fails for a reason that is quick to find."""
    if witness := graphical_witness(design, term, None):
        return witness.subgraph
    return failing_subgraph(design, term, None) if design.selections else None


def changed(design: Design, changes: Sequence[Change]) -> Design:
    arrows, confounded = list(design.arrows), list(design.confounded)
    for change in changes:
        if isinstance(change, Addition):
            (arrows if change.kind == "arrow" else confounded).append((change.tail, change.head))
        elif isinstance(change, Removal) and change.kind == "arrow":
            arrows = [edge for edge in arrows if edge != (change.tail, change.head)]
        elif isinstance(change, Removal):
            confounded = [pair for pair in confounded if set(pair) != {change.tail, change.head}]
    design = replace(design, arrows=tuple(arrows), confounded=tuple(confounded))
    if margin := tuple((change.variable, change.variable) for change in changes if isinstance(change, Margin)):
        design = replace(design, external=(*design.external, External("", Probability(margin))))
    homes = {change.variable: change.selection for change in changes if isinstance(change, Recording)}
    return _recorded(design, homes) if homes else design


def _recorded(design: Design, homes: dict[str, str]) -> Design:
    def measuring(selection: Selection) -> Selection:
        kept = [name for name in selection.measures if name not in homes]
        return replace(selection, measures=(*kept, *(name for name, home in homes.items() if home == selection.name)))

    variables = {name: replace(v, latent=False) if name in homes else v for name, v in design.variables.items()}
    if design.plain:
        return replace(design, variables=variables)
    selections = {name: measuring(selection) for name, selection in design.selections.items()}
    return replace(design, variables=variables, selections=selections, population=measuring(design.population))
