import joblib
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline

from sksubtype import CoxRiskScore, InteractionCoxSelector
from sksubtype.datasets import make_subtype_survival
from sksubtype.model_selection import benchmark, cross_val_risk
from sksubtype.validation import permutation_test

distributed = pytest.importorskip("distributed")


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning")
def test_a_cluster_gives_serial_results_and_gets_the_matrix_once():
    class Sizes(distributed.SchedulerPlugin):
        name, largest, matrices = "sizes", 0, set()

        def transition(self, key, start, finish, *args, **kwargs):
            import cloudpickle

            task = self.scheduler.tasks.get(key)
            if finish == "processing":
                self.largest = max(self.largest, len(cloudpickle.dumps(task.run_spec)))
                self.matrices |= {part.key for part in task.dependencies if part.nbytes > 1e6}

        def start(self, scheduler):
            self.scheduler = scheduler

    X, y = make_subtype_survival(120, 2000, random_state=0)
    model = make_pipeline(InteractionCoxSelector(k=5), CoxRiskScore())

    def run(n_jobs):
        return (
            cross_val_risk(model, X, y, n_jobs=n_jobs),
            permutation_test(model, X, y, 7, cv=2, n_jobs=n_jobs).null_scores,
            benchmark({"model": model}, (X, y), n_repeats=2, n_jobs=n_jobs).results["concordance"],
        )

    serial = run(None)
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        client.register_plugin(Sizes())
        parallel = run(-1)
        largest, matrices = client.run_on_scheduler(
            lambda dask_scheduler: ((p := dask_scheduler.plugins["sizes"]).largest, len(p.matrices))
        )
    pd.testing.assert_frame_equal(parallel[0], serial[0])
    assert_allclose(parallel[1], serial[1])
    assert_allclose(parallel[2], serial[2])
    assert 0 < largest < 120 * 2000 * 8 / 10
    assert matrices == 3  # one for each call, of 23 tasks in all
