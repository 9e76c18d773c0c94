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
    """Exact metrics of an epoch, as a ``torchmetrics.Metric``.

    It takes the settings and shapes of `metricore.Accumulator`, with the predictions first.

    Parameters
    ----------
    metrics : str, Metric, or a list or dict of them
        Names or metric objects. The keys of a dict name the results.
    from_logits : bool
        Whether the predictions are logits. Each metric then gives its value on their exact sigmoid
        or softmax.
    ignore_index : int, optional
        Rows or positions with this target are left out, such as padding.
    exact : bool
        With False, AUC and the like keep 4 MB of bins in place of the scores.
    sync_on_compute : bool
        With False, each rank gets the value of its own rows.
    process_group : ProcessGroup, optional
        The ranks whose rows count. By default all.

    Notes
    -----
    **Lightning.** ``log_dict`` takes a Metrics of several metrics. ``self.log`` and a logged
    ``MetricCollection`` take one of a single metric.

    **DDP.** `compute` gives every rank the value for the rows of all. Each rank must call it, even
    one that has had no batch. In Lightning, if a rank may get no batch, call it yourself at the end
    of the epoch. Sums and counts go to all ranks. Scores are shuffled by their range, and queries
    by their id, so a rank holds about its share of them.

    The rows are in CPU memory. Under NCCL, the first `compute` makes a gloo group beside the
    default one, so gloo must be able to connect. That is tested with a group that rejects CPU
    tensors as NCCL does, but not on NCCL itself or with a GPU.

    **Checkpoints.** ``state_dict`` has the rows only after ``persistent(True)``: see `persistent`.

    **Limits.** GPU tensors are copied to the CPU in each `update`. Ignored positions cost a copy of
    the others, and bfloat16 costs a copy in float32. torchmetrics' ``Running`` and ``BootStrapper``
    work on its own states, and are not supported.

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

        Under DDP a bad batch, such as one with a NaN, does not raise here, since the other ranks
        would wait for this one. It is logged at once. `compute` then raises on all ranks, with the
        rank and the batch, until `reset`.

        Parameters
        ----------
        preds, target : Tensor
            The model's output and the truth.
        sample_weight, group : Tensor, optional
            The weight and the query id of each position, or of each example.
        """
        self._epoch.add(target, preds, sample_weight, group)

    @torch.compiler.disable
    def compute(self) -> Any:
        """Compute the values of all rows since `reset`. More batches may follow.

        Returns
        -------
        Tensor or dict of Tensors
            A dict, if ``metrics`` was a list or a dict. The tensors are float64, or float32 on an
            MPS device.
        """
        return self._as_tensors(self._epoch.values(self._names))

    @torch.compiler.disable
    def forward(self, preds: Any, target: Any, sample_weight: Any = None, group: Any = None) -> Any:
        """Add a batch and return its own values, which takes far longer than `update`.

        The values are of this rank alone, and NaN where the batch is too small for a metric.
        """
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
        """With True, put this rank's rows in ``state_dict``, so that an epoch can be resumed.

        They take 4 bytes for each float32 score that a metric such as AUC keeps, and load with
        ``weights_only=True``.

        Lightning saves its checkpoint before it resets a logged training metric. So reset a
        persistent one yourself in ``on_train_epoch_end``, after logging its `compute`.

        Under DDP, leave it off, since Lightning saves only the first rank. If another rank loads
        those rows, `compute` raises, because rows would be missing.
        """
        self._is_persistent = mode

    def state_dict(self, destination: Any = None, prefix: str = "", keep_vars: bool = False) -> Any:
        """Return the state for a checkpoint. It has the rows only after ``persistent(True)``."""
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
        """Whether higher values are better, or None where the metrics differ in that."""
        direction, *others = {self._epoch.metrics[name].higher_is_better for name in self._names}
        return None if others else direction

    @property
    def update_count(self) -> int:
        """The number of batches since `reset`."""
        return self._epoch.batches

    @property
    def update_called(self) -> bool:
        """Whether there has been a batch since `reset`."""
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
