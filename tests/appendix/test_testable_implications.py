import numpy as np

from cmreport.analysis import implications
from cmreport.analysis.implications import Implication
from cmreport.analysis.numeric.network import random_network
from cmreport.model.expression import Probability
from cmreport.spec.load import parse_design
from tests.designs import random_design, random_designs


def found(spec):
    return implications.testable_implications(parse_design(spec)).found


def test_each_implication_holds_exactly_and_is_on_record_for_its_people():
    checked = 0
    for seed, design in enumerate(random_designs(100)):
        network = random_network(design, seed)
        for implication in implications.testable_implications(design).found:
            nodes = (implication.left, implication.right, *implication.given)
            inside = list(dict.fromkeys(outer for name in implication.among for outer in design.chain(name)))
            assert all(design.home(node) in ("population", *inside) and node not in inside for node in nodes)
            assert len({design.frame(design.home(node)) for node in nodes}) == 1
            table = network.probability(Probability((*((n, n) for n in nodes), *((name, 1) for name in inside))))
            joint = table.values.transpose([table.axes.index(node) for node in nodes])
            margins = joint.sum(0, keepdims=True) * joint.sum(1, keepdims=True)
            assert np.allclose(joint * joint.sum((0, 1)), margins, rtol=1e-9, atol=0), (
                design.study.source,
                implication,
            )
            checked += 1
    assert checked > 200


def test_a_chain_has_one_implication_and_a_hidden_middle_has_none():
    assert found("variables: {X: x, M: m, Y: y}\ngraph: X -> M -> Y") == (Implication("X", "Y", ("M",)),)
    assert found("variables: {X: x, M: {latent: true}, Y: y}\ngraph: X -> M -> Y") == ()


def test_selection_on_a_collider_leaves_nothing_to_test():
    spec = "variables: {X: x, Y: y}\nselections: {S: {measures: [X, Y]}}\ngraph: '%s -> S'"
    assert found(spec % "X") == (Implication("X", "Y", among=("S",)),)
    assert found(spec % "{X Y}") == ()


def test_a_separator_that_only_some_have_narrows_the_people():
    spec = "population: {measures: [X, Y]}\nvariables: {X: x, M: m, Y: y}\nselections: {R: {measures: [M]}}\n"
    assert Implication("X", "Y", ("M",), ("R",)) in found(spec + "graph: X -> M -> Y")


def test_the_list_is_capped_and_says_so():
    result = implications.testable_implications(random_design("plain", 0, 60))
    assert len(result.found) == implications.MOST_IMPLICATIONS and result.more
