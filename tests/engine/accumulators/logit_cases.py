"""Logits for each metric of the registry, and what they stand for."""

from typing import Any, NamedTuple

import numpy as np
import pytest
from named_cases import ENTRIES, sample_for, takes_weights
from scipy.special import expit, softmax

import metricore as mc

ROWS = 300


class LogitCase(NamedTuple):
    id: str
    metric: Any
    y_true: np.ndarray
    logits: np.ndarray
    roles: dict[str, np.ndarray]

    def expected(self):
        """The metric of one call, on what SciPy makes of the logits."""
        logits, kind = self.logits.astype(float), self.metric.input
        by_class = logits.ndim > self.y_true.ndim
        if kind in ("labels", "clusters"):
            y_pred = logits.argmax(axis=1) if by_class else (logits >= 0).astype(int)
        elif kind != "raw_scores":
            y_pred = softmax(logits, axis=1) if by_class else expit(logits)
        else:
            y_pred = logits
        return self.metric(self.y_true, y_pred, **self.roles)

    def batches(self, size=20):
        for start in range(0, ROWS, size):
            rows = slice(start, start + size)
            yield self.y_true[rows], self.logits[rows], {n: c[rows] for n, c in self.roles.items()}


def _of_registry():
    rng = np.random.default_rng(3)
    for entry in ENTRIES:
        if entry.state == "whole-data":
            continue
        sample = sample_for(entry, ROWS, takes_weights(entry) and len(entry.name) % 2 == 0)
        y_true, shape = sample.y_true, sample.candidates.shape[:-1]
        if entry.input in ("labels", "clusters") and y_true.max() > 1:
            shape = ROWS, 3
        is_binary = entry.target == "classes" and shape == (ROWS,) and entry.state != "grouped"
        for own in [shape, *[(ROWS, 2)] * is_binary]:
            logits = rng.normal(0, 2, own).astype(np.float32)
            yield LogitCase(f"{sample.name}-{own[1:]}", sample.metric, y_true, logits, sample.roles)


def _further():
    rng, m = np.random.default_rng(4), mc.metric
    two, five, logits = (
        rng.integers(0, 2, ROWS),
        rng.integers(0, 5, ROWS),
        rng.normal(0, 2, (ROWS, 5)),
    )
    marks, words = rng.integers(0, 2, (ROWS, 5)), np.array(["ant", "bee", "cat", "dog", "eel"])
    mean_p = mc.mean_metric(lambda y, p: p[:, 0], name="mean_p", input="probabilities")
    by_class = ["log_loss", "brier", "d2_log_loss_score", "cross_entropy", "ap", "focal_loss"]
    by_class += ["hinge_loss", m("roc_auc_ovr", average="micro"), m("mcc", threshold="argmax")]
    groups = {
        "classes": (five, logits, [*by_class, mean_p, m("f1", average=None)]),
        "words": (words[five], logits, by_class),
        "labels": (marks, logits, ["roc_auc", "ap", "f1_macro", m("f1_micro", threshold=0.3)]),
        "own thresholds": (marks, logits, [m("f1_macro", threshold=[0.2, 0.4, 0.5, 0.6, 0.9])]),
        "one score": (two, logits[:, 0], [m("f1", threshold=0.8), m("top_k_accuracy", k=1)]),
        "two scores": (two, logits[:, :2], [m("f1", threshold=0.8), m("top_k_accuracy", k=1)]),
        "first class": (two, logits[:, :2], [m(n, pos_label=0) for n in ("ap", "log_loss", "f1")]),
        "two words": (words[two], logits[:, 0], ["log_loss", m("brier", pos_label="ant")]),
        "soft": (rng.random(ROWS), logits[:, 0], ["cross_entropy"]),
        "mixed": (two, logits[:, 0], [mc.combine({"roc_auc": 1, "log_loss": 2, "brier": 1})]),
    }
    for name, (y_true, own, metrics) in groups.items():
        for metric in map(m, metrics):
            yield LogitCase(f"{name}-{metric.name}", metric, y_true, own, {})


LOGIT_CASES = [*_of_registry(), *_further()]
each_logit_case = pytest.mark.parametrize("case", LOGIT_CASES, ids=lambda case: case.id)
