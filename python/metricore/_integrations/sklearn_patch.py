"""Living beside scikit-learn: the names that we leave to it, and putting ours in its place."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from metricore._core.extras import import_extra

#: The names in ``sklearn.metrics`` that score no predictions.
FORWARDED = frozenset(
    {
        "ConfusionMatrixDisplay",
        "DetCurveDisplay",
        "DistanceMetric",
        "PrecisionRecallDisplay",
        "PredictionErrorDisplay",
        "RocCurveDisplay",
        "check_scoring",
        "consensus_score",
        "euclidean_distances",
        "get_scorer",
        "get_scorer_names",
        "make_scorer",
        "nan_euclidean_distances",
        "pairwise_distances",
        "pairwise_distances_argmin",
        "pairwise_distances_argmin_min",
        "pairwise_distances_chunked",
        "pairwise_kernels",
    }
)

#: What the patch swaps, by module. A new function of ours joins only once it is listed here.
_PATCHED = {
    "sklearn.metrics": """
        accuracy_score adjusted_mutual_info_score adjusted_rand_score auc
        average_precision_score balanced_accuracy_score brier_score_loss calinski_harabasz_score
        class_likelihood_ratios classification_report cohen_kappa_score completeness_score
        confusion_matrix confusion_matrix_at_thresholds coverage_error d2_absolute_error_score
        d2_brier_score d2_log_loss_score d2_pinball_score d2_tweedie_score davies_bouldin_score
        dcg_score det_curve explained_variance_score f1_score fbeta_score fowlkes_mallows_score
        hamming_loss hinge_loss homogeneity_completeness_v_measure homogeneity_score
        jaccard_score label_ranking_average_precision_score label_ranking_loss log_loss
        matthews_corrcoef max_error mean_absolute_error mean_absolute_percentage_error
        mean_gamma_deviance mean_pinball_loss mean_poisson_deviance mean_squared_error
        mean_squared_log_error mean_tweedie_deviance median_absolute_error metric_at_thresholds
        multilabel_confusion_matrix mutual_info_score ndcg_score normalized_mutual_info_score
        pair_confusion_matrix precision_recall_curve precision_recall_fscore_support
        precision_score r2_score rand_score recall_score roc_auc_score roc_curve
        root_mean_squared_error root_mean_squared_log_error silhouette_samples silhouette_score
        top_k_accuracy_score v_measure_score zero_one_loss
    """,
    "sklearn.metrics.cluster": "contingency_matrix expected_mutual_information",
}

#: The supported versions of scikit-learn. `.ci/sklearn_versions` checks them, and the table below.
VERSIONS = ("1.6", "1.7", "1.8", "1.9")

#: Functions that changed, by the first version in which they behave as ours do. An older version
#: keeps its own: ours fails one of its tests, takes other arguments, or gives another value.
_SAME_SINCE = {
    "1.7": (
        "brier_score_loss precision_recall_curve",  # Other arguments.
        "det_curve",  # No threshold at infinity.
        "mean_pinball_loss",  # Its tests want a NumPy scalar.
        "roc_curve",  # ValueError for labels that are bytes.
    ),
    "1.8": (
        "classification_report",  # Takes empty input.
        "median_absolute_error",  # Another weighted median.
    ),
    "1.9": (
        # Other arguments.
        "class_likelihood_ratios confusion_matrix_at_thresholds d2_log_loss_score",
        "fowlkes_mallows_score log_loss",
        # TypeError for strings against numbers.
        "accuracy_score balanced_accuracy_score cohen_kappa_score confusion_matrix f1_score",
        "fbeta_score hamming_loss jaccard_score matthews_corrcoef multilabel_confusion_matrix",
        "precision_score recall_score zero_one_loss",
    ),
}

Function = Callable[..., Any]

# Scikit-learn's functions and ours in their place, while the patch is on.
_swapped: dict[Function, Function] = {}


class UnsupportedVersionError(RuntimeError):
    """The installed scikit-learn may call its metrics in ways that we have not tested."""


def forward(name: str, module: str = "sklearn.metrics") -> Any:
    return getattr(_import_for(name, module), name)


def _import_for(name: str, module: str) -> ModuleType:
    return import_extra(module, "sklearn", f"metricore.{name}")


class _Patch:
    """On leaving a ``with`` block, puts things back as they were before the call."""

    def __init__(self, was_patched: bool) -> None:
        self._was_patched = was_patched

    def __enter__(self) -> None:
        return None

    def __exit__(self, *exception: object) -> None:
        if not self._was_patched:
            unpatch_sklearn()


def patch_sklearn() -> _Patch:
    """Put metricore's functions in place of scikit-learn's, in this process.

    The patch lasts until `unpatch_sklearn`, or the end of a ``with`` block. It reaches
    ``sklearn.metrics``, scorer names such as ``scoring="roc_auc"``, and the uses inside
    scikit-learn, such as ``estimator.score``. It does not reach a name that your own code imported
    earlier.

    Returns
    -------
    context manager
        On leaving a ``with`` block, it restores what was there before.

    Raises
    ------
    RuntimeError
        If the version of scikit-learn is not 1.6 to 1.9.

    See Also
    --------
    metricore.accel.install : Reach worker processes too.

    Notes
    -----
    **Workers.** A search looks up its scorers before it sends them to its ``n_jobs`` workers, so
    scorer names and ``make_scorer`` use metricore there too. What a newly started worker looks up
    itself stays scikit-learn's. That includes ``estimator.score``, and so a search without
    ``scoring``. A forked worker inherits the patch, and any worker can call this function.

    A search that is fitted under the patch holds metricore's functions, so its pickle needs
    metricore.

    **Older versions.** metricore's functions behave as those of scikit-learn 1.9. On an older
    version, a function is replaced only if it passes that version's own tests, and has the same
    parameters, defaults and values. The accelerator follows the same rule.

    Versions 1.8 and older keep these functions:

    - ``log_loss``, ``d2_log_loss_score``, ``class_likelihood_ratios``,
      ``confusion_matrix_at_thresholds`` and ``fowlkes_mallows_score``, which have other parameters.
    - ``accuracy_score``, ``balanced_accuracy_score``, ``cohen_kappa_score``, ``confusion_matrix``,
      ``f1_score``, ``fbeta_score``, ``hamming_loss``, ``jaccard_score``, ``matthews_corrcoef``,
      ``multilabel_confusion_matrix``, ``precision_score``, ``recall_score`` and ``zero_one_loss``,
      which raise TypeError for strings against numbers.

    Versions 1.7 and older also keep:

    - ``classification_report``, which takes empty input.
    - ``median_absolute_error``, which has another weighted median.

    Version 1.6 also keeps:

    - ``brier_score_loss`` and ``precision_recall_curve``, which have other parameters.
    - ``det_curve``, which has no threshold at infinity.
    - ``mean_pinball_loss``, whose tests expect a NumPy scalar.
    - ``roc_curve``, which raises ValueError for labels that are bytes.

    Examples
    --------
    >>> import metricore as mc
    >>> import sklearn.metrics
    >>> with mc.patch_sklearn():
    ...     sklearn.metrics.roc_auc_score is mc.roc_auc_score
    True
    """
    patch = _Patch(was_patched=is_patched())
    if not is_patched():
        _swapped.update(swap(lambda module, theirs, ours: ours))
    return patch


def unpatch_sklearn() -> None:
    """Undo `patch_sklearn`, also in the parts of scikit-learn that were imported since."""
    if is_patched():
        _replace({ours: theirs for theirs, ours in _swapped.items()})
        _swapped.clear()


def is_patched() -> bool:
    return bool(_swapped)


def kept_by(version: str) -> list[str]:
    """The functions that are not swapped on this version of scikit-learn."""
    if (minor := ".".join(version.split(".")[:2])) not in VERSIONS:
        raise UnsupportedVersionError(
            f"metricore replaces the metrics of scikit-learn {VERSIONS[0]} to {VERSIONS[-1]}, and "
            f"this is {version}, which may call them differently. Install one of those versions, "
            "or pass scoring=mc.metric(name).scorer()."
        )
    later = VERSIONS[VERSIONS.index(minor) + 1 :]
    return sorted(" ".join(line for each in later for line in _SAME_SINCE.get(each, ())).split())


def swap(replacement: Callable[[str, Function, Function], Function]) -> dict[Function, Function]:
    """Puts ``replacement(module, theirs, ours)`` in place of each function, and gives the pairs."""
    kept = kept_by(_import_for("patch_sklearn", "sklearn").__version__)
    package, pairs = importlib.import_module("metricore"), {}
    for module, names in _PATCHED.items():
        installed = vars(importlib.import_module(module))  # An older version lacks some names.
        for name in names.split():
            if name in installed and name not in kept:
                theirs = installed[name]
                pairs[theirs] = replacement(module, theirs, getattr(package, name))
    check_scoring = forward("check_scoring")
    pairs[check_scoring] = _rejecting_our_metrics(check_scoring, pairs)
    _replace(pairs)
    return pairs


def _rejecting_our_metrics(original: Function, pairs: dict[Function, Function]) -> Function:
    """scikit-learn rejects a metric that is given as a scorer, but knows only its own.

    So it is shown its own. Every fold would otherwise fail, and be scored as NaN.
    """
    theirs_by_identity = {id(ours): theirs for theirs, ours in pairs.items()}

    @functools.wraps(original)
    def check_scoring(estimator: Any = None, scoring: Any = None, **options: Any) -> Any:
        return original(estimator, theirs_by_identity.get(id(scoring), scoring), **options)

    return check_scoring


def _replace(replacements: dict[Function, Function]) -> None:
    by_identity = {id(old): new for old, new in replacements.items()}
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] != "sklearn" or module is None:
            continue
        for attribute, value in list(vars(module).items()):
            new = by_identity.get(id(value))
            # Pickle looks for a function in its own module, so only its wrapper replaces it there.
            if new is not None and (value.__module__ != name or new.__module__ == name):
                setattr(module, attribute, new)
    for scorer in sys.modules["sklearn.metrics._scorer"]._SCORERS.values():
        scorer._score_func = by_identity.get(id(scorer._score_func), scorer._score_func)
