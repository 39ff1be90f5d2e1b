"""A formula as one line of Unicode, for bookmarks, screen readers and other places without typography."""

from __future__ import annotations

import unicodedata

from cmreport.model.math import commands, tree

_SUBSCRIPTS = {unicodedata.normalize("NFKC", small): small for small in "₀₁₂₃₄₅₆₇₈₉₊₋₌ₐₑₒₓₕₖₗₘₙₚₛₜᵢᵣᵤᵥⱼ"}
_RAISED = {"∗": "*", "′": "′"}


def as_subscript(formula: tree.Formula) -> str | None:
    """In Unicode's subscript characters, if it has them all."""
    return _translated(formula, _SUBSCRIPTS)


def as_superscript(formula: tree.Formula) -> str | None:
    """Stars and primes, which need no raising."""
    return _translated(formula, _RAISED)


def _translated(formula: tree.Formula, table: dict[str, str]) -> str | None:
    text = ""
    for item in formula:
        if isinstance(item, tree.Group) and (inner := _translated(item.items, table)) is not None:
            text += inner
        elif isinstance(item, tree.Symbol) and not item.font and item.text in table:
            text += table[item.text]
        else:
            return None
    return text


def plain_text(formula: tree.Formula, tight: bool = False) -> str:
    return "".join(map(_item, tree.spaced(formula, tight)))


def _item(item: tree.Item) -> str:
    match item:
        case tree.Symbol():
            return item.text if item.font == "boldsymbol" else commands.styled(item)
        case tree.Space():
            return " " if item.width > 0 else ""
        case tree.Break():
            return ""
        case tree.Group():
            return plain_text(item.items)
        case tree.Scripts():
            above = as_superscript(item.above)
            below = as_subscript(item.below)
            return (
                _item(item.base)
                + (above or "")
                + ("_" + _enclosed(item.below, True) if below is None else below)
                + ("^" + _enclosed(item.above, True) if above is None else "")
            )
        case tree.Fraction(command="binom"):
            return f"C({plain_text(item.top)}, {plain_text(item.bottom)})"
        case tree.Fraction():
            return f"{_enclosed(item.top)} / {_enclosed(item.bottom)}"
        case tree.Fenced():
            return item.left + plain_text(item.items) + item.right
        case tree.Accent():
            return f"{item.command}({plain_text(item.base)})"
        case tree.Root():
            return f"{plain_text(item.degree)}√{_enclosed(item.base)}"
        case tree.Grid():
            return "; ".join(" ".join(map(plain_text, row)) for row in item.rows)


def _enclosed(formula: tree.Formula, tight: bool = False) -> str:
    text = plain_text(formula, tight)
    return text if text.isalnum() else f"({text})"
