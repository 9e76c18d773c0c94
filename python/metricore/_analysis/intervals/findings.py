"""From verdicts to the columns and notes of a table."""

from __future__ import annotations

import collections
from collections.abc import Callable

import numpy as np

from metricore._analysis.intervals.inquiry import FEW_CLUSTERS, Inquiry
from metricore._analysis.intervals.verdicts import Verdict, holm
from metricore._core.inputs.arrays import Array


class IntervalFindings:
    """The verdicts as columns of a table.

    Attributes
    ----------
    values : array
        By slice, model and metric. The next three are alike, but lack the first model if paired.
    low, high, p_values : array
    methods : array
        The name of each metric's.
    """

    def __init__(
        self,
        inquiry: Inquiry,
        values: Array,
        verdicts: Array,
        note: Callable[[str], None],
        is_sliced: bool = False,
    ) -> None:
        self.values, self._inquiry, self._note = values, inquiry, note
        self.methods: Array = np.array(inquiry.methods)
        self._found = verdicts[:, int(inquiry.is_paired) :]
        ends = np.array([(verdict or Verdict())[:3] for verdict in self._found.flat])
        low, high, self.p_values = ends.T.reshape(3, *self._found.shape)
        least, most = np.transpose([output.metric.range for output in inquiry.outputs])
        limits = (least - most, most - least) if inquiry.is_paired else (least, most)
        self.low, self.high = np.clip(low, *limits), np.clip(high, *limits)
        self._write_notes(is_sliced)

    def test_columns(self, correction: str | None) -> dict[str, Array]:
        """Those of `compare`, from ``difference`` on."""
        with np.errstate(invalid="ignore"):
            differences = self.values[:, 1:] - self.values[:, :1]
        columns = {
            "difference": differences,
            "low": self.low,
            "high": self.high,
            "p_value": self.p_values,
            "method": self.methods,
        }
        if correction:
            columns |= {"p_value": holm(self.p_values), "raw_p_value": self.p_values}
            tests = np.count_nonzero(~np.isnan(self.p_values))
            self._note(
                f"p_value has Holm's correction over {tests:,} of these rows. The intervals have "
                "none."
            )
        return columns

    def _write_notes(self, is_sliced: bool) -> None:
        settings = self._inquiry.settings
        if any(verdict and verdict.has_few_clusters for verdict in self._found.flat):
            where = "Some slices have" if is_sliced else "There are"
            self._note(f"{where} fewer than {FEW_CLUSTERS} clusters, so intervals may run narrow.")
        self._note(settings.note(self._inquiry.is_resampled))

        for index, (name, metric, label, shown) in enumerate(self._inquiry.outputs):
            name = name if label is None else f"{name} of {shown!r}"
            if not self.methods[index]:
                obstacle = metric.members[0].spec.declaration.sampling.obstacle
                self._note(f"{name} has no interval (nan), because {obstacle}.")
            results = self._found[:, :, index].size
            verdicts = [verdict for verdict in self._found[:, :, index].flat if verdict]
            for obstacle, count in collections.Counter(v.obstacle for v in verdicts).items():
                if obstacle:
                    where = f" in {count:,} of {results:,} results" if results > 1 else ""
                    self._note(f"{name} has no interval (nan){where}, because {obstacle}.")
            if infinite := np.count_nonzero(np.isinf(self.values[:, :, index])):
                self._note(
                    f"{name} is infinite in {infinite:,} of {self.values[:, :, index].size:,} "
                    "values, which have no interval or test (nan)."
                )
            if any(verdict.is_lopsided for verdict in verdicts):
                self._note(
                    f"{name} has over a tenth of its weight in one row, group or cluster, so its "
                    "intervals may run narrow."
                )
            if undefined := sum(verdict.undefined_resamples for verdict in verdicts):
                drawn = settings.resamples * len(verdicts)
                self._note(
                    f"{name} is undefined in {undefined:,} of {drawn:,} resamples, which were left "
                    "out."
                )
