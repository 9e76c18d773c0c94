from collections.abc import Sequence
from typing import Any, TypeAlias

from metricore._core.inputs.arrays import Array, Numbers
from metricore._metricore import ForeignColumn
from metricore._metricore.labels import LabelCodes
from metricore._metricore.thresholds import CoreFormula

# ("sweep", a formula), ("binary", a loss's name), or "error", "root_error" or "regression" with
# a name and a parameter.
ScorerFormula: TypeAlias = tuple[str, CoreFormula | str | tuple[str, float]]

# Its methods give nan wherever the metric's own function would warn or raise.
class Scorer:
    def __init__(
        self,
        formulas: Sequence[ScorerFormula],
        y_true: Numbers,
        sample_weight: Numbers | None,
        /,
    ) -> None: ...
    def score_one(self, y_pred: Any, /) -> float: ...
    def score(self, y_pred: Numbers, /) -> list[float]: ...
    def score_columns(self, candidates: Array, /) -> Array: ...
    def score_slices(self, y_pred: Array, borders: Array, /) -> tuple[Array, Array]: ...

def mark_positives(
    y_true: Numbers, positive: float | None, negative: float, /
) -> ForeignColumn: ...

class SlicedRows:
    def __init__(self, ids: Numbers, name: str, /) -> None: ...
    def ids(self) -> Array: ...
    def borders(self) -> Array: ...
    def are_adjacent(self) -> bool: ...
    def arrange(self, values: Numbers, /) -> Array: ...
    def score_labels(
        self,
        formulas: list[tuple[Any, ...]],
        y_true: LabelCodes,
        y_pred: LabelCodes,
        sample_weight: Numbers | None,
        /,
    ) -> tuple[Array, Array]: ...

def choose_partitions(keys: Array, level: int, partitions: int, /) -> Array: ...
