"""The design as the smaller graphs that other literatures work with."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from cmreport.analysis.collapse import CollapsedGraph
from cmreport.report.context import Context
from cmreport.report.document import Block, Figure, Math, Paragraph, Reference, Row, Section, Table, Text
from cmreport.report.graphs import alternative, graph_picture
from cmreport.report.phrases import capitalised, symbol, symbols

# A larger graph is listed, since its picture would be no easier to read.
_MOST_NODES = 30
_MOST_EDGES = 60


def section(context: Context) -> Section | None:
    graphs = context.analysis.collapsed
    if not graphs:
        return None
    blocks = [block for collapsed in graphs for block in _blocks(context, collapsed)]
    return Section("collapsed", "Collapsed graphs", tuple(blocks))


def _blocks(context: Context, collapsed: CollapsedGraph) -> Iterator[Block]:
    id, graph = collapsed.kind.replace(" ", "-"), collapsed.graph
    added = (
        " Edges beyond that definition keep the dependence that ran through a removed node." if collapsed.added else ""
    )
    yield Paragraph((f"The {collapsed.kind} (", Reference(id), ") ", _meaning(context, collapsed), added))
    caption = f"{capitalised(collapsed.kind)} of the design."
    if len(graph.nodes) > _MOST_NODES or len(graph.arrows()) + len(graph.confounded()) > _MOST_EDGES:
        yield _listed(context, collapsed, id, caption)
        return
    picture = graph_picture(context.notation, graph)
    if collapsed.kind == "selection diagram":
        variables = context.design.variables
        nodes = tuple(replace(n, shape="square") if variables[n.name].populations else n for n in picture.nodes)
        unused = {node.shape for node in picture.nodes} - {node.shape for node in nodes}
        legend = tuple(entry for entry in picture.legend if entry[0] not in unused)
        picture = replace(picture, nodes=nodes, legend=(("square", "Conceptual population"), *legend))
    yield Figure(id, picture, caption, alternative(picture))


def _meaning(context: Context, collapsed: CollapsedGraph) -> Text:
    source = context.cite_in_text("karvanen2015")
    if collapsed.kind == "missingness graph":
        return (
            "keeps only the selections that measure something, and joins each variable to every such selection that "
            f"it leads to, as in Definition 4 of {source}. Results on recovering distributions from incomplete data "
            f"are stated for graphs of this kind {context.cite('mohan2013')}. An arrow into a selection may stand for "
            "an indirect path, so the design itself can imply more independences than this graph does."
        )
    if collapsed.kind == "single-selection graph":
        return (
            "also leaves out the data nodes, since one selection, ",
            symbols(context.notation, [node for node in collapsed.graph.nodes if node in context.design.selections]),
            ", measures everything. Results on selection bias are stated for graphs of this kind "
            f"{context.cite('bareinboim2012', 'didelez2010')}.",
        )
    return (
        "keeps only the causal variables, without the arrows into those that name a conceptual population, as in "
        f"Definition 5 of {source}. An arrow from a square marks a mechanism that may differ between populations. "
        f"Results on transport are stated for graphs of this kind {context.cite('bareinboim2013')}."
    )


def _listed(context: Context, collapsed: CollapsedGraph, id: str, caption: str) -> Table:
    graph, notation = collapsed.graph, context.notation
    columns = {"Parents": graph.parents} | (
        {"Shares a hidden cause with": graph.siblings} if any(graph.siblings) else {}
    )
    rows = tuple(
        Row(
            (
                symbol(notation, node),
                *(Math(notation.nodes(graph.names(c[i]))) if c[i] else "–" for c in columns.values()),
            ),
            notation.key(node),
        )
        for i, node in enumerate(graph.nodes)
        if context.design.kind(node) != "data"
    )
    note = "Each data node has its variable and its selection as parents." if len(rows) < len(graph.nodes) else ""
    return Table(id, caption, ("Node", *columns), rows, note=note)
