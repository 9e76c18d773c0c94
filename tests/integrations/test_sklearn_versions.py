"""What scikit-learn's own tests miss: a changed default or value in a function that we swap.

`.ci/sklearn_versions` runs this on each supported version.
"""

import contextlib
import warnings

import numpy as np
import pytest
import sklearn.metrics

import metricore as mc
from metricore._integrations.sklearn_patch import kept_by
from signatures import parameters


def functions():
    modules = sklearn.metrics, sklearn.metrics.cluster
    return {name: getattr(module, name) for module in modules for name in module.__all__}


THEIRS = functions()
with mc.patch_sklearn():
    SWAPPED = sorted(name for name, f in functions().items() if f is vars(mc).get(name))

# These take no pair of columns.
OTHER_INPUT = {"expected_mutual_information", "metric_at_thresholds"}


def ordinary_inputs(rng, rows):
    two, three = rng.permutation(rows) % 2, rng.permutation(rows) % 3
    scores, matrix = rng.uniform(0.1, 0.9, rows).round(1), rng.dirichlet([1, 1, 1], rows)
    return [
        (two, rng.permutation(two)),
        (three, rng.permutation(three)),
        (two, scores),
        (three, matrix),
        (np.eye(3, dtype=int)[three], matrix),
        (np.sort(rng.uniform(1, 2, rows)), scores),
        (matrix, three),
    ]


def test_each_function_that_both_have_is_swapped_or_listed_as_kept():
    shared = {*THEIRS} & {*mc.__all__}
    assert sorted(shared - {*kept_by(sklearn.__version__)}) == SWAPPED
    assert "roc_auc_score" in SWAPPED


@pytest.mark.parametrize("name", SWAPPED)
def test_a_swapped_function_has_the_same_parameters_and_defaults(name):
    assert parameters(getattr(mc, name)) == parameters(THEIRS[name])


@pytest.mark.parametrize("name", sorted({*SWAPPED} - OTHER_INPUT))
def test_a_swapped_function_gives_the_same_values(name):
    rng, rows = np.random.default_rng(0), 30
    takes = {parameter for parameter, *_ in parameters(THEIRS[name])}
    cases = []
    with warnings.catch_warnings(action="ignore"):
        for columns in ordinary_inputs(rng, rows):
            for weights in (None, np.ones(rows), rng.integers(1, 16, rows) / 8):
                offered = {"sample_weight": weights, "beta": 2.0}
                options = {key: value for key, value in offered.items() if key in takes}
                with contextlib.suppress(ValueError):  # Not this metric's kind of input.
                    cases.append((columns, options, THEIRS[name](*columns, **options)))
        assert cases
        for columns, options, expected in cases:
            found = getattr(mc, name)(*columns, **options)
            pairs = (found, expected) if isinstance(expected, tuple) else ([found], [expected])
            for ours, theirs in zip(*pairs, strict=True):
                is_report = isinstance(theirs, str)
                assert ours == (theirs if is_report else pytest.approx(theirs, nan_ok=True))
