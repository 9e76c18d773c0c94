"""The named metrics of predicted labels."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial, wraps
from math import inf
from typing import Any

from metricore._core.errors import refuse_parameter
from metricore._core.inputs import Coded, as_labels
from metricore._metrics import classification as functions
from metricore._metrics.classification.inputs import SingleLabel, read_targets
from metricore._metrics.thresholds.rows import TwoClasses
from metricore._named.entry import Entry, Evaluator, Truth
from metricore._named.sampling import Sampling
from metricore._named.scales import natural_scale

# On fewer rows, counting again is quicker than going through the cells.
_FEWEST_SHARED_ROWS = 4096


class CountEvaluator(Evaluator):
    """Counts once. The cells of the confusion matrix then stand for the rows, as weighted ones."""

    def read(self, y_pred: Any) -> tuple[Truth, Any]:
        truth = self.truth
        if len(self.entries) == 1 or truth.y_true.shape[0] < _FEWEST_SHARED_ROWS:
            return truth, y_pred
        targets = read_targets(truth.y_true, y_pred, truth.sample_weight)
        if not isinstance(targets, SingleLabel):
            return truth, y_pred
        true_classes, predicted_classes, rows, columns, totals = targets.pair_counts()
        return Truth(true_classes[rows], totals), predicted_classes[columns]

    def finish(self, state: tuple[Truth, Any], index: int) -> float:
        return self.entries[index].compute(*state)

    def score(self, y_pred: Any) -> float:
        return self.entries[0].compute(self.truth, y_pred)


def _likelihood_ratio(side: int) -> Callable[..., float]:
    def likelihood_ratio(
        y_true: Any,
        y_pred: Any,
        *,
        labels: Any = None,
        pos_label: Any = None,
        sample_weight: Any = None,
    ) -> float:
        if pos_label is not None:
            found = TwoClasses(y_true).classes if labels is None else labels
            if pos_label not in found:
                refuse_parameter("pos_label", pos_label, f"one of {[*dict.fromkeys(found)]}")
            labels = sorted({*found}, key=lambda label: label == pos_label)
        ratios = functions.class_likelihood_ratios(
            y_true, y_pred, labels=labels, sample_weight=sample_weight
        )
        return ratios[side]

    return likelihood_ratio


@wraps(functions.cohen_kappa_score)
def _kappa(y_true: Any, y_pred: Any, **options: Any) -> float:
    if options.get("weights") is not None and options.get("labels") is None:
        y_true, y_pred = as_labels(y_true, "y1"), as_labels(y_pred, "y2")
        if isinstance(y_true, Coded):
            options["labels"] = natural_scale(y_true, y_pred)
    return functions.cohen_kappa_score(y_true, y_pred, **options)


_score = partial(
    Entry,
    higher_is_better=True,
    range=(0, 1),
    target="classes",
    input="labels",
    state="bounded",
    evaluator=CountEvaluator,
)
_loss = partial(_score, higher_is_better=False)


def _f1_from_jaccard(jaccard: float) -> float:
    return 2 * jaccard / (1 + jaccard)


_PRECISION = Sampling(share=("tp", ("tp", "fp")), accuracy_averages=("micro",))
_RECALL = Sampling(share=("tp", ("tp", "fn")), accuracy_averages=("micro", "weighted"))
_JACCARD = Sampling(share=("tp", ("tp", "fp", "fn")))
_F1 = _JACCARD._replace(rescale=_f1_from_jaccard, accuracy_averages=("micro",))


def _with_averages(
    name: str, function: Callable[..., Any], formula: str, sampling: Sampling
) -> Iterator[Entry]:
    score = partial(_score, sampling=sampling)
    yield score(name, function, formula)
    for average in ("macro", "micro", "weighted", "samples"):
        yield score(
            f"{name}_{average}", function, f"{average}({name})", options={"average": average}
        )


ENTRIES = (
    _score(
        "accuracy",
        functions.accuracy_score,
        "mean(y == p)",
        sampling=Sampling("right", is_proportion=True),
    ),
    _score(
        "balanced_accuracy",
        functions.balanced_accuracy_score,
        "macro(tp / (tp + fn))",
        wider_ranges={"adjusted": (-1, 1)},
    ),
    _loss(
        "zero_one_loss",
        functions.zero_one_loss,
        "1 - accuracy",
        sampling=Sampling("wrong", is_proportion=True),
    ),
    _loss(
        "hamming_loss",
        functions.hamming_loss,
        "mean(y != p)",
        sampling=Sampling("wrong_labels", is_proportion=True),
    ),
    *_with_averages("precision", functions.precision_score, "tp / (tp + fp)", _PRECISION),
    *_with_averages("recall", functions.recall_score, "tp / (tp + fn)", _RECALL),
    *_with_averages("f1", functions.f1_score, "2 * tp / (2 * tp + fp + fn)", _F1),
    *_with_averages("jaccard", functions.jaccard_score, "tp / (tp + fp + fn)", _JACCARD),
    _score(
        "fbeta",
        functions.fbeta_score,
        "(1 + beta^2) * tp / ((1 + beta^2) * tp + fp + beta^2 * fn)",
        sampling=Sampling(accuracy_averages=("micro",)),
    ),
    _score(
        "specificity",
        functions.specificity_score,
        "tn / (tn + fp)",
        sampling=Sampling(share=("tn", ("tn", "fp"))),
    ),
    _score(
        "negative_predictive_value",
        functions.negative_predictive_value,
        "tn / (tn + fn)",
        aliases=("npv",),
        sampling=Sampling(share=("tn", ("tn", "fn"))),
    ),
    _loss(
        "false_positive_rate",
        functions.false_positive_rate,
        "fp / (tn + fp)",
        aliases=("fpr",),
        sampling=Sampling(share=("fp", ("tn", "fp"))),
    ),
    _score(
        "matthews_corrcoef",
        functions.matthews_corrcoef,
        "(tp * tn - fp * fn) / sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))",
        range=(-1, 1),
        aliases=("mcc",),
        undefined_warning=UserWarning,
    ),
    _score(
        "cohen_kappa",
        _kappa,
        "(accuracy - chance) / (1 - chance)",
        range=(-1, 1),
        aliases=("kappa",),
        ordinal_with="weights",
    ),
    _score(
        "positive_likelihood_ratio",
        _likelihood_ratio(0),
        "recall / (1 - specificity)",
        range=(0, inf),
    ),
    _loss(
        "negative_likelihood_ratio",
        _likelihood_ratio(1),
        "(1 - recall) / specificity",
        range=(0, inf),
    ),
)
