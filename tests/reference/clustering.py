"""The clustering scores, straight from their definitions, in exact or 60-digit arithmetic."""

import itertools
import math
from collections import Counter
from fractions import Fraction

import mpmath
import numpy as np

mp = mpmath.mp.clone()
mp.dps = 60

AVERAGES = {
    "min": min,
    "max": max,
    "arithmetic": lambda a, b: (a + b) / 2,
    "geometric": lambda a, b: mp.sqrt(a * b),
}


def pair_confusion(truth, prediction):
    counts = np.zeros((2, 2), int)
    for i, j in itertools.permutations(range(len(truth)), 2):
        counts[int(truth[i] == truth[j]), int(prediction[i] == prediction[j])] += 1
    return counts


def entropy(counts):
    tally = Counter(int(count) for count in np.ravel(counts) if count)
    total = mp.mpf(sum(tally.elements()))
    return -sum(times * count / total * mp.log(count / total) for count, times in tally.items())


def mutual_information(table):
    return entropy(table.sum(1)) + entropy(table.sum(0)) - entropy(table)


def expected_mutual_information(class_sizes, cluster_sizes):
    total = int(sum(class_sizes))
    tallies = [Counter(map(int, sizes)).items() for sizes in (class_sizes, cluster_sizes)]
    expected = mp.mpf(0)
    for (a, classes), (b, clusters) in itertools.product(*tallies):
        for n in range(max(1, a + b - total), min(a, b) + 1):
            chance = mp.mpf(math.comb(a, n) * math.comb(total - a, b - n)) / math.comb(total, b)
            expected += classes * clusters * chance * n * mp.log(mp.mpf(n * total) / (a * b))
    return expected / total


def adjusted_mutual_information(truth, prediction, average_method):
    classes, clusters = list(Counter(truth).values()), list(Counter(prediction).values())
    joint = entropy(list(Counter(zip(truth, prediction, strict=True)).values()))
    mutual = entropy(classes) + entropy(clusters) - joint
    expected = expected_mutual_information(classes, clusters)
    average = AVERAGES[average_method](entropy(classes), entropy(clusters))
    return (mutual - expected) / (average - expected)


def silhouettes(distances, labels):
    """From the whole matrix of distances."""
    values = np.zeros(len(labels))
    for i, row in enumerate(distances):
        others = np.arange(len(labels)) != i
        if (own := row[others & (labels == labels[i])]).size:
            a = math.fsum(own) / len(own)
            groups = (row[labels == label] for label in set(labels) - {labels[i]})
            b = min(math.fsum(group) / len(group) for group in groups)
            values[i] = 0 if a == b else (b - a) / max(a, b)
    return values


def _exact_clusters(points, labels):
    exact = np.vectorize(Fraction, otypes=[object])(points.astype(object))
    return [exact[labels == label] for label in np.unique(labels)]


def _mean(points):
    return points.sum(axis=0) / len(points)


def _length(vector):
    square = (vector**2).sum()
    return mp.sqrt(mp.mpf(square.numerator) / square.denominator)


def calinski_harabasz(points, labels):
    clusters = _exact_clusters(points, labels)
    centre = _mean(np.vstack(clusters))
    between = sum(len(cluster) * ((_mean(cluster) - centre) ** 2).sum() for cluster in clusters)
    within = sum(((cluster - _mean(cluster)) ** 2).sum() for cluster in clusters)
    return float(between / (len(clusters) - 1) / (within / (len(points) - len(clusters))))


def davies_bouldin(points, labels):
    clusters = _exact_clusters(points, labels)
    centroids = [_mean(cluster) for cluster in clusters]
    spreads = [sum(map(_length, cluster - _mean(cluster))) / len(cluster) for cluster in clusters]

    def overlap(i, j):
        distance = _length(centroids[i] - centroids[j])
        return (spreads[i] + spreads[j]) / distance if distance else 0

    numbers = range(len(clusters))
    return float(sum(max(overlap(i, j) for j in numbers) for i in numbers) / len(clusters))
