"""The weighted mean of a term for each row, which a function in Python gives."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from metricore._core.columns import Truth
from metricore._core.errors import ZeroWeightsError
from metricore._core.inputs import Numbers, as_weights
from metricore._core.results import Result, per_weight
from metricore._metricore import regression as _core
from metricore._statistics.base import Batch, Need
from metricore._statistics.bounded import Metadata
from metricore._statistics.domain import Domain
from metricore._statistics.stored.form import StoredArray
from metricore._statistics.sums.compensated import Sums, restored_sums, weighed_sums
from metricore._statistics.sums.outputs import OutputSums


class TermSums(OutputSums):
    """Its parameter gives the terms from ``y_true`` and ``y_pred``. Its summary is their mean.

    That function may be the user's, so its exceptions are never taken to mean "undefined".
    """

    errors = (ZeroWeightsError,)

    @staticmethod
    def compute(need: Need, truth: Truth, y_pred: Any) -> float:
        terms = need.parameters(truth.y_true, y_pred)
        return per_weight(*_total_and_weight(terms, as_weights(truth.sample_weight)))

    def read(self, batch: Batch, metadata: Metadata, earlier: Sums | None) -> Result:
        terms = self.needs[0].parameters(batch.y_true, batch.y_pred)
        return weighed_sums(partial(_total_and_weight, terms), batch.sample_weight)

    def domain(self) -> Domain:
        """That of the built-in terms. The caller vouches for no function of the user's."""
        return Domain()

    def summarize(self, held: Sums, metadata: Metadata, need: Need, names: Any) -> Result:
        return per_weight(*held.value().tolist())

    def restored(self, fields: Any, arrays: Mapping[str, StoredArray], metadata: Metadata) -> Sums:
        return restored_sums(arrays, "sums", 2)


def _total_and_weight(terms: Numbers, weights: Numbers | None) -> list[float]:
    return _core.total_losses(terms, np.broadcast_to(0.0, len(terms)), weights, "residual", 0)
