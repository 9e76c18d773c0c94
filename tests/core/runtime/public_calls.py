"""A call of each public function, on arrays that a test may then spoil or watch."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from named_cases import ENTRIES, sample_for, takes_weights
from scipy import sparse

import metricore as mc


class Call(NamedTuple):
    run: Callable[[], Any]
    arrays: list[np.ndarray]


def call_of(function, *arrays, **options):
    given = [value for value in (*arrays, *options.values()) if isinstance(value, np.ndarray)]
    return Call(lambda: function(*arrays, **options), given)


def named_call(entry, rows, weighted):
    sample = sample_for(entry, min(rows, 600) if entry.target == "points" else rows, weighted)
    y_pred = np.ascontiguousarray(sample.candidates[..., 0])
    return call_of(sample.by_function, sample.y_true, y_pred, **sample.roles)


class Data:
    """Contiguous arrays of the types that the core reads where they lie."""

    def __init__(self, rows):
        self.rows, self.rng = rows, np.random.default_rng(3)

    def codes(self, limit, *width, dtype=np.int64):
        return self.rng.integers(0, limit, (self.rows, *width)).astype(dtype)

    def shares(self, *width):
        return self.rng.uniform(0.01, 0.99, (self.rows, *width))

    def lists(self, length):
        """Grades and scores with many ties, a list in each row."""
        shape = (max(2, self.rows // length), length)
        return self.rng.integers(0, 4, shape) * 1.0, self.rng.integers(0, length, shape) * 1.0

    def scored(self, positive_share=0.4):
        labels = (self.shares() < positive_share).astype(np.int8)
        labels[:4] = 0, 1, 0, 1
        return labels, self.shares()

    def sparse(self, width, rows=None):
        ones = self.codes(2, width)[:rows]
        ones[:, 0] = 1
        matrix = sparse.csr_array(ones * 1.0)
        matrix.indptr, matrix.indices = (a.astype(int) for a in (matrix.indptr, matrix.indices))
        return matrix

    def table(self):
        y, score = self.scored()
        return {"y": y, "a": score, "b": self.shares(), "w": self.shares(), "id": self.codes(5)}

    def boxes(self):
        return {"image": self.codes(self.rows // 30), "label": self.codes(3), "box": self.shares(4)}


def with_sparse(function, matrix, *others, **options):
    call = call_of(function, matrix, *others, **options)
    return Call(call.run, [matrix.indptr, matrix.indices, matrix.data, *call.arrays])


def on_table(function, table, *metrics, **options):
    return Call(lambda: function(table, *metrics, y_true="y", **options), list(table.values()))


def whole_sweep(y_true, y_score, sample_weight):
    sweep = mc.Sweep(y_true, y_score, sample_weight=sample_weight)
    return sweep.best_threshold("f1"), sweep.equal_error_rate(), sweep.lift_table()


def every_rank_measure(relevance, y_score, **options):
    metrics = ["ndcg@10", "ndcg", "map", "mrr", "err@20", "precision@5", "r_precision"]
    return mc.ranking.evaluate_queries(relevance, y_score, metrics, **options)


def whole_catalogue(relevant, scores, exclude):
    metrics = ["ndcg@3", "coverage@2"]
    return mc.ranking.evaluate_scores(relevant, scores, metrics, exclude=exclude)


def by_sizes(d):
    grades, scores = d.lists(8)
    sizes = np.full(len(grades), 8)
    return call_of(every_rank_measure, grades.ravel(), scores.ravel(), group_sizes=sizes)


def by_document(d):
    roles = {"group": d.codes(50) << 40, "document": np.arange(d.rows)}
    return call_of(every_rank_measure, d.codes(4), d.shares(), convention="trec_eval", **roles)


def detection(d):
    truth, found = d.boxes(), {**d.boxes(), "score": d.shares()}
    return Call(
        lambda: mc.detection.average_precision(truth, found, box_format="xywh"),
        [*truth.values(), *found.values()],
    )


def arrow_dictionary(d):
    indices, y_pred = d.codes(3), np.array(["a", "b", "c"])[d.codes(3)]
    y_true = pa.DictionaryArray.from_arrays(indices, ["a", "b", "c"])
    return Call(lambda: mc.accuracy_score(y_true, y_pred), [indices, y_pred.view(np.int8)[::4]])


def bound_to_many(d):
    y_true, candidates = d.scored()[0], d.shares(4)
    metric = mc.combine({"roc_auc": 1, "ks": 1, "log_loss": 1})
    return Call(lambda: metric.bind(y_true).many(candidates), [y_true, candidates])


def accumulate(metrics, *columns, **settings):
    with mc.Accumulator(metrics, **settings) as accumulator:
        for _ in range(2):
            accumulator.update(*columns)
        return accumulator.result()


def monitored(d):
    table = {**d.table(), "kind": d.codes(4)}
    baseline = mc.Baseline.fit({name: table[name] for name in ("a", "b", "kind")})
    return on_table(mc.monitor, table, baseline, y_pred="a", by="id")


RULES = [([0], [1]), ([1, 2], [3])]
SOME = ["roc_auc", "average_precision", "log_loss", "rmse"]

OTHERS = {
    "rare class": lambda d: call_of(mc.roc_auc_score, *d.scored(0.02)),
    "float32 scores": lambda d: call_of(mc.roc_auc_score, d.codes(2), d.codes(999, dtype="f4")),
    "int8 scores": lambda d: call_of(mc.roc_auc_score, d.codes(2), d.codes(9, dtype=np.int8)),
    "partial AUC": lambda d: call_of(mc.roc_auc_score, *d.scored(), max_fpr=0.3),
    "multilabel AUC": lambda d: call_of(mc.roc_auc_score, d.codes(2, 3), d.shares(3)),
    "roc_curve": lambda d: call_of(mc.roc_curve, *d.scored(), sample_weight=d.shares()),
    "precision_recall_curve": lambda d: call_of(mc.precision_recall_curve, *d.scored()),
    "det_curve": lambda d: call_of(mc.det_curve, *d.scored()),
    "at thresholds": lambda d: call_of(mc.confusion_matrix_at_thresholds, *d.scored()),
    "Sweep": lambda d: call_of(whole_sweep, *d.scored(), d.shares()),
    "auc": lambda d: call_of(mc.auc, np.sort(d.shares()), d.shares()),
    "confusion_matrix": lambda d: call_of(mc.confusion_matrix, d.codes(40), d.codes(40)),
    "hashed labels": lambda d: call_of(mc.confusion_matrix, d.codes(9) << 40, d.codes(9) << 40),
    "spaced labels": lambda d: call_of(mc.classification_report, d.codes(9) * 50, d.codes(9) * 50),
    "sparse table": lambda d: call_of(mc.adjusted_rand_score, d.codes(9999), d.codes(9999)),
    "contingency": lambda d: with_sparse(
        lambda table: mc.mutual_info_score(None, None, contingency=table), d.sparse(4)
    ),
    "Arrow dictionary": arrow_dictionary,
    "sparse indicators": lambda d: with_sparse(
        mc.multilabel_confusion_matrix, d.sparse(4), d.sparse(4), sample_weight=d.shares()
    ),
    "sparse columns": lambda d: with_sparse(mc.hamming_loss, d.sparse(4).tocsc(), d.codes(2, 4)),
    "sparse coverage": lambda d: with_sparse(mc.label_ranking_loss, d.sparse(4), d.shares(4)),
    "sparse silhouette": lambda d: with_sparse(
        mc.silhouette_samples, d.sparse(9, 400), d.codes(3)[:400]
    ),
    "cosine silhouette": lambda d: call_of(
        mc.silhouette_samples, d.shares(3), d.codes(3), metric="cosine"
    ),
    "davies_bouldin": lambda d: call_of(mc.davies_bouldin_score, d.shares(3), d.codes(4)),
    "quantile bins": lambda d: call_of(
        mc.calibration_table, *d.scored(), sample_weight=d.shares(), strategy="quantile"
    ),
    "many outputs": lambda d: call_of(mc.median_absolute_error, d.shares(3), d.shares(3)),
    "short lists": lambda d: call_of(every_rank_measure, *d.lists(12)),
    "short lists, best": lambda d: call_of(every_rank_measure, *d.lists(30), ties="best"),
    "long lists": lambda d: call_of(every_rank_measure, *d.lists(300), ties="worst"),
    "group sizes": by_sizes,
    "documents": by_document,
    "ndcg_score": lambda d: call_of(mc.ndcg_score, *d.lists(20), ignore_ties=True),
    "dcg_score": lambda d: call_of(mc.dcg_score, *d.lists(100), k=10),
    "coverage_error": lambda d: call_of(mc.coverage_error, d.codes(2, 8) * 1.0, d.shares(8)),
    "adjacent groups": lambda d: call_of(
        mc.group_auc_score, *d.scored(), group=np.arange(d.rows) // 500
    ),
    "top k": lambda d: with_sparse(
        mc.ranking.evaluate_top_k, d.sparse(6), d.shares(5).argsort(), ["ndcg@3", "err@5", "map"]
    ),
    "whole catalogue": lambda d: with_sparse(
        whole_catalogue,
        d.sparse(70, d.rows // 9),
        d.shares(70)[: d.rows // 9],
        d.codes(70, 3)[: d.rows // 9],
    ),
    "center": lambda d: call_of(
        mc.losses.center, d.codes(2), d.shares(3), sample_weight=d.shares()
    ),
    "large margin": lambda d: call_of(
        mc.losses.large_margin_softmax, d.codes(2), d.shares(3), d.shares(3)[:2]
    ),
    "derivatives": lambda d: call_of(mc.losses.derivatives, "focal", *d.scored()),
    "delong": lambda d: call_of(mc.stats.delong, *d.scored(), d.shares(), sample_weight=d.shares()),
    "delong by cluster": lambda d: call_of(mc.stats.delong, *d.scored(), cluster=d.codes(99)),
    "spearman": lambda d: call_of(mc.stats.spearman, d.shares(), d.codes(50)),
    "pearson": lambda d: call_of(mc.stats.pearson, d.shares(), d.shares()),
    "ttest": lambda d: call_of(mc.stats.ttest_rel, d.shares(), d.shares()),
    "anova": lambda d: call_of(mc.stats.f_oneway, d.shares(), d.shares()),
    "mcnemar": lambda d: call_of(mc.stats.mcnemar, d.codes(3), d.codes(3), d.codes(3)),
    "bias_variance": lambda d: call_of(mc.stats.bias_variance, d.shares(), d.shares(4)),
    "ab_test": lambda d: call_of(
        mc.stats.ab_test, d.shares(), variant=(ids := d.codes(99)) % 2, cluster=ids
    ),
    "iou": lambda d: call_of(mc.detection.iou, d.shares(4), d.shares(4)[:9]),
    "detection": detection,
    "dense baskets": lambda d: call_of(mc.association.rule_metrics, d.codes(2, 5), RULES),
    "sparse baskets": lambda d: with_sparse(mc.association.rule_metrics, d.sparse(5), RULES),
    "pair_rules": lambda d: with_sparse(mc.association.pair_rules, d.sparse(5), min_support=0.1),
    "accumulator": lambda d: call_of(
        accumulate, [*SOME, "ece", "median_absolute_error"], *d.scored(), d.shares()
    ),
    "spilled rows": lambda d: call_of(accumulate, SOME[:2], *d.scored(), memory_limit=4 * d.rows),
    "binned rows": lambda d: call_of(accumulate, "roc_auc", *d.scored(), exact=False),
    "accumulated labels": lambda d: call_of(accumulate, ["mcc", "ari"], d.codes(5), d.codes(5)),
    "accumulated groups": lambda d: call_of(accumulate, "ndcg@3", *d.scored(), None, d.codes(99)),
    "psi": lambda d: call_of(mc.monitoring.psi, d.shares(), d.shares()),
    "monitor": monitored,
    "bound metric": bound_to_many,
    "evaluate": lambda d: on_table(mc.evaluate, d.table(), SOME, y_pred=["a", "b"], by="id"),
    "compare": lambda d: on_table(
        mc.compare, d.table(), SOME, y_pred=["a", "b"], sample_weight="w", resamples=100
    ),
}

#: From a name to a function of the number of rows.
CALLS = {name: lambda rows, make=make: make(Data(rows)) for name, make in OTHERS.items()}
for entry in ENTRIES:
    for weighted in (False, True)[: 1 + takes_weights(entry)]:
        CALLS[entry.name + ", weighted" * weighted] = lambda rows, entry=entry, weighted=weighted: (
            named_call(entry, rows, weighted)
        )
