"""Small studies with data, for the tests of this folder."""

from pathlib import Path

from cmreport.analysis.results import Analysis
from cmreport.spec.load import load_design

EXAMPLES = Path(__file__).parents[2] / "examples"

# Karvanen's Figure 1(c), and the people of his Table 1 who were selected.
CASE_CONTROL = """
variables: {X: {values: [0, 1]}, Z: {values: [0, 1]}, Y: {values: [0, 1]}, U: Hidden}
selections:
  m1: {determined: true, measures: [Y]}
  m2: {within: m1, determined: true, measures: [X, Z]}
graph: X -> Z -> Y; U -> {X Y}; Y* -> m2
queries: [P(Y | do(X))]
"""
SELECTED = "X,Z,Y,n\n0,0,1,100\n0,0,0,814\n1,0,1,47\n1,0,0,5\n0,1,1,3\n0,1,0,45\n1,1,1,850\n1,1,0,136\n"
EVERYONE = SELECTED + ",,1,8500\n,,0,9500\n"

PLAIN = """
variables: {X: {values: [0, 1]}, Y: {values: [0, 1]}}
graph: X -> Y
queries: [P(Y | X)]
"""


def analysed(folder, spec, data, source="count: n", file="data.csv"):
    if data is not None:
        (folder / file).write_bytes(data if isinstance(data, bytes) else data.encode())
    (folder / "study.yaml").write_text(f"title: Study\n{spec}\ndata: {{file: {file}, {source}}}\n", encoding="utf-8")
    return Analysis(load_design(folder / "study.yaml"))


def risks(analysis, query=0, outcome="Y"):
    """The intervals for the outcome's second value, in the order of the other values."""
    return [e.interval for e in analysis.estimation.queries[query].estimates if dict(e.at).get(outcome, 1) == 1]


def values(analysis, query=0, outcome="Y"):
    return [interval.estimate for interval in risks(analysis, query, outcome)]
