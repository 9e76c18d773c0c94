"""A case for every mergeable entry of the registry, and for the options that change its state."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pytest
from named_cases import ENTRIES, Entry

import metricore as mc
from engine.named.named_cases import sample_for, takes_weights

ROWS = 300
MERGEABLE = [entry for entry in ENTRIES if entry.state != "whole-data"]


class Case(NamedTuple):
    id: str
    metric: Any
    #: y_true and y_pred, and sample_weight and group where they apply.
    columns: dict[str, np.ndarray]

    @property
    def has_exact_bits(self):
        """Unweighted AUC and counts do not depend on the batches at all."""
        entry = Entry(self.metric.members[0].spec)
        is_counted = entry.input == "labels" and entry.options.get("average") != "samples"
        is_exact = is_counted or entry.name in ("roc_auc", "gini", "rand_score", "max_error")
        is_exact &= "max_fpr" not in entry.options
        return is_exact and len(self.metric.members) == 1 and "sample_weight" not in self.columns

    def in_one_call(self):
        return self.metric(**self.columns)

    def batch(self, rows):
        return {name: column[rows] for name, column in self.columns.items()}

    def assert_agrees(self, value):
        expected = self.in_one_call()
        if self.has_exact_bits:
            assert value == expected
        else:
            assert value == pytest.approx(expected, rel=1e-12, abs=1e-14)


def _registry_cases():
    for entry in MERGEABLE:
        for weighted in (False, True) if takes_weights(entry) else (False,):
            sample = sample_for(entry, ROWS, weighted)
            columns = {"y_true": sample.y_true, "y_pred": sample.candidates[..., 0], **sample.roles}
            yield Case(entry.name + "-weighted" * weighted, sample.metric, columns)


def _data():
    rng = np.random.default_rng(8)
    two, four, guess = rng.integers(0, 2, ROWS), rng.integers(0, 4, ROWS), rng.integers(0, 5, ROWS)
    score, shares = rng.uniform(0.02, 0.98, ROWS), rng.dirichlet([1] * 4, ROWS)
    marks = rng.integers(0, 2, (2, ROWS, 4))
    marks[:, :, 0] = 1
    words, values = np.array(["ant", "bee", "cat", "dog", "eel"]), rng.uniform(1, 3, (2, ROWS, 3))
    return {
        "queries": (four * (shares[:, 0] < 0.2), score.round(1)),
        "users": (words[two], score.round(1)),
        "binary": (two, score),
        "signs": (2 * two - 1, 4 * score - 2),
        "shifted": (3 + 4 * two, score),
        "words": (words[two], score),
        "word labels": (words[two], words[guess % 2]),
        "classes": (words[four], words[guess]),
        "grades": (10 * four, 10 * guess),
        "columns": (1 + four, shares),
        "numbered columns": (four, shares),
        "word columns": (words[four], shares),
        "one hot": (np.eye(4, dtype=int)[four], shares),
        "soft": (rng.uniform(size=ROWS), score),
        "soft columns": (rng.dirichlet([1] * 4, ROWS), shares),
        "multilabel": tuple(marks),
        "multilabel scores": (marks[0], np.maximum(shares, np.eye(4)[0])),
        "outputs": tuple(values),
        "values": tuple(values[..., 0]),
        "far values": tuple(1e9 + values[..., 0]),
        "counts": (rng.poisson(0.3, ROWS), values[1, :, 0]),
        "signed values": (values[0, :, 0] - 1.7, values[1, :, 0]),
    }


_OF_COLUMNS = "log_loss brier_score d2_log_loss_score d2_brier_score normalized_entropy"
_OF_OUTPUTS = "mse rmse mae mape rmsle mean_pinball_loss r2 explained_variance"

#: The data, the names, and their options.
_VARIANTS = [
    ("binary", "f1 accuracy mcc kappa positive_likelihood_ratio", {"threshold": 0.4}),
    ("binary", "top_k_accuracy", {"k": 1}),
    ("binary", "ece", {"bins": 7, "norm": "l2"}),
    ("binary", "ece", {"norm": "max"}),
    ("binary", "ece", {"strategy": "quantile"}),
    ("binary", "log_loss", {"normalize": False}),
    ("binary", "brier_score", {"scale_by_half": False}),
    ("binary", "focal_loss", {"gamma": 1.5, "alpha": 0.3, "reduction": "sum"}),
    ("binary", "roc_auc", {"max_fpr": 0.3}),
    ("signs", "top_k_accuracy", {"k": 1}),
    ("signs", "hinge_loss perceptron_loss ramp_loss logistic_loss roc_auc", {}),
    ("shifted", _OF_COLUMNS + " ece calibration_ratio hinge_loss roc_auc", {}),
    ("shifted", "log_loss brier_score ece logistic_loss roc_auc ap ks", {"pos_label": 3}),
    ("words", "log_loss d2_log_loss_score hinge_loss roc_auc", {}),
    ("words", "brier_score cross_entropy hinge_loss roc_auc ap", {"pos_label": "ant"}),
    ("words", "focal_loss cross_entropy", {"labels": ["bee", "ant"]}),
    ("words", "precision npv kappa", {"pos_label": "ant", "threshold": 0.5}),
    ("word labels", "f1 specificity negative_likelihood_ratio", {"pos_label": "ant"}),
    ("classes", "accuracy mcc kappa f1_macro jaccard_micro ami v_measure_score", {}),
    ("classes", "recall_weighted", {"labels": ["dog", "ant", "fox"], "zero_division": 1}),
    ("classes", "specificity", {"average": "macro"}),
    ("grades", "kappa", {"weights": "quadratic"}),
    ("grades", "kappa", {"weights": "linear", "labels": [30, 0, 10]}),
    ("grades", "accuracy zero_one_loss", {"normalize": False}),
    ("columns", _OF_COLUMNS + " hinge_loss top_k_accuracy roc_auc_ovr", {}),
    ("columns", _OF_COLUMNS + " hinge_loss top_k_accuracy", {"labels": [1, 2, 3, 4]}),
    ("columns", "softmax_loss cross_entropy", {"labels": [4, 2, 3, 1]}),
    ("columns", "accuracy f1_macro kappa mcc", {"threshold": "argmax"}),
    ("numbered columns", "focal_loss", {"alpha": [1, 2, 0, 0.5]}),
    ("word columns", "log_loss softmax_loss focal_loss cross_entropy top_k_accuracy", {}),
    ("word columns", "recall_macro", {"threshold": "argmax", "labels": ["bee", "dog"]}),
    ("one hot", _OF_COLUMNS, {}),
    ("soft", "cross_entropy", {}),
    ("soft columns", "cross_entropy", {}),
    ("multilabel", "accuracy zero_one_loss hamming_loss f1_macro precision_micro", {}),
    ("multilabel", "f1_samples", {"labels": [1, 3], "zero_division": np.nan}),
    ("multilabel scores", "accuracy f1_macro jaccard_samples", {"threshold": 0.25}),
    ("outputs", _OF_OUTPUTS + " median_absolute_error d2_pinball_score", {}),
    ("outputs", _OF_OUTPUTS, {"multioutput": [3, 0, 1]}),
    ("outputs", "r2 explained_variance", {"multioutput": "variance_weighted"}),
    ("values", "mean_pinball_loss d2_pinball_score", {"alpha": 0.9}),
    *[("values", "mean_tweedie_deviance d2_tweedie_score", {"power": p}) for p in (-1, 1, 2, 3)],
    ("far values", "r2 explained_variance", {}),
    ("far values", "d2_tweedie_score", {"power": 1.5}),
    ("counts", "d2_tweedie_score", {"power": 1.99}),
    ("signed values", "d2_tweedie_score", {"power": -1.1}),
    ("queries", "ndcg@3 dcg", {"gain": "exponential", "ties": "worst"}),
    ("queries", "ndcg map mrr recall@2 r_precision", {"empty": "skip"}),
    ("queries", "ndcg@3", {"convention": "lightgbm", "ties": "average"}),
    ("queries", "map@3", {"divide_by": "min", "empty": "one"}),
    ("queries", "err@3", {"max_grade": 3, "ties": "best"}),
    ("users", "group_auc", {"weighting": "uniform"}),
    ("users", "group_auc", {"weighting": "pairs", "pos_label": "ant"}),
]


def _option_cases():
    data, weights = _data(), np.random.default_rng(9).uniform(0.5, 2, ROWS)
    weights[::7] = 0
    group = np.random.default_rng(10).integers(0, ROWS // 5, ROWS)
    listed = [
        (kind, mc.metric(name, **options))
        for kind, names, options in _VARIANTS
        for name in names.split()
    ]
    f1 = mc.metric("f1", threshold=0.5)
    listed.append(("binary", mc.combine({"roc_auc": 2, "log_loss": 1, f1: 0.5})))
    for kind, metric in listed:
        name = f"{getattr(metric, 'label', 'combined')}-{kind}".replace(" ", "")
        columns = dict(zip(("y_true", "y_pred"), data[kind], strict=True))
        own = weights
        if metric.members[0].state == "grouped":
            columns["group"], own = np.char.add("id ", group.astype(str)), weights[group]
        yield Case(name, metric, columns)
        if all(takes_weights(Entry(member.spec)) for member in metric.members):
            yield Case(f"{name}-weighted", metric, {**columns, "sample_weight": own})


REGISTRY_CASES = list(_registry_cases())
CASES = [*REGISTRY_CASES, *_option_cases()]

each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)


def _traits(case):
    """The metric, and the form of its columns with the kind of state that they go into."""
    member = case.metric.members[0]
    form = [(name, column.dtype.kind, column.ndim) for name, column in case.columns.items()]
    return member.spec.declaration.name, (member.state, *form)


sampled_cases = pytest.mark.sampled(traits=_traits)


def random_batches(rng, rows=ROWS, cuts=5):
    """Row numbers in any order. One batch is empty, and one has a single row."""
    borders = np.sort([0, 1, *rng.integers(1, rows, cuts)])
    batches = np.split(rng.permutation(rows), borders)
    return [batches[index] for index in rng.permutation(len(batches))]


def batches_by_class(case, descending=False):
    """Each class comes as late as it can, and no batch of classes has two."""
    y_true = case.columns["y_true"]
    key = y_true if y_true.ndim == 1 else y_true[:, -1]
    order = np.argsort(key, kind="stable")
    starts = np.flatnonzero(key[order][1:] != key[order][:-1]) + 1
    batches = np.split(order, starts if len(starts) < 8 else [1, 40, 200])
    halves = [half for rows in batches for half in np.array_split(rows, 2)]
    return halves[::-1] if descending else halves


def filled(case, batches, **settings):
    accumulator = mc.Accumulator({"value": case.metric}, **settings)
    for rows in batches:
        accumulator.update(**case.batch(rows))
    return accumulator


def outcome(compute):
    """The value or the type of the error, and the types of the warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            value = compute()
        except (ValueError, ZeroDivisionError) as error:
            return "ZeroDivisionError" if isinstance(
                error, ZeroDivisionError
            ) else "ValueError", set()
    return value, {warning.category.__name__ for warning in caught}
