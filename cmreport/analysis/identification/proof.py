"""One application of a rule, before and after its premises are proved."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from cmreport.analysis.identification.setting import Term
from cmreport.model.expression import Expression


class Claim(NamedTuple):
    """A d-separation, by masks; `values` is a term that holds the values of `given`."""

    left: int
    right: int
    given: int
    values: Term
    into: int = 0
    out_of: int = 0


def same(expression: Expression) -> Expression:
    return expression


class Move(NamedTuple):
    """`term` equals what `build` makes of the expressions for `needs`."""

    term: Term
    rule: str
    needs: tuple[Term, ...]
    build: Callable[..., Expression] = same
    because: tuple[Claim, ...] = ()

    def by(self, *premises: Proof, method: str = "") -> Proof:
        return Proof(self, premises, method)


@dataclass(eq=False, slots=True)
class Proof:
    """`method` names the idea that this proof is the start of, if it has a name."""

    move: Move
    premises: tuple[Proof, ...] = ()
    method: str = ""


Prove = Callable[[Term], Proof]


def follow(move: Move, then: Prove, method: str = "") -> Proof:
    """Prove each of the move's needs."""
    return Proof(move, tuple([then(need) for need in move.needs]), method)
