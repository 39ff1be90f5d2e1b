"""Three families of missing-data designs, of any size, whose target law is identified."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Member:
    """Variable Xi is measured by the selection Ri. Every variable causes all later ones."""

    size: int
    missingness: list[tuple[str, str]]
    nested: bool = False

    @property
    def arrows(self) -> list[tuple[str, str]]:
        return [(f"X{j}", f"X{i}") for i in range(self.size) for j in range(i)] + self.missingness

    @property
    def spec(self) -> str:
        lines = ["title: A family of missing-data designs", "variables:"]
        lines += [f"  X{i}: Item {i}" for i in range(self.size)] + ["selections:"]
        for i in range(self.size):
            within = f", within: R{i - 1}" if self.nested and i else ""
            lines.append(f"  R{i}: {{measures: [X{i}]{within}}}")
        tails: dict[str, list[str]] = {}
        for tail, head in self.arrows:
            tails.setdefault(head, []).append(tail + "*" * (self.nested and head.startswith("R")))
        lines += ["graph: |", *(f"  {{{' '.join(causes)}}} -> {head}" for head, causes in tails.items())]
        return "\n".join([*lines, "queries: [target law]", ""])


FAMILIES: dict[str, Callable[[int], Member]] = {
    "all other variables": lambda n: Member(n, [(f"X{j}", f"R{i}") for i in range(n) for j in range(n) if j != i]),
    "earlier variables and indicators": lambda n: Member(
        n, [(f"{kind}{j}", f"R{i}") for i in range(n) for j in range(i) for kind in "XR"]
    ),
    "nested dropout": lambda n: Member(n, [(f"X{j}", f"R{i}") for i in range(n) for j in range(i)], nested=True),
}
