"""Training losses, beside the plain NumPy expression and torch."""

from __future__ import annotations

import functools

import numpy as np
import pytest

import metricore as mc
from harness import OURS, READ_ONCE, Case, Floor, calling, each_contender, time_and_check
from reading import read_once

NUMPY = "NumPy"
TORCH = "torch"
ROWS = 10_000_000


def binary(dtype):
    rng = np.random.default_rng(0)
    return rng.integers(2, size=ROWS).astype(dtype), 3 * rng.standard_normal(ROWS, dtype)


def multiclass(dtype, classes=5):
    rng = np.random.default_rng(0)
    return rng.integers(classes, size=ROWS), 3 * rng.standard_normal((ROWS, classes), dtype)


def numpy_logistic(y_true, y_score):
    return np.logaddexp(0, (1 - 2 * y_true) * y_score).mean()


def numpy_focal(y_true, y_score):
    p = 1 / (1 + np.exp((1 - 2 * y_true) * y_score))
    return -((1 - p) ** 2 * np.log(p)).mean()


def numpy_softmax(y_true, y_score):
    shifted = y_score - y_score.max(axis=1, keepdims=True)
    return (np.log(np.exp(shifted).sum(axis=1)) - shifted[np.arange(len(y_true)), y_true]).mean()


def torch_logistic(functional, y_true, y_score):
    return functional.binary_cross_entropy_with_logits(y_score, y_true)


def torch_focal(functional, y_true, y_score):
    losses = functional.binary_cross_entropy_with_logits(y_score, y_true, reduction="none")
    return ((1 - (-losses).exp()) ** 2 * losses).mean()


def torch_softmax(functional, y_true, y_score):
    return functional.cross_entropy(y_score, y_true)


def in_torch(function):
    def contender(*arrays):
        torch = pytest.importorskip("torch")
        torch.set_num_threads(mc.get_num_threads())
        tensors = [torch.from_numpy(array) for array in arrays]
        return lambda: function(torch.nn.functional, *tensors).item()

    return contender


def case(name, shape, make_input, dtype, plain, with_torch):
    return Case(
        f"{name} loss, {shape}, {dtype}",
        functools.partial(make_input, dtype),
        lambda y_true, y_score: plain(y_true, y_score.astype(np.float64, copy=False)),
        {
            OURS: calling(getattr(mc.losses, name)),
            NUMPY: calling(plain),
            TORCH: in_torch(with_torch),
            READ_ONCE: read_once,
        },
        [Floor(NUMPY, 5), Floor(TORCH, 1)],
        peer_rtol=1e-4,
    )


CASES = [
    case(name, shape, make_input, dtype, plain, with_torch)
    for name, shape, make_input, plain, with_torch in [
        ("logistic", "1e7 rows", binary, numpy_logistic, torch_logistic),
        ("focal", "1e7 rows", binary, numpy_focal, torch_focal),
        ("softmax", "1e7 x 5", multiclass, numpy_softmax, torch_softmax),
    ]
    for dtype in ("float64", "float32")
]


@each_contender(CASES)
def test_losses(benchmark, case, contender):
    time_and_check(benchmark, case, contender)
