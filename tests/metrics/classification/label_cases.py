"""Every metric on labels, with the arguments that make it take each of its paths."""

import functools
import warnings

import numpy as np
import pytest

import metricore as mc

RATIOS = ["precision_score", "recall_score", "f1_score", "jaccard_score"]
OUR_RATIOS = ["specificity_score", "negative_predictive_value", "false_positive_rate"]

_ANY_TARGET = [
    ("accuracy_score", {}),
    ("zero_one_loss", {}),
    ("hamming_loss", {}),
    ("multilabel_confusion_matrix", {}),
    ("f1_score", {"average": "macro", "zero_division": 0}),
    ("precision_score", {"average": "weighted", "zero_division": 1}),
    ("jaccard_score", {"average": "micro", "zero_division": 0}),
    ("precision_recall_fscore_support", {"beta": 2, "zero_division": 0}),
]
SINGLE_LABEL = [
    *_ANY_TARGET,
    ("balanced_accuracy_score", {"adjusted": True}),
    ("confusion_matrix", {}),
    ("matthews_corrcoef", {}),
    ("cohen_kappa_score", {"weights": "quadratic"}),
]
MULTILABEL = [*_ANY_TARGET, ("f1_score", {"average": "samples", "zero_division": 1})]


def each_metric(cases):
    """Parametrizes a test over ``metric``, one of ours with its arguments bound."""
    metrics = [functools.partial(getattr(mc, name), **keywords) for name, keywords in cases]
    return pytest.mark.parametrize("metric", metrics, ids=[name for name, _ in cases])


def assert_close(actual, expected):
    """The same type and shape, and the same values but for rounding."""
    if isinstance(expected, dict):
        assert list(actual) == list(expected)
        actual, expected = tuple(actual.values()), tuple(expected.values())
    if isinstance(expected, tuple):
        for part, expected_part in zip(actual, expected, strict=True):
            assert_close(part, expected_part)
    elif expected is None or isinstance(expected, str):
        assert actual == expected
    else:
        assert isinstance(actual, np.ndarray if np.ndim(expected) else float)
        assert np.shape(actual) == np.shape(expected)
        np.testing.assert_allclose(actual, expected, rtol=1e-12, atol=1e-13)


def outcome(function, *arguments, **keywords):
    """What a call returns or raises, and the names of the categories that it warns in."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(*arguments, **keywords)
        except (ValueError, TypeError) as error:
            return error, set()
    return result, {warning.category.__name__ for warning in caught}
