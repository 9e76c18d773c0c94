"""An epoch of a PyTorch loop, beside torchmetrics: a reset, all updates and the result."""

import numpy as np
import pytest
from scipy.special import log_expit
from sklearn import metrics as sk

from harness import OURS, Case, Floor, each_contender, time_and_check

torch = pytest.importorskip("torch")
torchmetrics = pytest.importorskip("torchmetrics")

from metricore.torch import Metrics  # noqa: E402

PEER = "torchmetrics"
BATCHES, BATCH_ROWS, CLASSES = 1000, 256, 10
ROWS = BATCHES * BATCH_ROWS


def binary_logits():
    rng = np.random.default_rng(0)
    target = rng.integers(0, 2, ROWS)
    return (2 * target - 1 + rng.normal(0, 2, ROWS)).astype(np.float32), target


def class_logits():
    rng = np.random.default_rng(0)
    target, logits = rng.integers(0, CLASSES, ROWS), rng.normal(0, 2, (ROWS, CLASSES))
    logits[np.arange(ROWS), target] += 2
    return logits.astype(np.float32), target


def binary_values(logits, target):
    loss = -log_expit(np.where(target, logits, -logits).astype(float)).mean()
    return [sk.roc_auc_score(target, logits), sk.average_precision_score(target, logits), loss]


def class_values(logits, target):
    return [
        sk.top_k_accuracy_score(target, logits, k=5),
        sk.f1_score(target, logits.argmax(axis=1), average="macro"),
    ]


class LogisticLoss(torchmetrics.MeanMetric):
    """torchmetrics has no log loss, and its users average torch's."""

    def update(self, preds, target):
        loss = torch.nn.functional.binary_cross_entropy_with_logits(preds, target.float())
        super().update(loss, len(target))


def binary_peer():
    kinds = torchmetrics.classification
    members = {"a": kinds.BinaryAUROC(), "b": kinds.BinaryAveragePrecision(), "c": LogisticLoss()}
    return torchmetrics.MetricCollection(members)


def class_peer():
    kinds = torchmetrics.classification
    top_5 = kinds.MulticlassAccuracy(CLASSES, top_k=5, average="micro")
    return torchmetrics.MetricCollection({"a": top_5, "b": kinds.MulticlassF1Score(CLASSES)})


def epochs_of(make_metrics):
    def contender(*columns):
        metrics = make_metrics()
        batches = [*zip(*(torch.from_numpy(c).split(BATCH_ROWS) for c in columns), strict=True)]

        def epoch():
            metrics.reset()
            for preds, target in batches:
                metrics.update(preds, target)
            return [value.item() for value in metrics.compute().values()]

        return epoch

    return contender


def case(name, make_input, expected, names, make_peer, *floor):
    ours = epochs_of(lambda: Metrics(names, from_logits=True))
    return Case(
        f"{name} from logits, 1,000 batches of 256",
        make_input,
        expected,
        {OURS: ours, PEER: epochs_of(make_peer)},
        [Floor(PEER, *floor)],
        peer_rtol=1e-5,
    )


BINARY, BY_CLASS = ["roc_auc", "ap", "log_loss"], ["top_k_accuracy@5", "f1_macro"]
CASES = [
    case("AUC, AP and loss", binary_logits, binary_values, BINARY, binary_peer, 10, 30),
    case("top-5 accuracy and macro F1", class_logits, class_values, BY_CLASS, class_peer, 8, 25),
]


@each_contender(CASES)
def test_training(benchmark, case, contender):
    time_and_check(benchmark, case, contender)
