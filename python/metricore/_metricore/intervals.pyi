from collections.abc import Sequence
from typing import TypeAlias

from metricore._core.inputs import Numbers
from metricore._core.inputs.arrays import Array
from metricore._metrics.thresholds.rows import CoreRows

_Numbering: TypeAlias = tuple[Array, int]

ABSOLUTE: int
SQUARED: int
PINBALL: int
ABSOLUTE_PERCENTAGE: int
SQUARED_LOG: int
TWEEDIE: int

LOG_LOSS: int
BRIER: int
HINGE: int

ROC_AUC: int
AVERAGE_PRECISION: int
KS: int

def regression_losses(y_true: Numbers, y_pred: Numbers, kind: int, value: float, /) -> Array: ...
def binary_losses(marks: Numbers, y_pred: Numbers, formula: int, /) -> Array: ...
def pool_clusters(terms: Numbers, weights: Numbers | None, clusters: _Numbering, /) -> Array: ...
def spread_of_mean(
    terms: Numbers, baseline: Numbers | None, weights: Numbers | None, /
) -> tuple[float, int]: ...
def delong(
    models: Sequence[CoreRows], clusters: _Numbering | None, /
) -> tuple[list[float], list[float], list[float], int]: ...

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
    def sweep(self, rows: CoreRows, metric: int, count: int, /) -> Array: ...
