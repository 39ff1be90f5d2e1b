"""The designs of Karvanen's paper, and families of large ones."""

from pathlib import Path

from cmreport.spec.load import load_design, parse_design

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(name):
    return load_design(EXAMPLES / f"{name}.yaml")


def design(variables, selections, graph, more=""):
    """`variables` are names split by spaces, and `selections` the inside of a YAML mapping."""
    names = ", ".join(f"{name}: {name}" for name in variables.split())
    return parse_design(f"variables: {{{names}}}\nselections: {{{selections}}}\ngraph: {graph}\n{more}")


def items(size, nested, causes):
    """Each item depends on all earlier ones, and indicator k on the nodes `causes(k)`."""
    numbers = range(1, size + 1)
    within = [f", within: R{k - 1}" * (nested and k > 1) for k in numbers]
    edges = [f"L{j} -> L{k}" for k in numbers for j in range(1, k)]
    edges += [f"{cause} -> R{k}" for k in numbers for cause in causes(k)]
    selections = ", ".join(f"R{k}: {{measures: [L{k}]{within[k - 1]}}}" for k in numbers)
    return design(" ".join(f"L{k}" for k in numbers), selections, "; ".join(edges))


def dropout(size):
    return items(size, True, lambda k: [f"L{j}*" for j in range(1, k)])


def parallel(size):
    return items(size, False, lambda k: [f"L{j}" for j in range(1, size + 1) if j != k])
