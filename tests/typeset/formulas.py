"""Seeded random LaTeX, well formed or not."""

import random

from cmreport.model.math import commands

ATOMS = [
    *"xYz01+-=<>,;()[]|!'~%#ä年Жθ≤/.:\"`@?",
    *(f"\\{name} " for name in (*commands.SYMBOLS, *commands.FUNCTIONS, *commands.SPACES, "allowbreak")),
    r"\perp\!\!\!\perp ",
    r"\not\perp\!\!\!\perp ",
    r"\not\subset ",
    r"\bigl( ",
    r"\Big\} ",
    r"\big. ",
    r"\text{a ^^5c \% \{b\} \textbackslash{}input}",
    r"\operatorname{a_b}",
    "{}",
]
FORMS = [
    *(f"\\{name}{{@}}" for name in (*commands.ACCENTS, *commands.MATH_FONTS, *commands.KINDS, "sqrt")),
    *["{@}", "@@", "{@}_{@}", "@^{@}", r"\sum_{@}^{@}"] * 6,
    r"\frac{@}{@}",
    r"\binom{@}{@}",
    r"\sqrt[{@}]{@}",
    r"\node{3}{@}",
    r"\node{3}{@}_{@}",
    r"\overset{@}{@}",
    r"\int\limits_{@}",
    r"\left( @ \right.",
    r"\left| @ \right\rangle ^{@}",
    r"\substack{@ \\ @}",
    r"\begin{cases} @ & @ \\ @ \end{cases}",
    r"\begin{aligned} @ & @ \\ @ & @ \end{aligned}",
    r"\begin{array}{lr} @ & @ & @ \end{array}",
]
RUBBLE = [
    "{",
    "}",
    "^",
    "_",
    "&",
    "\\\\",
    "\\",
    "$",
    "\x00",
    r"\left",
    r"\right",
    r"\end",
    r"\not",
    r"\input",
    r"\text",
]


def well_formed(chance: random.Random, depth: int = 3) -> str:
    if depth == 0 or chance.random() < 0.2:
        return "".join(
            chance.choice(ATOMS[: 30 if chance.random() < 0.5 else None]) for _ in range(chance.randint(1, 3))
        )
    first, *rest = chance.choice(FORMS).split("@")
    return first + "".join(well_formed(chance, depth - 1) + part for part in rest)


def damaged(chance: random.Random) -> str:
    latex = well_formed(chance)
    start = chance.randrange(len(latex))
    return latex[:start] + chance.choice(RUBBLE) + latex[start + chance.randint(0, 3) :]
