from typing import Any, TypeAlias

from metricore._core.inputs.arrays import Array, Numbers
from metricore._metricore.labels import LabelCodes

_Weights: TypeAlias = Numbers | None
_Agreement: TypeAlias = tuple[float, float]
_Indicators: TypeAlias = Array | tuple[Array, Array, int]
_Coefficients: TypeAlias = tuple[float, float, float, float]

def try_count_classes(
    y_true: Numbers, y_pred: Numbers, weights: _Weights, /
) -> tuple[Array, Array] | None: ...
def try_count_agreement(
    y_true: Numbers, y_pred: Numbers, weights: _Weights, /
) -> _Agreement | None: ...
def count_classes(
    y_true: LabelCodes, y_pred: LabelCodes, weights: _Weights, /
) -> tuple[Array, Array]: ...
def count_agreement(y_true: LabelCodes, y_pred: LabelCodes, weights: _Weights, /) -> _Agreement: ...
def indicators_by_label(
    y_true: _Indicators, y_pred: _Indicators, weights: _Weights, /
) -> Array | None: ...
def indicators_by_row(
    y_true: _Indicators, y_pred: _Indicators, weights: _Weights, /
) -> Array | None: ...
def indicators_agreement(
    y_true: _Indicators, y_pred: _Indicators, weights: _Weights, /
) -> _Agreement | None: ...
def flag_scores(scores: Array, thresholds: list[float], run: int, /) -> Array | None: ...

class Ratio:
    def __init__(self, numerator: _Coefficients, denominator: _Coefficients, /) -> None: ...

def take_ratio(
    ratio: Ratio, outcomes: Array, average: str | None, if_undefined: float, weights: _Weights, /
) -> tuple[Any, int]: ...
def ratio_in_one_call(
    ratio: Ratio, y_true: Any, y_pred: Any, average: str, pos_label: object, /
) -> float | None: ...
