"""Monitoring figures, one row at a time in exact arithmetic. None is a missing value."""

import hashlib
import math
from collections import Counter
from fractions import Fraction


def numeric_bin(value, edges, ties):
    if value is None:
        return len(edges) + len(ties) + 1
    return sum(value > edge for edge in edges) + sum(value >= tie for tie in ties)


def bin_counts(values, bins):
    if bins.kind == "numeric":
        found = Counter(numeric_bin(value, bins.edges, bins.ties) for value in values)
        return [found[place] for place in range(len(bins.edges) + len(bins.ties) + 2)]
    found = Counter(category_bin(value, bins) for value in values)
    # The usual number of unseen values join the groups, each group's in proportion.
    unseen = [value for value in values if category_bin(value, bins) == len(bins) - 2]
    if bins.usual_unseen and unseen:
        usual, joined = bins.usual_unseen * len(values), 0
        part = min((usual + 3 * math.sqrt(usual)) / len(unseen), 1)
        for group in range(bins.groups):
            so_far = round(part * sum(hashed(value) % bins.groups <= group for value in unseen))
            found[len(bins.categories) + group] += so_far - joined
            joined = so_far
        found[len(bins) - 2] -= joined
    return [found[place] for place in [*range(len(bins) - 1), None]]


def hashed(value):
    return int(hashlib.blake2b(value.encode(), digest_size=4).hexdigest(), 16)


def category_bin(value, bins):
    if value is None:
        return None
    if value in bins.categories:
        return bins.categories.index(value)
    key = hashed(value)
    if bins.is_pooled and (key in bins.known or not bins.known):
        return len(bins.categories) + key % bins.groups
    return len(bins) - 2


def psi(expected_counts, actual_counts, floor=1e-4):
    total = 0.0
    for before, after in zip(expected_counts, actual_counts, strict=True):
        expected = max(before / sum(expected_counts), floor)
        actual = max(after / sum(actual_counts), floor)
        total += (actual - expected) * math.log(actual / expected)
    return total


def summary(values):
    present = [value + 0 for value in values if value is not None]
    if not present:
        return dict.fromkeys(("mean", "min", "max"), math.nan)
    infinite = [value for value in present if math.isinf(value)]
    mean = sum(infinite) if infinite else float(sum(map(Fraction, present)) / len(present))
    return {"mean": mean, "min": min(present), "max": max(present)}


def drift(periods, values, baseline_values, bins):
    """{(period, metric): value}, and {period: counts}."""
    figures, counts = {}, {}
    expected = bin_counts(baseline_values, bins)
    for period in sorted(set(periods) - {None}):
        own = [value for at, value in zip(periods, values, strict=True) if at == period]
        counts[period] = bin_counts(own, bins)
        found = {"psi": psi(expected, counts[period]), "missing_rate": own.count(None) / len(own)}
        found |= summary(own) if bins.kind == "numeric" else {}
        figures |= {(period, metric): value for metric, value in found.items()}
    return figures, counts
