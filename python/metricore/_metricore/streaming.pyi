from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from metricore._core.inputs.arrays import Array, Numbers
from metricore._metricore.thresholds import CoreFormula, CoreRows

# The values, their weights, and how many rows at the start are positive.
Partitions: TypeAlias = tuple[list[Array], list[Array] | None, int]
# The positives, the negatives, whether they are weighted, whether a weight is negative, and what
# to compute.
Curve: TypeAlias = tuple[float, float, bool, bool, Sequence[CoreFormula]]
# The values, their weights, the rows between the borders, and the rows or the weight at each.
Scattered: TypeAlias = tuple[Array, Array | None, list[int], list[float]]

MOST_DROPPED_BITS: int

# The values, their weights, the negatives, the positives, and whether a weight is negative.
def partition_by_class(
    rows: CoreRows, dtype: np.dtype[Any], /
) -> tuple[Array, Array | None, int, int, bool]: ...
def scatter_to_ranges(partitions: Partitions, borders: Array, /) -> Scattered: ...
def passing_array(size: int, dtype: np.dtype[Any], /) -> Array: ...
def lasting_array(size: int, dtype: np.dtype[Any], /) -> Array: ...
def total_of(weights: Array, /) -> float: ...

# A row per output, and the largest of all.
def absolute_residuals(y_true: Numbers, y_pred: Numbers, /) -> tuple[Array, float]: ...
def sweep_range(partitions: Partitions, start: tuple[float, float], curve: Curve, /) -> bytes: ...
def sweep_tie(tie: tuple[float, float], start: tuple[float, float], curve: Curve, /) -> bytes: ...

# A value per formula, nan where it is undefined. The parts run from the highest scores down.
def combine_ranges(parts: Sequence[bytes], curve: Curve, /) -> list[float]: ...

# A row per bin: its highest and its lowest score, its positives and its negatives.
def bin_scores(partitions: Partitions, dropped_bits: int, /) -> Array: ...
def join_bins(
    first: Array, second: Array, dropped_bits: int, most_bins: int, /
) -> tuple[Array, int]: ...
