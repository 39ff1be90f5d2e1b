"""A document with everything that is hard to set."""

from cmreport.model.study import Author, ReportOptions
from cmreport.report.document import (
    Box,
    Document,
    EquationLine,
    Equations,
    Figure,
    Items,
    Link,
    Lit,
    Math,
    Paragraph,
    Prose,
    Reference,
    Row,
    Section,
    Span,
    Table,
)
from cmreport.report.pictures import GraphEdge, GraphNode, GraphPicture

LABELS = (
    "<script>alert(1)</script>",
    "a*b*c",
    "50% & more_1",
    "{{ x }}",
    '"',
    "年龄",
    "Возраст",
    "Ikä ≥ 65",
    r"\input{secret} ^^5c ~#",
    "{{< include secret.md >}}",
    "`{r} 1+1` @smith [a](b) $x$",
    "1. a -- b",
)
FORMULAS = (
    r"Y^{*}_{0i}, X'_i, x^{\prime*}_{Z}, m_{\Omega i}, \theta^2_j, e^{-x^2}, \mathit{dose}^*_1",
    r"X \perp\!\!\!\perp Y \mid Z, \; X \not\perp\!\!\!\perp Y \text{ in } G_{\overline{X}\,\underline{Z_1}}",
    r"\hat\theta + \bar X - \tilde{y} \cdot \vec v \le \sqrt{n} \ne \sqrt[3]{x+1} \to \infty",
    r"\mathbb{1}(A) \mathbb{E}[Y] \mathcal{G} \boldsymbol{\psi} \mathbf{x} \operatorname{logit} p \log(x)",
    r"\left( \frac{a}{b} \right)^2 \bigl[ x \bigr] \Big| \binom{n}{k} \left. \frac{1}{1+\frac{a}{b}} \right|_{m=1}",
    r"\sum_{i=1}^{N} \prod_{\substack{a < b \\ c}} \int_0^1 f(x) \, dx \max_{\theta} \overset{d}{=}",
    r"f(x) = \begin{cases} 1 & \text{if } x > 0 \\ \frac{1}{2} & \text{otherwise} \end{cases}",
)
PROSE = r"""$Y^*$ and $X^*$; it costs $5 or $10. (Y*, X*) is *not* **bold**, can't be "quoted", and <b>stays</b>.
![picture](secret.png) [home](https://example.org/a_b#c) [bad](javascript:alert(1)) $\input{secret}$ `a_b`
- one $a|b$
    - inner
- two

$$\frac{a}{b} = c$$

| Left | Right |
|---|--:|
| $p(y | x)$ | 2 |

```{python}
print("ran" * 2)
{{< include secret.md >}}
```
"""
FACTORS = r"\, \allowbreak ".join(rf"p(V_{{{i}}} \mid \mathit{{cause}}_{{{i}}}, M_{{{i}}} = 1)" for i in range(15))
CONDITIONS = ", ".join(rf"\mathit{{covariate}}_{{{i}}} = 1" for i in range(14))
GRAPH = GraphPicture(
    tuple(
        GraphNode(key, name, name, label, "filled circle", description=f"All about {name}")
        for key, (name, label) in enumerate([("X", "Smoking"), ("Z", "Tar"), ("Y", "Cancer")])
    ),
    (GraphEdge(0, 1), GraphEdge(1, 2)),
)


def wide_table(name, columns, rows=3):
    head = tuple(f"Hypercholesterolaemia{i}" for i in range(columns))
    body = tuple(Row(tuple(f"Electrocardiography r{r}c{c}" for c in range(columns))) for r in range(rows))
    return Table(name, f"{columns} columns.", head, body)


def awkward(**options):
    pointer = Lit(Math(r"\node{0}{X} \rightarrow \node{1}{Z}"), (0, 1), ((0, 1),))
    summary = (
        Paragraph(("See ", Reference("design"), ", ", Reference("labels", page=True), " and ", Reference("long"), ".")),
        Box((Paragraph((Span("yes", "Identified"), " ", Span("no", "No"), " ", Span("open", "Open"))),)),
        Prose(PROSE),
        Paragraph((Span("flag", "None given"), " ", Span("note", "A note"), " ", Link("Link", "https://example.org"))),
    )
    texts = (
        Figure("design", GRAPH, "A chain.", "X causes Z, which causes Y."),
        Table("labels", "Labels.", ("Label", "Key"), tuple(Row((t, str(i)), i) for i, t in enumerate(LABELS)), "lr"),
        *map(Paragraph, LABELS),
        Items(tuple(map(Math, FORMULAS))),
    )
    chain = (
        EquationLine(r"p(\node{2}{y})", FACTORS, "long", ("By ", Reference("labels"), " and ", Math("X"), ".")),
        EquationLine("", rf"\frac{{{FACTORS}}}{{p(x)}}", "over"),
        EquationLine(f"p(y \\mid {CONDITIONS})", f"p(z \\mid {CONDITIONS})", "both"),
    )
    formulas = (Equations(tuple(EquationLine("a", latex) for latex in FORMULAS)), Equations(chain))
    tables = (wide_table("nine", 9), wide_table("thirty", 30), Paragraph(("The path ", pointer, " is open.")))
    sections = (
        Section("summary", "Summary", summary, numbered=False),
        Section("texts", ("Texts and ", Math("Y_0")), texts),
        Section("formulas", "Formulas", (Section("displayed", "Displayed", formulas),)),
        Section("tables", "Tables", tables),
    )
    authors = (Author("The study team", "Unit of R&D"), Author("The data team", "A second unit"))
    return Document("A <b>50%</b> trial of a_b", sections, authors, "2 May 2024", "1.10", ReportOptions(**options))
