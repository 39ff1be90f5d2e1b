"""What plain `check` says of a planned adjustment set."""

import pytest

from cmreport.cli import main


@pytest.mark.parametrize(
    ("adjust", "fault"),
    [
        ("", "(none) is not valid: it leaves X <- C -> Y open"),
        ("C, Z", "(C, Z) is not valid: it holds Z, on or after a causal path"),
        ("C, U", "(C, U) is not valid: the study does not record U"),
        ("C", ""),
    ],
)
def test_check_names_an_invalid_planned_adjustment(adjust, fault, tmp_path, capsys):
    spec = "variables: {C: Age, X: Diet, Z: Weight, Y: Death, U: {latent: true}}\ngraph: C -> {X Y}; X -> Z -> Y <- U\n"
    (tmp_path / "a.yaml").write_text(spec + f"queries: [{{query: P(Y | do(X)), adjust: [{adjust}]}}]")
    assert main(["check", "--strict", str(tmp_path / "a.yaml")]) == 0
    assert capsys.readouterr().out.partition("the planned adjustment ")[2].strip() == fault
