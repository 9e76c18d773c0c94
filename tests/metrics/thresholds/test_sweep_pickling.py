import copy
import pickle
from fractions import Fraction

import numpy as np
import pytest

import metricore as mc

RNG = np.random.default_rng(0)
LABELS = RNG.choice(["bad", "good"], 3000)
RANKS = RNG.integers(0, 700, 3000)
SCORES = {
    "float32": (RANKS / 7).astype(np.float32),
    "float16": RANKS.astype(np.float16),
    "bool": RANKS > 300,
    "uint64": RANKS.astype(np.uint64) + np.uint64(2**63),
    "fractions": [Fraction(int(rank), 3) + 10**30 for rank in RANKS],
}
WEIGHTS = {"none": None, "positive": RNG.random(3000), "signed": RNG.random(3000) - 0.1}


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("scores", SCORES)
def test_a_pickled_sweep_gives_the_same_answers(scores, weights):
    sweep = mc.Sweep(LABELS, SCORES[scores], sample_weight=WEIGHTS[weights], pos_label="bad")
    restored = pickle.loads(pickle.dumps(sweep))
    tolerance = {"rel": 0 if weights == "none" else 1e-14, "abs": 0}
    assert restored.roc_auc() == pytest.approx(sweep.roc_auc(), **tolerance)
    middle = sorted(SCORES[scores])[1500]
    assert restored.at(middle) == pytest.approx(sweep.at(middle), **tolerance)
    assert type(restored.at(middle).tp) is type(sweep.at(middle).tp)
    thresholds = [each.precision_recall_curve()[2] for each in (sweep, restored)]
    np.testing.assert_array_equal(*thresholds, strict=True)


@pytest.mark.parametrize("label", [0, 1])
def test_a_sweep_of_one_class_is_copied(label):
    sweep = mc.Sweep([label] * 3, [1, 2, 2])
    assert copy.deepcopy(sweep).at(2) == sweep.at(2)


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("scores", SCORES)
def test_the_range_of_scores_is_exact(scores, weights):
    sweep = mc.Sweep(LABELS, SCORES[scores], sample_weight=WEIGHTS[weights])
    assert sweep.score_range() == (min(SCORES[scores]), max(SCORES[scores]))
