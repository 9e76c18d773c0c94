"""PyTorch: an accumulator as a torchmetrics metric, and its ranks under DDP."""
