"""A second reading of what a design records, by listing every state of a network. It shares no code with the search."""

from collections import defaultdict
from dataclasses import replace
from random import Random

import pytest

from cmreport.model.design import POPULATION, External, Query
from cmreport.model.expression import Probability


def states(network, actions=()):
    """Each possible assignment with its probability, when the nodes in `actions` are set to each value in turn."""
    found, waiting = [({}, 1.0)], dict(network.tables)
    while waiting:
        name = next(name for name, table in waiting.items() if not set(table.axes[:-1]) & set(waiting))
        table = waiting.pop(name)
        found = [
            ({**state, name: value}, chance * (1 if name in actions else p))
            for state, chance in found
            for value, p in enumerate(table.values[tuple(state[axis] for axis in table.axes[:-1])].tolist())
            if p or name in actions
        ]
    return found


def law(network, term):
    """The term's probabilities, keyed by the values of its nodes."""
    joint, margin = defaultdict(float), defaultdict(float)

    def holds(state, event):
        return all(state[node] == value for node, value in event if isinstance(value, int))

    for state, chance in states(network, dict(term.do)):
        if holds(state, term.given + term.do):
            condition = tuple(state[node] for node, _ in term.given + term.do)
            margin[condition] += chance
            if holds(state, term.outcome):
                joint[condition, tuple(state[node] for node, _ in term.outcome)] += chance
    return {key: chance / margin[key[0]] for key, chance in joint.items()}


def everything_known(design, network):
    """Each frame's law of all that is on record in it, and each external law."""
    found = defaultdict(float)
    every = states(network)
    for frame in [POPULATION, *(name for name, s in design.selections.items() if not s.known)]:
        homes = {n: home for n in (*design.variables, *design.selections) if (home := design.home(n))}
        homes = {name: home for name, home in homes.items() if design.frame(home) == frame}
        inside = [(state, chance) for state, chance in every if state.get(frame, 1)]
        total = sum(chance for _, chance in inside)
        for state, chance in inside:
            row = tuple(state[name] if state.get(home, 1) else None for name, home in homes.items())
            found[frame, row] += chance / total
    for external in design.external:
        found |= {(external.text, key): chance for key, chance in law(network, external.term).items()}
    return dict(found)


def assert_proof(design, term, witness):
    """The two models follow the design, agree on all that is known, and give the stated, different answers."""
    for model in witness.models:
        for name in design.graph.nodes:
            table = model.tables[name]
            hidden = {f"{a}<->{b}" for pair in design.graph.confounded() if name in pair for a, b in (pair, pair[::-1])}
            assert set(table.axes[:-1]) <= {*design.graph.parents_of(name), *hidden}
            assert table.values.sum(-1) == pytest.approx(1)
            if name in design.variables:
                assert table.values.min() > 0
                assert len(design.variables[name].values) in (0, table.values.shape[-1])
    first, second = (everything_known(design, model) for model in witness.models)
    assert first == pytest.approx(second, rel=1e-10, abs=0)
    cell = witness.cell
    assert [list(dict(part)) for part in (cell.given, cell.do)] == [list(dict(part)) for part in (term.given, term.do)]
    assert set(dict(cell.outcome)) <= set(dict(term.outcome))
    assert {item for item in term.outcome + term.given + term.do if isinstance(item[1], int)} <= {
        *cell.outcome,
        *cell.given,
        *cell.do,
    }
    answers = [sum(law(model, cell).values()) for model in witness.models]
    assert answers == pytest.approx(witness.answers)
    assert abs(answers[0] - answers[1]) > 1e-5


def random_term(design, rng):
    """Any nodes in any role, with selections often fixed; never an impossible condition."""
    names = rng.sample([*design.variables, *design.selections], rng.randint(1, min(5, len(design.variables))))
    parts = ([], [], [])
    for i, name in enumerate(names):
        value = name
        if name in design.selections and rng.random() < 0.6:
            others = [other for other in names if other != name and other in design.selections]
            excluded = not any(name in design.chain(other) for other in others) and rng.random() < 0.25
            value = int(not excluded)
        parts[rng.choice([0, 0, 0, 1, 1, 2]) if i else 0].append((name, value))
    return Probability(*map(tuple, parts))


def scrambled(design, seed):
    """The design with odd queries, and at times an odd external law, to try the edges of each theorem's premises."""
    rng = Random(seed)
    terms = [random_term(design, rng) for _ in range(7)]
    external = design.external + ((External("odd", terms[0]),) if rng.random() < 0.4 else ())
    return replace(design, external=external, queries=tuple(Query(str(term), term) for term in terms[1:]))
