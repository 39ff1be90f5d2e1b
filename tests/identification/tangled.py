"""Small designs in which nesting, data nodes as causes, frames, trials and external laws all meet."""

from random import Random

from cmreport.model.design import POPULATION, Design, External, Query, Selection, Variable
from cmreport.model.expression import Probability


def tangled_design(seed):
    rng = Random(seed)
    names = [f"V{i}" for i in range(rng.randint(2, 4))]
    chosen = [f"s{i}" for i in range(rng.randint(1, 4))]
    nesting, hiding, by_data, affecting = (rng.choice([0, 0, level]) for level in (0.5, 0.3, 0.7, 0.3))
    within = {s: rng.choice(chosen[:i]) if i and rng.random() < nesting else POPULATION for i, s in enumerate(chosen)}
    home = {v: rng.choice([POPULATION, *chosen, *chosen]) for v in names}
    known = {s: rng.random() > 0.07 for s in chosen}
    order = names + chosen
    if affecting:
        order.insert(rng.randint(len(names), len(order)) - 1, order.pop(len(names) - 1))
    arrows = []
    for i, head in enumerate(order):
        for tail in order[:i]:
            if tail in names and home[tail] in [POPULATION, *order[:i]] and rng.random() < by_data:
                arrows.append((tail + "*", head))
            elif tail != within.get(head) and rng.random() < (0.6 if head in names else 0.25):
                arrows.append((tail, head))
    confounded = [tuple(rng.sample(order, 2)) for _ in range(3) if rng.random() < hiding]

    def term(outcome, given=(), do=()):
        def event(nodes):
            return tuple((n, rng.choice([n, 1, 1, 0]) if n in chosen else n) for n in nodes)

        return Probability(event(outcome), event(given), event(do))

    def drawn():
        first, *rest = rng.sample(names, rng.randint(1, len(names)))
        roles = [rng.randrange(3) for _ in rest]
        outcome, given, do = ([n for n, role in zip(rest, roles, strict=True) if role == k] for k in range(3))
        rng.choice([[], [], [], outcome, given]).append(rng.choice(chosen))
        return term([first, *outcome], given, do)

    def selection(name):
        measures = tuple(v for v in names if home[v] == name)
        return Selection(name, within=within.get(name, POPULATION), known=known.get(name, True), measures=measures)

    terms = [term(names), Probability(tuple((n, n) for n in names + chosen)), drawn(), drawn(), drawn()]
    return Design(
        {v: Variable(v) for v in names},
        {s: selection(s) for s in chosen},
        selection(POPULATION),
        tuple(arrows),
        tuple(confounded),
        queries=tuple(Query(f"query {i}", t) for i, t in enumerate(terms)),
        external=tuple(External("law", drawn()) for _ in range(rng.choice([0, 0, 0, 1, 2]))),
    )
