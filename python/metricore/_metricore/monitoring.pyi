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

class NumberTally:
    def add(
        self, rows: PeriodRows, values: Numbers, present: Array | None, edges: Array, name: str, /
    ) -> Array: ...
    # The mean, the minimum and the maximum.
    def summary(self, period: int, /) -> tuple[float, float, float] | None: ...
