"""The breast cancer cohort that scikit-survival ships."""

import numpy as np
import pandas as pd

from .._data import make_features, make_outcome


def load_breast_er(covariates: bool = False) -> tuple[pd.DataFrame, np.ndarray]:
    """Load GSE7390 (Desmedt et al., 2007), with oestrogen receptor status as the subtype.

    There are 198 node-negative patients, 51 of whom had a distant metastasis; time is in days.
    The 76 genes were chosen as prognostic in an earlier study, so far more of them carry signal
    than in a genome-wide matrix.

    Parameters
    ----------
    covariates : bool, default=False
        Include age, tumour size and grade as ``clinical__*`` columns.

    Returns
    -------
    X : DataFrame
        ``subtype`` (``"ER+"`` or ``"ER-"``) and log2 expression.
    y : structured array of shape (198,)
        Event and time.

    Examples
    --------
    >>> from sksubtype.datasets import load_breast_er
    >>> X, y = load_breast_er()
    >>> X.shape, int(y["event"].sum())
    ((198, 77), 51)
    """
    from sksurv.datasets import load_breast_cancer

    frame, outcome = load_breast_cancer()
    subtype = frame["er"].astype(str).map({"positive": "ER+", "negative": "ER-"})
    grade = frame["grade"].astype(str).replace({"unkown": "unknown"})
    clinical = frame[["age", "size"]].assign(grade=grade.astype("category"))
    X = make_features(frame.filter(regex="_at$"), subtype, clinical if covariates else None)
    return X, make_outcome(outcome["t.tdm"], outcome["e.tdm"])
