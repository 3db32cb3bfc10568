import pandas as pd
from typer.testing import CliRunner

from sksubtype.cli import app


def run(*words):
    return CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)


def test_discover_on_the_built_in_cohort(tmp_path):
    result = run("discover", "--out", tmp_path)
    assert result.exit_code == 0
    assert "concordance" in result.output
    assert len(pd.read_csv(tmp_path / "genes.csv")) == 76
    assert run("discover", "--out", tmp_path).exit_code == 1
