"""Metrics on predicted labels."""

from metricore._metrics.classification.accuracy import (
    accuracy_score,
    balanced_accuracy_score,
    hamming_loss,
    zero_one_loss,
)
from metricore._metrics.classification.association import (
    class_likelihood_ratios,
    cohen_kappa_score,
    matthews_corrcoef,
)
from metricore._metrics.classification.confusion import (
    confusion_matrix,
    multilabel_confusion_matrix,
)
from metricore._metrics.classification.negatives import (
    false_positive_rate,
    negative_predictive_value,
    specificity_score,
)
from metricore._metrics.classification.positives import (
    f1_score,
    fbeta_score,
    jaccard_score,
    precision_recall_fscore_support,
    precision_score,
    recall_score,
)
from metricore._metrics.classification.report import classification_report

__all__ = [
    "accuracy_score",
    "balanced_accuracy_score",
    "class_likelihood_ratios",
    "classification_report",
    "cohen_kappa_score",
    "confusion_matrix",
    "f1_score",
    "false_positive_rate",
    "fbeta_score",
    "hamming_loss",
    "jaccard_score",
    "matthews_corrcoef",
    "multilabel_confusion_matrix",
    "negative_predictive_value",
    "precision_recall_fscore_support",
    "precision_score",
    "recall_score",
    "specificity_score",
    "zero_one_loss",
]
