import numpy as np
import pytest

import metricore as mc

ROWS = 170_003


@pytest.fixture(scope="module", params=[False, True], ids=["unweighted", "weighted"])
def weights(request):
    return np.random.default_rng(0).random(ROWS) if request.param else None


@pytest.mark.parametrize("classes", [2, 5])
def test_losses_have_the_same_bits_on_every_runtime(every_runtime, weights, classes):
    rng = np.random.default_rng(1)
    y_true, y_proba = rng.integers(0, classes, ROWS), rng.dirichlet(np.ones(classes), ROWS)
    y_proba = y_proba[:, 1] if classes == 2 else y_proba

    def compute():
        metrics = (mc.log_loss, mc.d2_log_loss_score, mc.d2_brier_score, mc.hinge_loss)
        values = [metric(y_true, y_proba, sample_weight=weights) for metric in metrics]
        return (*values, mc.top_k_accuracy_score(y_true, y_proba, k=1, sample_weight=weights))

    assert len(set(every_runtime(compute))) == 1


@pytest.mark.parametrize("bins", [10, 20, 400])
def test_calibration_has_the_same_bits_on_every_runtime(every_runtime, weights, bins):
    rng = np.random.default_rng(2)
    y_true, y_proba = rng.integers(0, 2, ROWS), rng.random(ROWS)

    def compute():
        return mc.calibration_table(y_true, y_proba, sample_weight=weights, bins=bins).to_json()

    assert len(set(every_runtime(compute))) == 1
