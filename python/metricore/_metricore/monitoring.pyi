from collections.abc import Sequence

from metricore._core.inputs.arrays import Array, Numbers

class PeriodRows:
    def __init__(
        self, codes: Numbers, present: Array | None, period_of_code: Sequence[int], periods: int, /
    ) -> None: ...
    def sizes(self) -> list[int]: ...
    def period_of_row(self) -> Array: ...
    def count_categories(
        self,
        codes: Numbers,
        present: Array | None,
        bin_of_code: Sequence[int],
        missing_bin: int,
        name: str,
        /,
    ) -> Array: ...

    # The sums of the weights by period and bin, and then those of their squares.
    def weigh_categories(
        self,
        weights: Numbers,
        codes: Numbers,
        present: Array | None,
        bin_of_code: Sequence[int],
        missing_bin: int,
        name: str,
        /,
    ) -> Array: ...

class NumberSummaries:
    def add(
        self, rows: PeriodRows, values: Numbers, present: Array | None, edges: Array, name: str, /
    ) -> Array: ...
    # As `weigh_categories`, with the missing rows last. It makes the means weighted.
    def weigh(
        self,
        rows: PeriodRows,
        weights: Numbers,
        values: Numbers,
        present: Array | None,
        edges: Array,
        name: str,
        /,
    ) -> Array: ...
    def merge(self, later: NumberSummaries, numbers: Sequence[int], /) -> None: ...
    # The mean, the minimum and the maximum.
    def summary(self, period: int, /) -> tuple[float, float, float] | None: ...
