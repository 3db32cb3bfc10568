import json
from pathlib import Path

import pandas as pd
import pytest
from helpers import SHARED

from sksubtype import make_features, make_outcome
from sksubtype.datasets import make_subtype_survival

REFERENCE = Path(__file__).parent / "reference"


@pytest.fixture(scope="session")
def r_answers():
    return json.loads((REFERENCE / "answers.json").read_text())


@pytest.fixture
def r_cohort():
    frame = pd.read_csv(REFERENCE / "cohort.csv")
    return frame.drop(columns=["time", "event"]), make_outcome(frame["time"], frame["event"])


@pytest.fixture
def planted():
    """Genes g00 and g01 are shared, g02 is specific to A and g03 to B."""
    return make_subtype_survival(400, 60, n_specific=1, effect=0.9, random_state=1)


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real cohorts are not here")
    return SHARED


@pytest.fixture(scope="session")
def cohort(shared):
    def load(name, covariates=()):
        folder, covariates = shared / "cohorts" / name, list(covariates)
        clinical = pd.read_csv(folder / "clinical.csv", index_col=0).dropna(subset=covariates)
        expression = pd.read_csv(folder / "expression.csv.gz", index_col=0).loc[clinical.index]
        X = make_features(expression, clinical.get("subtype"), clinical[covariates])
        return X, make_outcome(clinical["time"], clinical["event"])

    return load
