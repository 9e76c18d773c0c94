from collections.abc import Callable
from typing import ClassVar

from metricore._core.inputs.arrays import Array, Numbers

class Contingency:
    def __init__(
        self, rows: Array, columns: Array, counts: Array, classes: int, clusters: int, /
    ) -> None: ...
    @property
    def total(self) -> int: ...
    def pair_counts(self) -> tuple[int, int, int, int]:
        """Ordered pairs that are together in neither, the prediction, the truth, and both."""
    def information(self) -> tuple[float, float, float]:
        """I(true; pred), H(true | pred) and H(pred | true)."""
    def expected_information(self) -> tuple[float, float, float]: ...

def contingency_of_labels(
    labels_true: Numbers, labels_pred: Numbers, /
) -> tuple[Contingency, bool, bool]:
    """The table, and for each input whether it holds a fraction."""

class Distance:
    euclidean: ClassVar[Distance]
    squared: ClassVar[Distance]
    manhattan: ClassVar[Distance]
    chebyshev: ClassVar[Distance]
    cosine: ClassVar[Distance]

class SparsePoints:
    def __init__(self, starts: Array, features: Array, values: Array, width: int, /) -> None: ...

def silhouettes(
    points: Numbers | SparsePoints, labels: Numbers, distance: Distance | None, /
) -> Array:
    """Without a distance, ``points`` holds the distances."""

def silhouettes_by_callback(
    distances: Callable[[Array, Array], Array], labels: Numbers, points: int, /
) -> Array:
    """``distances`` gets two arrays of row numbers, which are either equal or disjoint."""

def calinski_harabasz(points: Numbers, labels: Numbers, /) -> float: ...
def davies_bouldin(points: Numbers, labels: Numbers, /) -> float: ...
