import numpy as np
import pytest
from label_cases import RATIOS, assert_close, outcome
from scipy import sparse
from sklearn import metrics

import metricore as mc
from label_patterns import NAMES, noisy_indicators, noisy_labels

pytestmark = pytest.mark.usefixtures("simd_level")

_AVERAGING = {
    "average": ["binary", "micro", "macro", "weighted", "samples", None],
    "zero_division": ["warn", "warn", 0, 1, np.nan],
}
_BETAS = [0, 0.5, 1, 3, np.inf]
CHOICES = {
    **dict.fromkeys(RATIOS, _AVERAGING),
    "fbeta_score": {**_AVERAGING, "beta": _BETAS},
    "precision_recall_fscore_support": {
        **_AVERAGING,
        "beta": _BETAS,
        "warn_for": [(), ["recall"], ("precision", "recall", "f-score")],
    },
    "accuracy_score": {"normalize": [True, False]},
    "zero_one_loss": {"normalize": [True, False]},
    "hamming_loss": {},
    "balanced_accuracy_score": {"adjusted": [True, False]},
    "matthews_corrcoef": {},
    "confusion_matrix": {"normalize": [None, None, "true", "pred", "all"]},
    "multilabel_confusion_matrix": {"samplewise": [False, False, True]},
    "cohen_kappa_score": {
        "weights": [None, "linear", "quadratic"],
        "replace_undefined_by": [np.nan, 0.5],
    },
    "class_likelihood_ratios": {"replace_undefined_by": [np.nan, 1.0, {"LR+": 2.0, "LR-": 0.5}]},
    "classification_report": {"output_dict": [True], "zero_division": ["warn", 1, np.nan]},
}


def random_call(name, rng):
    """Few rows, so that classes are often absent and scores undefined."""

    def pick(options):
        return options[rng.integers(len(options))]

    rows, classes, seed = pick([1, 3, 8, 150]), pick([2, 2, 3, 6]), rng.integers(2**32)
    keywords = {key: pick(options) for key, options in CHOICES[name].items()}
    pool = np.arange(classes)
    if keywords.get("average") == "samples" or rng.random() < 0.25:
        form = pick([np.array, np.asfortranarray, sparse.csr_array, sparse.coo_matrix])
        targets = [form(y.astype(pick("?bild"))) for y in noisy_indicators(rows, classes, seed)]
    else:
        pool = pick([np.arange(7), np.arange(7, dtype=np.uint8), np.arange(-2.0, 5), NAMES])
        targets = [pool[y] for y in noisy_labels(rows, classes, seed)]
        pool = pool[: classes + 1]
        if keywords.get("average") == "binary":
            keywords["pos_label"] = pick(pool.tolist())
    if "labels" in getattr(mc, name).__annotations__ and rng.random() < 0.5:
        keywords["labels"] = rng.permutation(pool)[: rng.integers(1, len(pool) + 1)]
    # Sums of these are exact, so scikit-learn's subtractions leave no noise to tell from zero.
    weights = rng.integers(1, 9, rows)
    keywords["sample_weight"] = pick([None, None, weights, weights / 4])
    return targets, keywords


@pytest.mark.parametrize("name", CHOICES)
def test_values_warnings_and_errors_match(name, simd_level):
    rng = np.random.default_rng(list(simd_level.encode()))
    compared = 0
    while compared < 15:
        targets, keywords = random_call(name, rng)
        expected, expected_warnings = outcome(getattr(metrics, name), *targets, **keywords)
        actual, actual_warnings = outcome(getattr(mc, name), *targets, **keywords)
        if isinstance(expected, Exception):
            for kind in (ValueError, TypeError):
                assert isinstance(actual, kind) or not isinstance(expected, kind), keywords
            continue
        assert_close(actual, expected)
        # NumPy's own complaints about 0 / 0 are no part of the contract.
        assert actual_warnings - {"RuntimeWarning"} == expected_warnings - {"RuntimeWarning"}
        compared += 1


@pytest.mark.parametrize("weights", [None, np.arange(60), np.arange(60) / 4])
def test_counts_have_the_same_dtype(weights):
    for name, targets, keywords in [
        ("confusion_matrix", noisy_labels(60, 3), {}),
        ("multilabel_confusion_matrix", noisy_labels(60, 3), {}),
        ("multilabel_confusion_matrix", noisy_indicators(60, 3), {}),
        ("multilabel_confusion_matrix", noisy_indicators(60, 3), {"samplewise": True}),
    ]:
        actual = getattr(mc, name)(*targets, sample_weight=weights, **keywords)
        expected = getattr(metrics, name)(*targets, sample_weight=weights, **keywords)
        np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"digits": 15},
        {"digits": 0, "labels": [2, 0]},
        {"sample_weight": np.arange(64) / 4},
        {"labels": [1, 0], "target_names": ["a name that sets the width", "é"]},
    ],
)
@pytest.mark.parametrize("make", [noisy_labels, noisy_indicators])
def test_the_report_has_the_same_layout(make, keywords):
    targets = make(64, 3)
    keywords = {"zero_division": 0, "digits": 3, **keywords}
    actual = mc.classification_report(*targets, **keywords)
    expected = metrics.classification_report(*targets, **keywords)
    if keywords["digits"] == 15:  # The last digit may round the other way.
        actual, expected = ([len(line) for line in text.split("\n")] for text in (actual, expected))
    assert actual == expected


@pytest.mark.parametrize("dtypes", ["??", "dd", "ff", "ld", "?l", "BB"])
def test_the_report_writes_classes_in_the_type_of_the_input(dtypes):
    targets = [y.astype(dtype) for y, dtype in zip(noisy_labels(64, 2), dtypes, strict=True)]
    names = list(mc.classification_report(*targets, output_dict=True))[:2]
    assert names == list(metrics.classification_report(*targets, output_dict=True))[:2]
