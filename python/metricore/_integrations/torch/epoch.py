"""What a rank has seen since the last reset."""

from __future__ import annotations

import contextlib
import logging
import math
from collections.abc import Collection
from typing import Any

import torch

from metricore._core.errors import with_notes
from metricore._engine.accumulators.across_ranks import RankAccumulator
from metricore._integrations.torch.distributed import place_in, ranks_of


class Epoch(RankAccumulator):
    """A `Metrics` and its parts share one.

    Among several ranks it holds back the error of a bad batch, until all can raise it. A rank that
    left its loop early would never join the others.
    """

    def __init__(self, metrics: Any, is_synced: bool, group: Any, **settings: Any) -> None:
        super().__init__(metrics, **settings)
        self.is_synced, self.group = is_synced, group
        self.batches, self._fault = 0, ""

    def add(self, y_true: Any, y_pred: Any, sample_weight: Any, group: Any) -> bool:
        """Whether the batch was taken."""
        self.batches += 1
        try:
            self.update(y_true, y_pred, sample_weight, group)
        except Exception as error:
            if self._place[1] == 1:
                raise
            if not self._fault:
                self._fault = f"Batch {self.batches - 1} was refused. {with_notes(error)}"
                logging.getLogger("metricore").error("%s compute() will raise.", self._fault)
            return False
        return True

    def values(self, names: Collection[Any]) -> dict[Any, Any]:
        """Of the rows of all ranks."""
        return self.result_of(names, ranks_of(self.group) if self.is_synced else None, self._fault)

    def values_of_batch(self, names: Collection[Any], *batch: Any) -> dict[Any, Any]:
        """NaN where its rows are too few or too alike for a metric, which is no fault of theirs."""
        alone, values = self.empty_copy(), dict.fromkeys(names, math.nan)
        alone.update(*batch)
        for name in names:
            with contextlib.suppress(ValueError, ZeroDivisionError):
                values |= alone.result_of([name], None)
        return values

    def reset(self) -> None:
        super().reset()
        self.batches, self._fault = 0, ""

    def include(self, other: Epoch) -> None:
        self.merge(other)
        self.batches, self._fault = self.batches + other.batches, self._fault or other._fault

    def checkpoint(self) -> dict[str, Any]:
        """Tensors and plain values, which ``torch.load`` opens without running code."""
        content = torch.frombuffer(bytearray(super().__getstate__()["file"]), dtype=torch.uint8)
        return {
            "rows": content,
            "batches": self.batches,
            "fault": self._fault,
            "place": list(self._place),
        }

    def resume(self, checkpoint: dict[str, Any]) -> None:
        self.replace_rows(checkpoint["rows"].cpu().numpy().tobytes())
        self.batches, self._fault = checkpoint["batches"], checkpoint["fault"]
        rank, size = checkpoint["place"]
        if self.batches and (rank, size) != self._place:
            self._fault = (
                f"The checkpoint has the rows of rank {rank} of {size} alone, so rows would be "
                "missing or count twice. Give each rank its own checkpoint, or call reset()."
            )

    def __getstate__(self) -> dict[str, Any]:
        own = self.is_synced, self.group, self.batches, self._fault
        return super().__getstate__() | {"epoch": own}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.is_synced, self.group, self.batches, self._fault = state["epoch"]

    @property
    def _place(self) -> tuple[int, int]:
        return place_in(self.group) if self.is_synced else (0, 1)
