"""Find a dagitty model in a file, which may be an R script, a console's output or a page of prose."""

from __future__ import annotations

import re
from collections.abc import Iterator

from cmreport.spec.source import Problems, Scalar, Source

_HEADER = re.compile(r"(?<![\w.])(dag|pdag|mag|pag|graph|digraph)(?:[ \t]+\w+)?\s*\{", re.IGNORECASE)
_BRACE_OR_STRING = re.compile(r'[{}]|(?<!\\)"(?:\\"|[^"\n])*"')
_R_CALL = re.compile(r"""\bdagitty\s*\(\s*(['"])((?:\\.|(?!\1)[^\\])*)\1""", re.DOTALL)
_CONSOLE_PREFIX = re.compile(r"^ *(?:##|#>)", re.MULTILINE)
_OLD_NODE = re.compile(r"\s*\S+ +[EOAU1](?: +@\S+)? *\n")
_NOT_DAGS = {
    "pdag": "a partially directed graph",
    "mag": "a maximal ancestral graph",
    "pag": "a partial ancestral graph",
    "graph": "an undirected graph",
}


def locate_model(source: Source, number: int | None, problems: Problems) -> tuple[Scalar, bool]:
    """The text from the start of the model on, and whether the model is in braces."""
    text = source.text
    whole = Scalar(source, 0, 0, text)
    headers = list(_headers(text))
    if not headers:
        return _without_header(whole, problems), False
    if (number is None and len(headers) > 1) or not 1 <= (number or 1) <= len(headers):
        lines = ", ".join(str(text.count("\n", 0, header.start()) + 1) for header in headers[:10])
        cause = f"This file holds {len(headers)} model{'s' * (len(headers) > 1)}, starting on line {lines}."
        raise problems.refusal(whole.part(headers[-1].start()), cause, "Choose one, as in `--model 1`.")
    header = headers[(number or 1) - 1]
    if kind := _NOT_DAGS.get(header[1].lower()):
        fix = "Give each edge its direction, or `<->` for a hidden common cause, and write `dag {`."
        raise problems.refusal(whole.part(header.start()), f"This model is {kind} (`{header[1]}`), not a DAG.", fix)
    before, model = text[: header.start()], text[header.end() - 1 :]
    if _CONSOLE_PREFIX.match(before.rpartition("\n")[2]):
        model = _CONSOLE_PREFIX.sub(lambda prefix: " " * len(prefix[0]), model)
    if (quote := before.rstrip()[-1:]) in ("'", '"'):
        model = _unescaped(model, quote)
    return _placed(whole, header.end() - 1, model), True


def _headers(text: str) -> Iterator[re.Match[str]]:
    """Where each model starts; not words inside a model that look like a start."""
    end = 0
    while header := _HEADER.search(text, end):
        yield header
        depth, end = 1, len(text)
        for found in _BRACE_OR_STRING.finditer(text, header.end()):
            depth += (found[0] == "{") - (found[0] == "}")
            if not depth:
                end = found.end()
                break


def _without_header(whole: Scalar, problems: Problems) -> Scalar:
    """dagitty lets `dag { }` be left out."""
    if call := _R_CALL.search(whole.text):
        return _placed(whole, call.start(2), _unescaped(call[2], call[1]))
    if re.search(r"^variables:", whole.text, re.MULTILINE):
        raise problems.refusal(whole, "This is a spec already.", "`cmreport build` makes its report.")
    if "->" in whole.text or "<-" in whole.text:
        return whole
    if _OLD_NODE.match(whole.text):
        fix = "Paste it into the model code box at dagitty.net, which rewrites it as `dag { ... }`, and save that."
        raise problems.refusal(whole, "This model is in dagitty's old format, a list of nodes and their children.", fix)
    raise problems.refusal(whole, "There is no dagitty model in this file.", "A model looks like `dag { X -> Y }`.")


def _unescaped(model: str, quote: str) -> str:
    """Undo the escapes of an R string, keeping its length."""
    return re.sub(rf"\\([nt{quote}])", lambda escape: " " + (quote if escape[1] == quote else " "), model)


def _placed(whole: Scalar, start: int, model: str) -> Scalar:
    before = whole.text[:start]
    return Scalar(whole.source, before.count("\n"), start - before.rfind("\n") - 1, model)
