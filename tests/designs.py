"""Seeded random designs with queries, for property tests.

`random_spec(kind, seed)` gives a spec's text and `random_design(kind, seed)` the design. `size` is the number of
variables; by default it is drawn from three to five. `random_designs(count)` goes round all the kinds.
"""

from itertools import combinations
from random import Random

import yaml

from cmreport.spec.load import parse_design


class Sketch:
    """A spec under construction. Arrows only ever point to later nodes, so there is no cycle."""

    def __init__(self, rng, size):
        self.rng = rng
        self.names = [f"V{i}" for i in range(1, size + 1)]
        self.variables = {name: {"label": f"Variable {name[1:]}"} for name in self.names}
        self.selections, self.everyone, self.edges, self.external = {}, [], [], []
        # Large designs keep the degrees of small ones.
        self.thinning = min(1, 5 / size)

    def chance(self, probability):
        return self.rng.random() < probability

    def some(self, nodes, probability):
        return [node for node in nodes if self.chance(probability * self.thinning)]

    def subset(self, nodes, most):
        return sorted(self.rng.sample(nodes, self.rng.randint(1, min(most, len(nodes)))))

    def arrows(self, tails, head):
        self.edges += [f"{tail} -> {head}" for tail in tails]

    def confound(self, pairs, probability):
        self.edges += [f"{a} <-> {b}" for a, b in self.some(list(pairs), probability)]

    def causes(self, hidden=0.1):
        for i, name in enumerate(self.names):
            self.arrows(self.some(self.names[:i], 0.55), name)
        self.confound(combinations(self.names, 2), hidden)

    def select(self, name, measures=(), within=None, **keys):
        self.selections[name] = {"label": f"Selection {name}", **keys}
        if measures:
            self.selections[name]["measures"] = list(measures)
        if within:
            self.selections[name]["within"] = within

    def chain(self, selection):
        return [selection, *self.chain(self.selections[selection].get("within"))] if selection else []

    def data_nodes(self, selections):
        return [
            v + "*" for v in self.everyone + [v for s in selections for v in self.selections[s].get("measures", ())]
        ]

    def queries(self):
        x, y = (self.names[i] for i in sorted(self.rng.sample(range(len(self.names)), 2)))
        found = [f"P({y} | do({x}))", f"P({y} | {x})", f"P({self.rng.choice(self.names)})"]
        if others := [name for name in self.names if name not in (x, y)]:
            z = self.rng.choice(others)
            found.append(self.rng.choice([f"P({y} | do({x}), {z})", f"P({y} | do({x}, {z}))", f"P({x} | {y}, {z})"]))
        if self.selections:
            found += ["target law", "full law"]
            if self.chance(0.3):
                found.append(f"P({y} | do({x}), {self.rng.choice(list(self.selections))}=1)")
        return found


def _plain(sketch):
    sketch.causes(hidden=0.3)


def _items(sketch):
    sketch.causes()
    partial = [name for name in sketch.names if sketch.chance(0.75)] or sketch.names[-1:]
    sketch.everyone = [name for name in sketch.names if name not in partial]
    sketch.rng.shuffle(partial)
    for name in partial:
        indicator = "R" + name[1:]
        others = [other for other in sketch.names if other != name or sketch.chance(0.2)]
        sketch.arrows(sketch.some(others, 0.35) + sketch.some(list(sketch.selections), 0.3), indicator)
        sketch.select(indicator, [name])


def _stages(sketch, nested, unknown=0.0, outside=0.0):
    """Selections that are `nested` with this probability; `outside` is that of an arrow from another nest's data."""
    sketch.causes()
    count = sketch.rng.randint(2, max(4, len(sketch.names) // 2))
    homes = {name: sketch.rng.randint(0, count) for name in sketch.names}
    sketch.everyone = [name for name in sketch.names if not homes[name]]
    for i in range(1, count + 1):
        name, earlier = f"s{i}", list(sketch.selections)
        within = None
        if earlier and sketch.chance(nested):
            within = earlier[-1] if sketch.chance(0.7) else sketch.rng.choice(earlier)
        chain = sketch.chain(within)
        apart = [selection for selection in earlier if selection not in chain]
        keys = {"determined": sketch.chance(0.4), "known": not sketch.chance(unknown)}
        if keys["determined"]:
            sketch.arrows(sketch.some(sketch.data_nodes(chain), 0.5), name)
        else:
            sketch.arrows(sketch.some(sketch.names, 0.25) + sketch.some(apart, 0.25), name)
        sketch.arrows(
            [v for v in sketch.some(sketch.data_nodes(apart), outside) if v[:-1] not in sketch.everyone], name
        )
        sketch.select(name, [v for v in sketch.names if homes[v] == i], within, **keys)


def _staged(sketch):
    _stages(sketch, nested=1)


def _mixed(sketch):
    _stages(sketch, nested=0.5, unknown=0.12)


def _proxies(sketch):
    _stages(sketch, nested=0.3, outside=0.5)


def _hidden(sketch):
    sketch.rng.choice([_items, _staged, _mixed])(sketch)
    responses = [name for name, keys in sketch.selections.items() if not keys.get("determined")]
    sketch.confound([(v, s) for v in sketch.names for s in responses] + list(combinations(responses, 2)), 0.1)
    if sketch.chance(0.5):
        sketch.variables["U"] = {"label": "Hidden cause"}
        for child in sketch.rng.sample(sketch.names + responses, sketch.rng.randint(2, 3)):
            sketch.arrows(["U"], child)


def _volunteers(sketch):
    sketch.causes(hidden=0.15)
    sketch.arrows(sketch.subset(sketch.names, 2), "S")
    late = sketch.names[-1:] if sketch.chance(0.25) else []
    sketch.select("S", [name for name in sketch.names if name not in late], known=False)
    if late:
        sketch.arrows(sketch.some(sketch.names[:-1], 0.4), "R")
        sketch.select("R", late, "S")
    for _ in range(sketch.rng.choice([0, 1, 1, 1, 2])):
        margin = ", ".join(sketch.subset(sketch.names, 2))
        sketch.external.append(f"P(S | {margin})" if sketch.chance(0.15) else f"P({margin})")


def _experiments(sketch):
    sketch.causes(hidden=0.35)
    for action in sketch.subset(sketch.names[:-1], 2):
        seen = [name for name in sketch.names if name != action and (name == sketch.names[-1] or sketch.chance(0.8))]
        sketch.external.append(f"P({', '.join(seen)} | do({action}))")


def _transport(sketch):
    sketch.causes(hidden=0.25)
    sketch.variables["area"] = {"label": "Area", "values": ["source", "target"], "populations": True}
    for name in sketch.subset(sketch.names, 2):
        sketch.arrows(["area"], name)
    surveyed = sketch.names if sketch.chance(0.6) else sketch.subset(sketch.names, 3)
    sketch.select("m", ["area", *surveyed], determined=True)
    action, outcome = sketch.rng.choice(sketch.names[:-1]), sketch.names[-1]
    seen = ", ".join(name for name in sketch.names if name != action)
    sketch.external.append(f"P({seen} | do({action}), area=source)")
    return [f"P({outcome} | do({action}), area=target)", f"P({outcome} | area=target)", f"P({outcome} | do({action}))"]


def _trial(sketch):
    """Inclusion leads to an allocation, and so affects the later variables."""
    sketch.causes(hidden=0.15)
    cut = sketch.rng.randint(1, len(sketch.names) - 2)
    before, taken, outcome = sketch.names[:cut], sketch.names[cut], sketch.names[-1]
    screened = [name for name in before if sketch.chance(0.7)]
    sketch.select("m1", screened, determined=True)
    sketch.select("m2", [name for name in sketch.names[:-1] if name not in screened], "m1")
    sketch.arrows([name + "*" if name in screened else name for name in sketch.some(before, 0.5)], "m2")
    sketch.variables["A"] = {"label": "Allocation", "determined": True, "within": "m2"}
    sketch.arrows([name + "*" for name in sketch.some(screened, 0.3)], "A")
    sketch.arrows(["A"], taken)
    sketch.arrows(sketch.some(["m2", "A"], 0.15), outcome)
    sketch.select("m3", [outcome], "m2")
    sketch.arrows(sketch.some(["A", *sketch.names], 0.2), "m3")
    effects = [f"P({outcome} | do({x}){among})" for x in ("A", taken) for among in ("", ", m2=1")]
    return [*effects, f"P({outcome})", "target law"]


_BUILDERS = {
    "items": _items,
    "staged": _staged,
    "mixed": _mixed,
    "volunteers": _volunteers,
    "experiments": _experiments,
    "transport": _transport,
    "hidden": _hidden,
    "proxies": _proxies,
    "trial": _trial,
    "plain": _plain,
}
KINDS = tuple(_BUILDERS)


def random_spec(kind, seed, size=None):
    rng = Random(f"{kind} {seed}")
    sketch = Sketch(rng, size or rng.randint(3, 5))
    queries = _BUILDERS[kind](sketch) or sketch.queries()
    spec = {
        "title": f"Random design: {kind} {seed}",
        "population": {"measures": sketch.everyone} if sketch.everyone else None,
        "variables": sketch.variables,
        "selections": sketch.selections,
        "graph": "; ".join(dict.fromkeys(sketch.edges)),
        "external": list(dict.fromkeys(sketch.external)),
        "queries": queries,
    }
    return yaml.safe_dump({key: value for key, value in spec.items() if value}, sort_keys=False, width=1 << 20)


def random_design(kind, seed, size=None):
    return parse_design(random_spec(kind, seed, size), source=f"{kind}-{seed}")


def random_designs(count, kinds=KINDS, size=None, first_seed=0):
    for i in range(count):
        yield random_design(kinds[i % len(kinds)], first_seed + i // len(kinds), size)
