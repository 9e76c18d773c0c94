from typing import Any, TypeAlias

import numpy as np

from metricore._core.inputs.arrays import Array, Numbers
from metricore._metrics.thresholds.rows import CoreRows

# The values, their weights, and how many rows at the start are positive.
Piles: TypeAlias = tuple[list[Array], list[Array] | None, int]
# The positives, the negatives, whether they are weighted, whether AUC, average precision and KS are
# wanted, and the values of max_fpr.
Curve: TypeAlias = tuple[float, float, bool, bool, bool, bool, tuple[float, ...]]
# The values, their weights, the rows between the borders, and the rows or the weight at each.
Dealt: TypeAlias = tuple[Array, Array | None, list[int], list[float]]
Swept: TypeAlias = tuple[bytes, list[float]]

MOST_DROPPED_BITS: int

# The values, their weights, the negatives, the positives, and whether a weight is negative.
def pile_by_class(
    rows: CoreRows, dtype: np.dtype[Any], /
) -> tuple[Array, Array | None, int, int, bool]: ...
def deal_to_ranges(piles: Piles, borders: Array, /) -> Dealt: ...
def passing_array(size: int, dtype: np.dtype[Any], /) -> Array: ...
def total_of(weights: Array, /) -> float: ...

# A row per output, and the largest of all.
def absolute_residuals(y_true: Numbers, y_pred: Numbers, /) -> tuple[Array, float]: ...
def sweep_range(piles: Piles, start: tuple[float, float], curve: Curve, /) -> Swept: ...
def sweep_tie(tie: tuple[float, float], start: tuple[float, float], curve: Curve, /) -> Swept: ...

# AUC, Gini, average precision and KS.
def combine_ranges(sums: bytes, curve: Curve, /) -> tuple[float, float, float, float]: ...

# A row per bin: its highest and its lowest score, its positives and its negatives.
def bin_scores(piles: Piles, dropped_bits: int, /) -> Array: ...
def join_bins(
    first: Array, second: Array, dropped_bits: int, most_bins: int, /
) -> tuple[Array, int]: ...
