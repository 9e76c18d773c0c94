"""`Metrics`: an accumulator as a ``torchmetrics.Metric``."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import torch
import torchmetrics

from metricore._core.errors import check_flag, raise_bad_parameter
from metricore._integrations.torch.epoch import Epoch

_KEY = "epoch"


class Metrics(torchmetrics.Metric):
    """Exact metrics of an epoch, wherever a ``torchmetrics.Metric`` is taken.

    Under DDP, `compute` gives every rank the value for the rows of all. Each must call it, even
    one that has had no batch.

    Parameters
    ----------
    metrics : str, Metric, or a list or dict of them
        As for `metricore.Accumulator`. With a list or a dict, `compute` gives a dict of tensors.
        With a single metric it gives a tensor.
    from_logits, ignore_index, exact
        As for `metricore.Accumulator`.
    sync_on_compute : bool
        With False, each rank gets the value of its own rows.
    process_group : ProcessGroup, optional
        The ranks whose rows count. By default all.

    Examples
    --------
    >>> import torch, metricore.torch
    >>> metrics = metricore.torch.Metrics(["roc_auc", "accuracy"], from_logits=True)
    >>> metrics.update(torch.tensor([-3.0, 40.0, 50.0, 60.0]), torch.tensor([0, 1, 0, 1]))
    >>> {name: value.item() for name, value in metrics.compute().items()}
    {'roc_auc': 0.75, 'accuracy': 0.75}
    """

    is_differentiable = False
    full_state_update = False

    def __init__(
        self,
        metrics: Any,
        *,
        from_logits: bool = False,
        ignore_index: int | None = None,
        exact: bool = True,
        sync_on_compute: bool = True,
        process_group: Any = None,
    ) -> None:
        epoch = Epoch(
            metrics,
            check_flag("sync_on_compute", sync_on_compute),
            process_group,
            from_logits=from_logits,
            ignore_index=ignore_index,
            exact=exact,
        )
        self._start(epoch, [*epoch.metrics], isinstance(metrics, str) or callable(metrics))

    def _start(self, epoch: Epoch, names: list[Any], is_single: bool) -> None:
        super().__init__(sync_on_compute=epoch.is_synced, process_group=epoch.group)
        self._epoch, self._names, self._is_persistent = epoch, names, False
        # Modules, since Lightning logs only the metrics that it finds among those of the model.
        self.parts = torch.nn.ModuleList()
        for name in () if is_single else names:
            part = Metrics.__new__(Metrics)
            part._start(epoch, [name], is_single=True)
            self.parts.append(part)
        self._unwrap()

    def _unwrap(self) -> None:
        """torchmetrics wraps both methods, to manage its states and to cache the value.

        That takes longer than our update. And a rank that answered from its cache would leave the
        others waiting.
        """
        for name in ("update", "compute"):
            self.__dict__.pop(name, None)

    @torch.compiler.disable
    def update(self, preds: Any, target: Any, sample_weight: Any = None, group: Any = None) -> None:
        """Add a batch, as `metricore.Accumulator.update` does, but with the predictions first.

        Under DDP, a bad batch is logged at once, and raised by `compute` on all ranks.
        """
        self._epoch.add(target, preds, sample_weight, group)

    @torch.compiler.disable
    def compute(self) -> Any:
        """The values of all rows since `reset`. More batches may follow."""
        return self._as_tensors(self._epoch.values(self._names))

    @torch.compiler.disable
    def forward(self, preds: Any, target: Any, sample_weight: Any = None, group: Any = None) -> Any:
        """Add a batch and give its own values, which takes far longer than `update`."""
        batch, values = (target, preds, sample_weight, group), dict.fromkeys(self._names, math.nan)
        if self._epoch.add(*batch):
            values = self._epoch.values_of_batch(self._names, *batch)
        for each in (*self.parts, self):
            # Lightning logs a step's value from here, and torchmetrics has no way to set it.
            each._forward_cache = result = each._as_tensors(values)
        return result

    def reset(self) -> None:
        """Forget all rows, as between two epochs."""
        self._epoch.reset()
        for each in (self, *self.parts):
            torchmetrics.Metric.reset(each)

    def items(self) -> Iterator[tuple[Any, Metrics]]:
        """Each name with its metric, as Lightning's ``log_dict`` asks. All share their rows."""
        return zip(self._names, self.parts or [self], strict=True)

    def merge_state(self, incoming_state: Any) -> None:
        """Add the rows of another `Metrics`."""
        if not isinstance(incoming_state, Metrics):
            raise_bad_parameter("incoming_state", incoming_state, "another Metrics")
        self._epoch.include(incoming_state._epoch)

    def persistent(self, mode: bool = False) -> None:
        """With True, ``state_dict`` has this rank's rows, so that an epoch can be resumed."""
        self._is_persistent = mode

    def state_dict(self, destination: Any = None, prefix: str = "", keep_vars: bool = False) -> Any:
        state = super().state_dict(destination=destination, prefix=prefix, keep_vars=keep_vars)
        if self._is_persistent:
            state[prefix + _KEY] = self._epoch.checkpoint()
        return state

    def _load_from_state_dict(self, state_dict: Any, prefix: str, *rest: Any) -> None:
        if prefix + _KEY in state_dict:
            self._epoch.resume(state_dict.pop(prefix + _KEY))
        super()._load_from_state_dict(state_dict, prefix, *rest)

    @property
    def higher_is_better(self) -> bool | None:
        """None where the metrics differ in that."""
        direction, *others = {self._epoch.metrics[name].higher_is_better for name in self._names}
        return None if others else direction

    @property
    def update_count(self) -> int:
        return self._epoch.batches

    @property
    def update_called(self) -> bool:
        return self._epoch.batches > 0

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._unwrap()

    def __repr__(self) -> str:
        return f"Metrics({self._names if self.parts else self._names[0]!r})"

    def _as_tensors(self, values: dict[Any, Any]) -> Any:
        dtype = torch.float32 if self.device.type == "mps" else torch.float64  # It has no doubles.
        own = {n: torch.tensor(values[n], dtype=dtype, device=self.device) for n in self._names}
        return own if self.parts else own[self._names[0]]
