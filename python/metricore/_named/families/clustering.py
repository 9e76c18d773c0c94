"""The named metrics of clusterings."""

from __future__ import annotations

from functools import partial
from math import inf

from metricore._metrics import clustering as functions
from metricore._named.entry import Entry
from metricore._named.sampling import Sampling

_entry = partial(Entry, higher_is_better=True, input="clusters")
_agreement = partial(_entry, range=(0, 1), target="classes", state="bounded")
_information = partial(_agreement, sampling=Sampling(runs_high=True))
_geometry = partial(_entry, range=(0, inf), target="points", state="whole-data")

ENTRIES = (
    _agreement("rand_score", functions.rand_score, "(tp + tn) / (tp + fp + fn + tn)"),
    _agreement(
        "adjusted_rand_score",
        functions.adjusted_rand_score,
        "(rand_score - expected(rand_score)) / (1 - expected(rand_score))",
        range=(-0.5, 1),
        aliases=("ari",),
    ),
    _agreement(
        "fowlkes_mallows_score", functions.fowlkes_mallows_score, "tp / sqrt((tp + fp) * (tp + fn))"
    ),
    _information(
        "mutual_info_score",
        functions.mutual_info_score,
        "H_true + H_pred - H_joint",
        range=(0, inf),
    ),
    _information(
        "normalized_mutual_info_score",
        functions.normalized_mutual_info_score,
        "2 * MI / (H_true + H_pred)",
        aliases=("nmi",),
    ),
    _agreement(
        "adjusted_mutual_info_score",
        functions.adjusted_mutual_info_score,
        "(MI - expected(MI)) / ((H_true + H_pred) / 2 - expected(MI))",
        range=(-inf, 1),
        aliases=("ami",),
    ),
    _information("homogeneity_score", functions.homogeneity_score, "MI / H_true"),
    _information("completeness_score", functions.completeness_score, "MI / H_pred"),
    _information(
        "v_measure_score", functions.v_measure_score, "(1 + beta) * MI / (H_true + beta * H_pred)"
    ),
    _geometry(
        "silhouette_score",
        functions.silhouette_score,
        "mean((b - a) / max(a, b))",
        range=(-1, 1),
        aliases=("silhouette",),
    ),
    _geometry(
        "calinski_harabasz_score",
        functions.calinski_harabasz_score,
        "(between / (k - 1)) / (within / (n - k))",
    ),
    _geometry(
        "davies_bouldin_score",
        functions.davies_bouldin_score,
        "mean(max((spread_i + spread_j) / gap))",
        higher_is_better=False,
    ),
)
