"""The LaTeX that a node's symbol may use: little enough that every format can set it, and that it can run nothing."""

from __future__ import annotations

import re
from collections import deque

from cmreport.spec import limits
from cmreport.spec.shapes import BadValueError
from cmreport.spec.source import nearest, quoted

_GREEK = (
    "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
SIGNS = tuple("\\" + name for name in f"{_GREEK} ell infty dagger circ".split())
STYLES = (r"\tilde", r"\hat", r"\bar", r"\dot", r"\mathrm", r"\mathit", r"\mathbf", r"\mathcal")
TEXT = r"\text"

_TOKEN = re.compile(r"\\text *\{[^{}]*\}|\\[A-Za-z]+|\\?\S")
_CHARACTER = re.compile("[A-Za-z0-9Α-Ωα-ω()+,.=/-]")
_WORDS = re.compile(r"(?:[^\W_]|[ ()+,./-])+")


def checked_symbol(text: str) -> str:
    if len(text) > limits.SYMBOL_LENGTH:
        raise BadValueError(f"This symbol is longer than the limit of {limits.SYMBOL_LENGTH} characters.")
    if "\n" in text.rstrip():
        raise BadValueError("A symbol can't hold a line break.", "If you wrote \"\\nu\", use single quotes: '\\nu'.")
    text = text.strip().replace("’", "'")
    if text.startswith("$") and text.endswith("$"):
        text = text[1:-1].strip()
    tokens = deque(_TOKEN.findall(text))
    _sequence(tokens)
    if tokens:
        raise BadValueError("This symbol closes a brace that it never opened.")
    return text


def _sequence(tokens: deque[str]) -> None:
    while True:
        _atom(tokens)
        _scripts(tokens)
        if not tokens or tokens[0] == "}":
            return


def _scripts(tokens: deque[str]) -> None:
    marks = ""
    while tokens and tokens[0] in ("_", "^", "'"):
        marks += tokens.popleft()
        if marks[-1] != "'":
            _argument(tokens)
    if not re.fullmatch(r"_?'*\^?|'*\^?_", marks):
        raise BadValueError("This symbol has two subscripts or two superscripts.", "Use braces, as in `X_{a,b}`.")


def _argument(tokens: deque[str]) -> None:
    if tokens and tokens[0] in STYLES:
        raise BadValueError(f"`{tokens[0]}` needs braces around it here.", f"Write `{{{tokens[0]}{{X}}}}`.")
    _atom(tokens)


def _atom(tokens: deque[str]) -> None:
    token = tokens.popleft() if tokens else "}"
    if token == "{":
        _sequence(tokens)
        if not tokens:
            raise BadValueError("This symbol opens a brace that it never closes.")
        tokens.popleft()
    elif token in STYLES:
        _argument(tokens)
    elif token.startswith(TEXT) and token.endswith("}"):
        if not _WORDS.fullmatch(token[token.index("{") + 1 : -1].strip()):
            raise BadValueError("In a symbol, `\\text{...}` holds only letters, digits, spaces and ()+,./-")
    elif token in ("}", "_", "^", "'", TEXT):
        raise BadValueError("Something is missing from this symbol.", "Write it like `X_{1}` or `\\tilde{X}`.")
    elif token in ("*", r"\ast", r"\star"):
        raise BadValueError("A star marks a data node, so a symbol can't have one.", "Try `\\tilde{X}`.")
    elif token not in SIGNS and not _CHARACTER.fullmatch(token):
        near = nearest(token, (*SIGNS, *STYLES, TEXT)) if token.startswith("\\") else ""
        fix = f"Use letters, digits, Greek, `_`, `^`, primes, `\\text{{...}}` and {' '.join(STYLES)}."
        raise BadValueError(f"A symbol can't hold {quoted(token)}.", near or fix)
