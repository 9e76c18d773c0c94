"""Exact metrics in a PyTorch training loop: with torchmetrics, in Lightning, and under DDP.

It needs the ``torch`` extra. See `Metrics`.
"""

from metricore._core.extras import import_extra as _import_extra
from metricore._core.public import publish as _publish

_import_extra("torchmetrics", "torch", "metricore.torch")

# Pickles of `Metrics` name the first.
from metricore._integrations.torch.epoch import Epoch as Epoch  # noqa: E402
from metricore._integrations.torch.metrics import Metrics  # noqa: E402

__all__ = ["Metrics"]
_publish(globals(), ["Epoch", "Metrics"])
