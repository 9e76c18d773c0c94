import numpy as np
import scipy.sparse
from scipy.spatial.distance import cdist
from sklearn import metrics as sklearn_metrics

import metricore as mc
from harness import OURS, READ_ONCE, Case, Floor, calling, each_contender, time_and_check
from reading import read_once

SKLEARN = "scikit-learn"


def labelings(rows, groups):
    """The clusters agree with the classes in about half of the rows."""
    rng = np.random.default_rng(0)
    truth = rng.integers(groups, size=rows)
    return truth, np.where(rng.random(rows) < 0.5, truth, rng.integers(groups, size=rows))


def blobs(rows, features, clusters=10):
    rng = np.random.default_rng(0)
    labels = rng.integers(clusters, size=rows)
    return rng.normal(size=(clusters, features))[labels] + rng.normal(size=(rows, features)), labels


def distance_matrix(rows):
    points, labels = blobs(rows, 16)
    return cdist(points, points), labels


def documents(rows, vocabulary=30_000, words=100, topics=10):
    """Word counts that follow Zipf's law, with the vocabulary shifted from topic to topic."""
    rng = np.random.default_rng(0)
    labels = rng.integers(topics, size=rows)
    chosen = (rng.zipf(1.2, (rows, words)) + labels[:, None]) % vocabulary
    cells = np.repeat(np.arange(rows), words), chosen.ravel()
    counts = scipy.sparse.csr_matrix((np.ones(rows * words), cells), shape=(rows, vocabulary))
    return counts, labels


def case(name, function, make_input, *, floor=None, is_reduction=False, rtol=1e-12, **keywords):
    peer = calling(getattr(sklearn_metrics, function), **keywords)
    contenders = {OURS: calling(getattr(mc, function), **keywords), SKLEARN: peer}
    return Case(
        name,
        make_input,
        expected=lambda *arguments: peer(*arguments)(),
        contenders=contenders | ({READ_ONCE: read_once} if is_reduction else {}),
        floors=[Floor(SKLEARN, floor)] if floor else [],
        rtol=rtol,
    )


def silhouette(name, make_input, metric="euclidean"):
    return case(f"silhouette, {name}", "silhouette_score", make_input, metric=metric)


CASES = [
    case(
        "adjusted Rand, 4e6 rows, 100 classes",
        "adjusted_rand_score",
        lambda: labelings(4_000_000, 100),
        floor=80,
        is_reduction=True,
    ),
    case(
        "V-measure, 4e6 rows, 100 classes",
        "v_measure_score",
        lambda: labelings(4_000_000, 100),
        is_reduction=True,
    ),
    case(
        "adjusted mutual information, 1e5 rows, 300 x 300 clusters",
        "adjusted_mutual_info_score",
        lambda: labelings(100_000, 300),
        floor=50,
        rtol=1e-9,  # scikit-learn's own error, from subtracting the logarithms of large factorials.
    ),
    silhouette("10,000 x 16", lambda: blobs(10_000, 16)),
    silhouette("4,000 x 384", lambda: blobs(4000, 384)),
    silhouette("Manhattan, 5,000 x 16", lambda: blobs(5000, 16), "manhattan"),
    silhouette("cosine, 4,000 x 384", lambda: blobs(4000, 384), "cosine"),
    silhouette("cosine, 4,000 sparse documents", lambda: documents(4000), "cosine"),
    silhouette("precomputed, 6,000 points", lambda: distance_matrix(6000), "precomputed"),
    case(
        "Calinski-Harabasz, 5e5 x 16",
        "calinski_harabasz_score",
        lambda: blobs(500_000, 16),
        is_reduction=True,
    ),
    case(
        "Davies-Bouldin, 5e5 x 16",
        "davies_bouldin_score",
        lambda: blobs(500_000, 16),
        is_reduction=True,
    ),
]


@each_contender(CASES)
def test_clustering(benchmark, case, contender):
    time_and_check(benchmark, case, contender)
