import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize(
    ("name", "printed"), [("blend_search", "best weights"), ("early_stopping", "best rounds")]
)
def test_an_example_runs_and_meets_its_own_checks(name, printed, capsys):
    runpy.run_path(str(EXAMPLES / f"{name}.py"))
    assert printed in capsys.readouterr().out
