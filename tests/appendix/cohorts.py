"""Random studies as people of known kinds, so that every count has a true value that owes nothing to the product."""

from itertools import product
from random import Random

import yaml

from cmreport.spec.load import parse_design

ARMS = ("Drug", "Placebo", "Usual care")


class Cohort:
    """A kind of person is a set of tags: ("in", s), ("left", s), ("reason", s, i), ("sample", s, i), ("arm", i).

    `people` says how many there are of each kind. Sizes are often small, or at the edge of a band of rounding.
    """

    def __init__(self, seed, sizes=(0, 0, 1, 2, 3, 4, 7, 8, 12, 13, 22, 23, 58, 102)):
        self.rng = rng = Random(seed)
        names = [f"s{i}" for i in range(rng.randint(2, 4))]
        self.within = {"s0": "population"}
        for i, name in enumerate(names[1:]):
            self.within[name] = names[i] if rng.random() < 0.7 else rng.choice(["population", *names[: i + 1]])
        self.reasons = {name: rng.choice([0, 0, 1, 2, 3]) for name in names}
        self.sampled = rng.choice([None, None, *names])
        self.allocated = rng.choice([None, "s0", "s1"])
        self.arms = ARMS[: rng.randint(2, 3)] if self.allocated else ()
        self.kinds = [frozenset(tags) for tags in self._members("population")]
        filled = min(1, 14 / len(self.kinds))
        self.people = [rng.choice(sizes) if rng.random() < filled else 0 for _ in self.kinds]

    def _members(self, name):
        choices = [[[("in", name)]]]
        if name == self.allocated:
            choices.append([[("arm", i)] for i in range(len(self.arms))])
        if name == self.sampled:
            first, second = ("sample", name, 0), ("sample", name, 1)
            choices.append([[first], [second], [first, second]])
        for inner in [inner for inner, outer in self.within.items() if outer == name]:
            left = [[("left", inner), ("reason", inner, i)] for i in range(self.reasons[inner] or 1)]
            choices.append(left + self._members(inner))
        return [[tag for tags in choice for tag in tags] for choice in product(*choices)]

    def having(self, *tags):
        return [int(kind.issuperset(tags)) for kind in self.kinds]

    def count(self, *tags):
        return sum(n * has for n, has in zip(self.people, self.having(*tags), strict=True))

    def in_arms(self, name):
        return name != "population" and (self.within[name] == self.allocated or self.in_arms(self.within[name]))

    def _stated(self, name, *tags):
        if not self.in_arms(name):
            return self.count(*tags)
        return {arm: self.count(*tags, ("arm", i)) for i, arm in enumerate(self.arms)}

    def design(self, threshold=0, blank=0.0):
        """With `blank`, each selection's own `n` is left out with that probability."""
        selections = {}
        for name, outer in self.within.items():
            entry = selections[name] = {"label": f"Step {name}"} | ({} if outer == "population" else {"within": outer})
            if self.rng.random() >= blank:
                entry["n"] = self._stated(name, ("in", name))
            if self.reasons[name]:
                reasons = range(self.reasons[name])
                entry["excluded"] = {f"Reason {i}": self._stated(name, ("reason", name, i)) for i in reasons}
            if name == self.sampled:
                entry["includes"] = {f"Sample {i}": self._stated(name, ("sample", name, i)) for i in range(2)}
                entry["overlap"] = self.count(("sample", name, 0), ("sample", name, 1))
        selections[name]["measures"] = ["Y"]
        variables = {"Y": "Outcome"}
        if self.allocated:
            by_arm = {arm: self.count(("arm", i)) for i, arm in enumerate(self.arms)}
            variables["A"] = {"determined": True, "within": self.allocated, "values": list(self.arms), "n": by_arm}
        spec = {"population": {"n": self.count()}, "variables": variables, "selections": selections}
        return parse_design(
            yaml.safe_dump(spec | ({"report": {"threshold": threshold}} if threshold else {}), sort_keys=False)
        )


def published(flow):
    """Each count of a flow, with the tags of the people whom it counts."""
    for name, step in flow.steps.items():
        tallies = [([("in", name)], step.n), ([("left", name)], step.left)]
        tallies += [([("reason", name, i)], reason.n) for i, reason in enumerate(step.reasons)]
        tallies += [([("sample", name, i)], sample.n) for i, sample in enumerate(step.samples)]
        tallies.append(([("sample", name, 0), ("sample", name, 1)], step.overlap))
        for tags, tally in tallies:
            counts = [(tags, tally.total), *(([*tags, ("arm", i)], count) for i, count in enumerate(tally.arms))]
            yield from ((tags, count) for tags, count in counts if count is not None)
