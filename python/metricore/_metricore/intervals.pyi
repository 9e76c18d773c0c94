from collections.abc import Sequence
from typing import TypeAlias

from metricore._core.inputs.arrays import Array, Numbers
from metricore._metricore.thresholds import CoreFormula, CoreRows

_Numbering: TypeAlias = tuple[Array, int]
_InfluenceSums: TypeAlias = tuple[list[float], list[list[float]], list[list[float]]]

# The name is "log_loss", "squared_error" or "hinge".
def binary_losses(marks: Numbers, y_pred: Numbers, name: str, /) -> Array: ...
def pool_clusters(terms: Numbers, weights: Numbers | None, clusters: _Numbering, /) -> Array: ...
def spread_of_mean(
    terms: Numbers, baseline: Numbers | None, weights: Numbers | None, /
) -> tuple[float, float, float]: ...
def delong(
    models: Sequence[CoreRows], clusters: _Numbering | None, /
) -> tuple[list[float], _InfluenceSums]: ...

# For each model: its rows' influences, whether they are positive, and their units.
def sum_influences_by_unit(
    models: Sequence[tuple[Array, Array, _Numbering]], /
) -> _InfluenceSums: ...
def find_score_ranges(scores: Array, borders: Array, /) -> Array: ...
def pairs_won(rows: CoreRows, /) -> Array: ...

class Resampler:
    def __init__(self, rows: int, clusters: Numbers | None, seed: int, /) -> None: ...
    def weigh(self, weights: Numbers | None, resample: int, /) -> Array: ...
    def sum(
        self,
        values: Numbers | None,
        cells: _Numbering | None,
        by_coin: bool,
        first: int,
        count: int,
        /,
    ) -> Array: ...
    def sweep(self, rows: CoreRows, formula: CoreFormula, count: int, /) -> Array: ...
