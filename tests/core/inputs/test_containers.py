"""Every container, dtype and layout gives the same answer, and is left as it was."""

import tracemalloc
from collections import deque
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import containers
import metricore as mc
from reference.thresholds import pair_count_auc
from score_patterns import make_rows

Y, SCORE = make_rows("few values", 2500)
WEIGHTS = np.arange(2500) % 5
EXPECTED = float(pair_count_auc(Y, SCORE))


@containers.each(containers.COLUMNS)
def test_every_container(convert, simd_level):
    assert mc.roc_auc_score(convert(Y), convert(SCORE)) == EXPECTED
    assert mc.roc_auc_score(convert(Y == 1), convert(SCORE.astype(np.float32))) == EXPECTED
    weighted = mc.roc_auc_score(Y, SCORE, sample_weight=convert(WEIGHTS))
    assert weighted == mc.roc_auc_score(Y.repeat(WEIGHTS), SCORE.repeat(WEIGHTS))


@containers.each(containers.TEXT_COLUMNS)
def test_every_container_of_strings(convert):
    labels = convert(np.array(["repaid in full and on time", "défaut"])[Y])
    assert mc.roc_auc_score(labels, -SCORE) == EXPECTED
    assert mc.ks_score(labels, SCORE, pos_label="défaut") == mc.ks_score(Y, SCORE)


@pytest.mark.parametrize("dtype", "?bBhHiIlLefdgO")
def test_every_dtype(dtype, simd_level):
    assert mc.roc_auc_score(Y.astype(dtype), SCORE) == EXPECTED
    score = np.round(SCORE * 100 - 50).astype(np.int64).astype(dtype)
    assert mc.roc_auc_score(Y, score) == float(pair_count_auc(Y, score))


@pytest.mark.parametrize(
    "classes",
    [(-1, 1), (1, 2), (0.5, 1.5), (2**53, 2**53 + 1), (2**63, 2**64 - 1), (2**70, 2**70 + 1)],
)
def test_the_higher_of_any_two_numbers_is_positive(classes):
    assert mc.roc_auc_score([classes[label] for label in Y], SCORE) == EXPECTED


@pytest.mark.parametrize(
    "score",
    [
        np.array([2**62, 2**62 + 1, 2**62 + 2]),
        np.array([2**63 - 1, 2**63, 2**64 - 1], np.uint64),
        [0.5, 2**60, 2**60 + 1],
        deque([0.5, 2**60, 2**60 + 1]),
        [2**80, 2**80 + 1, 2**80 + 2],
        1 + np.arange(3) * np.finfo(np.longdouble).eps,
        [Decimal("0.1"), Decimal("0.1000000000000000000001"), Decimal("0.2")],
    ],
)
def test_scores_are_never_rounded(score):
    assert mc.roc_auc_score([0, 1, 0], score) == 0.5
    assert len(mc.precision_recall_curve([0, 1, 0], score)[2]) == 3


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_table_does_not_round_integers_beside_floats(table):
    scores = table({"a": [2**60, 2**60 + 1], "b": [1.5, 0.5]})
    assert mc.roc_auc_score([[0, 1], [1, 0]], scores, average=None).tolist() == [1, 1]


def test_a_category_that_no_row_has_does_not_count():
    values = pd.Categorical([1, 3, 2], categories=["unknown", 1, 2, 3])
    assert mc.roc_auc_score([0, 1, 0], values) == 1
    assert mc.mean_absolute_error([0, 0, 0], values) == 2


def test_a_boolean_byte_other_than_one_is_true():
    assert mc.roc_auc_score(np.array([0, 2, 0, 255], np.uint8).view(bool), [1, 3, 2, 4]) == 1


def test_a_memory_mapped_file(tmp_path):
    np.save(tmp_path / "score.npy", SCORE)
    assert mc.roc_auc_score(Y, np.load(tmp_path / "score.npy", mmap_mode="r")) == EXPECTED


@pytest.mark.loops
def test_a_gradient_of_zeros_that_has_no_memory():
    torch = pytest.importorskip("torch")
    ones = torch.ones(8, requires_grad=True)
    (zeros,) = torch.autograd.grad(torch.sgn(ones).sum(), ones)
    assert mc.mean_absolute_error(ones, zeros) == mc.mean_absolute_error(ones[2:], zeros[2:]) == 1
    accumulator = mc.Accumulator("mae")
    for _ in range(9):
        accumulator.update(ones, torch.zeros(8))
        accumulator.update(ones[2:], zeros[2:])
    assert [*accumulator.result().values()] == [1]


@pytest.mark.loops
def test_a_torch_tensor_in_bfloat16_that_needs_gradients():
    torch = pytest.importorskip("torch")
    score = torch.tensor(SCORE, dtype=torch.bfloat16, requires_grad=True)
    assert mc.roc_auc_score(torch.tensor(Y), score) == EXPECTED
    assert mc.roc_auc_score(Y, score[:, None].float()) == EXPECTED
    assert mc.precision_recall_curve(Y, score)[2].tolist() == score.detach().unique().tolist()


@pytest.mark.skipif(np.__version__.startswith("2.0."), reason="the stand-in needs DLPack 1.0")
def test_a_tensor_on_a_device_is_asked_for_a_copy_on_the_host():
    class OnDevice(containers.OnlyDLPack):
        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self, *, dl_device, copy, max_version):
            assert (dl_device, copy) == ((1, 0), True)
            return super().__dlpack__(max_version=max_version)

    assert mc.roc_auc_score(Y, OnDevice(SCORE)) == EXPECTED


@pytest.mark.parametrize(
    "convert",
    [
        containers.strided,
        containers.byte_swapped,
        containers.arrow_chunked,
        pd.Series,
        pl.Series,
        pa.array,
    ],
)
def test_a_numeric_column_is_not_converted_as_a_whole(convert):
    y, score = (convert(np.tile(column, 200)) for column in (Y, SCORE.astype(np.float32)))
    tracemalloc.start()
    try:
        assert mc.roc_auc_score(y, score) == EXPECTED
        assert tracemalloc.get_traced_memory()[1] < 100_000
    finally:
        tracemalloc.stop()


def test_input_is_never_modified():
    columns = [np.tile(column, 20) for column in (Y, SCORE, WEIGHTS.astype(float))]
    before = [column.copy() for column in columns]
    mc.roc_auc_score(*columns[:2])
    mc.roc_curve(*columns[:2], sample_weight=columns[2])
    np.testing.assert_equal(columns, before)
