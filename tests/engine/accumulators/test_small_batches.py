"""Small batches wait in a buffer, and nobody can tell."""

import copy
import pickle
import sys
import threading
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from accumulator_cases import CASES, ROWS, Case, each_case, filled, sampled_cases
from sklearn import metrics as sklearn_metrics

import metricore as mc
from processes import output_of

_rng = np.random.default_rng(0)
P, WEIGHTS = _rng.uniform(0.01, 0.99, (2, 2000))
Y, CLASSES = (_rng.random(2000) < P).astype(np.int64), _rng.integers(0, 4, 2000)
SHARES = _rng.dirichlet([1] * 4, 2000)
PAIRS = np.column_stack((1 - P, P))
METRICS = ["roc_auc", "average_precision", "log_loss"]
ODD_VALUES = [
    np.nan,
    np.inf,
    -np.inf,
    -100,
    -2,
    -1,
    -1e-9,
    0,
    0.5,
    1,
    1.01,
    2,
    5,
    255,
    1e308,
    2**62,
]


def expected(rows):
    functions = "roc_auc_score", "average_precision_score", "log_loss"
    values = (getattr(sklearn_metrics, name)(Y[:rows], P[:rows]) for name in functions)
    return pytest.approx(dict(zip(METRICS, values, strict=True)), rel=1e-12)


def fed(metrics, *columns, size=50, **settings):
    accumulator = mc.Accumulator(metrics, **settings)
    for start in range(0, len(columns[0]), size):
        accumulator.update(*(column[start : start + size] for column in columns))
    return accumulator


def waiting_rows(accumulator):
    return 0 if accumulator._buffer is None else accumulator._buffer.rows


def said_by(call):
    """The value or the error, and the warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            value = call()
        except Exception as error:
            value = type(error), str(error)
    return value, sorted(str(warning.message) for warning in caught)


def _variant(name, metrics, y_true, y_pred):
    members = [metric if callable(metric) else mc.metric(metric) for metric in metrics]
    metric = mc.combine(dict.fromkeys(members, 1))
    columns = {"y_true": y_true[:ROWS], "y_pred": y_pred[:ROWS]}
    yield Case(name, metric, columns)
    yield Case(f"{name}-weighted", metric, {**columns, "sample_weight": WEIGHTS[:ROWS]})


_F1 = mc.metric("f1", threshold=0.5)
FURTHER_CASES = [
    *_variant("two columns", ["roc_auc", "log_loss", _F1], Y, PAIRS),
    *_variant("two columns of -1 and 1", ["average_precision"], 2 * Y - 1, PAIRS),
    *_variant("two logits", ["roc_auc", "logistic_loss"], Y, 5 * PAIRS - 1),
    *_variant("a class like padding", ["log_loss"], CLASSES - 1, SHARES),
    *_variant("a class is missing", ["log_loss", "roc_auc_ovr"], CLASSES % 3, SHARES),
    *_variant("one class", ["roc_auc", _F1], np.ones(ROWS, int), P),
    *_variant("one label", ["f1", "positive_likelihood_ratio"], 0 * Y, 0 * Y),
    *_variant("whole scores", ["roc_auc", "d2_pinball_score"], Y, CLASSES),
    *_variant("classes as floats", ["f1_macro", "kappa"], CLASSES / 1, CLASSES[::-1] / 1),
    *_variant("scores of labels", ["roc_auc"], (SHARES > 0.3).astype(int), SHARES[::-1]),
]
NUMERIC_CASES = [
    case._replace(columns={**case.columns, "group": np.unique_inverse(case.columns["group"])[1]})
    if "group" in case.columns
    else case
    for case in (*CASES, *FURTHER_CASES)
    if case.columns["y_true"].dtype.kind != "U"
]


@each_case
def test_many_small_batches_give_the_value_of_one_call(case):
    case.assert_agrees(filled(case, np.split(np.arange(ROWS), 15)).result()["value"])


@sampled_cases
@pytest.mark.parametrize("case", NUMERIC_CASES, ids=lambda case: case.id)
def test_an_odd_value_has_the_same_effect_as_without_a_buffer(case):
    """An accumulator that was just unpickled gives its next batch to the states."""
    rng, start = np.random.default_rng(1), [slice(200), slice(200, 201)]
    stored = pickle.dumps(filled(case, start))
    for name in ["sample_weight"] if "sample_weight" in case.columns else ["y_true", "y_pred"]:
        column = case.columns[name]
        limits = np.iinfo(column.dtype) if column.dtype.kind in "iu" else None
        for value in ODD_VALUES:
            if limits and not (limits.min <= value <= limits.max and value % 1 == 0):
                continue
            rows = slice(201, 201 + rng.choice([1, 11]))
            batch = {key: own.copy() for key, own in case.batch(rows).items()}
            with np.errstate(all="ignore"):
                batch[name].flat[rng.integers(batch[name].size)] = value
            ours, direct = filled(case, start), pickle.loads(stored)
            assert said_by(lambda: ours.update(**batch)) == said_by(lambda: direct.update(**batch))  # noqa: B023
            assert ours.rows == direct.rows
            (found, our_warnings), (wanted, warned) = said_by(ours.result), said_by(direct.result)
            assert our_warnings == warned
            is_value = isinstance(wanted, dict)
            assert found == (pytest.approx(wanted, rel=1e-9, nan_ok=True) if is_value else wanted)


@pytest.mark.parametrize(
    ("metrics", "columns"),
    [
        (METRICS, (Y, P)),
        (METRICS, (Y > 0, P.astype(np.float32), WEIGHTS)),
        (["roc_auc", _F1, "ece", "cross_entropy"], (Y, PAIRS[:, 1])),
        (["roc_auc", "log_loss"], (Y, PAIRS)),
        (["r2", "mae", "median_absolute_error", "mean_gamma_deviance"], (P, WEIGHTS)),
        (["accuracy", "f1_macro", "kappa", "ami"], (CLASSES, CLASSES[::-1])),
        (["top_k_accuracy", mc.metric("f1_macro", threshold="argmax")], (3 * CLASSES, SHARES)),
        (["roc_auc_ovr", "log_loss"], (CLASSES, np.asfortranarray(SHARES, np.float16))),
        (["f1_macro", "f1_samples"], (SHARES > 0.2, SHARES[::-1] > 0.2)),
    ],
)
def test_the_usual_metrics_are_buffered(metrics, columns):
    accumulator = fed(metrics, *columns)
    assert (accumulator.rows, waiting_rows(accumulator)) == (2000, 1950)
    whole = fed(metrics, *columns, size=2000).result()
    assert accumulator.result() == pytest.approx(whole, rel=1e-12)


@pytest.mark.parametrize("container", [list, pd.Series, pl.Series, lambda c: c[:, None]])
def test_other_containers_are_buffered_too(container):
    accumulator = mc.Accumulator(METRICS)
    for rows in np.split(np.arange(2000), 40):
        accumulator.update(container(Y[rows]), container(P[rows]))
    assert waiting_rows(accumulator) == 1950
    assert accumulator.result() == expected(2000)


def test_a_batch_of_another_type_is_read_as_that_type():
    accumulator = fed(METRICS, Y[:1000], P[:1000])
    accumulator.update(Y[1000:1100].astype(">i8"), P[1000:1100].astype(">f8"))
    accumulator.update(Y[1100:1200].astype(float), P[1100:1200])
    accumulator.update(Y[1200:1300][::-1], P[1200:1300][::-1])
    assert accumulator.result() == expected(1300)


def test_padding_is_dropped_though_its_label_is_a_class():
    accumulator = fed("log_loss", CLASSES - 1, SHARES, WEIGHTS)
    accumulator.update(np.array([-1, 0]), SHARES[:2], np.array([0.0, 1.0]))
    assert accumulator.rows == 2001


def test_a_group_that_is_no_number_is_refused_at_once():
    accumulator = fed("group_auc", Y, P, WEIGHTS, CLASSES / 1)
    with pytest.raises(ValueError, match="NaN"):
        accumulator.update(Y[:1], P[:1], WEIGHTS[:1], np.array([np.nan]))
    assert accumulator.result()["group_auc"] == pytest.approx(
        mc.metric("group_auc")(Y, P, WEIGHTS, CLASSES)
    )


def test_a_function_of_the_users_sees_each_batch_at_once():
    sizes = []

    def errors(y_true, y_pred):
        sizes.append(len(y_true))
        return y_true - y_pred

    fed([mc.mean_metric(errors, higher_is_better=False), "mae"], Y, P)
    assert sizes == [50] * 40


def test_masks_and_lengths_are_checked():
    accumulator = fed(METRICS, Y, P)
    with pytest.raises(ValueError, match="masked"):
        accumulator.update(Y[:2], np.ma.array(P[:2], mask=[0, 1]))
    accumulator = fed(METRICS, Y, P)
    with pytest.raises(ValueError, match="differ in length"):
        accumulator.update(Y[:2], P[:3])
    assert accumulator.result() == expected(2000)


@pytest.mark.loops
def test_tensors_are_buffered_and_stay_the_callers():
    torch = pytest.importorskip("torch")
    y, pairs = torch.tensor(Y), torch.tensor(PAIRS, requires_grad=True)
    accumulator = fed(METRICS, y[:1900], pairs[:1900, 1])
    assert waiting_rows(accumulator) == 1850
    last = torch.tensor(P[1900:1950])
    accumulator.update(y[1900:1950], last)
    last.resize_(5000).zero_()
    negated = torch.complex(0 * pairs[1950:, 1], -pairs[1950:, 1]).conj().imag
    accumulator.update(y[1950:], negated)
    with pytest.raises(ValueError, match="out-of-range"):
        accumulator.update(y[:2], -negated[:2])
    with pytest.raises(ValueError, match="out-of-range"):
        accumulator.update(y[:2], torch.complex(negated[:2], negated[:2]).conj().imag)
    assert accumulator.result() == expected(2000)


def test_the_caller_may_overwrite_its_arrays():
    accumulator, y, p = mc.Accumulator(METRICS), Y[:50].copy(), P[:50].copy()
    for rows in np.split(np.arange(2000), 40):
        y[:], p[:] = Y[rows], P[rows]
        accumulator.update(y, p)
        y[:], p[:] = 7, np.nan
    assert accumulator.result() == expected(2000)


def _saved(accumulator, path):
    accumulator.save(path)
    return mc.Accumulator.load(path)


@pytest.mark.parametrize(
    "twin",
    [
        _saved,
        lambda ours, _: pickle.loads(pickle.dumps(ours)),
        lambda ours, _: copy.copy(ours),
        lambda ours, _: copy.deepcopy(ours),
        lambda ours, _: mc.Accumulator(METRICS).merge(ours),
    ],
)
def test_a_copy_has_the_buffered_rows_and_no_later_ones(twin, tmp_path):
    ours = fed(METRICS, Y[:1000], P[:1000])
    theirs = twin(ours, tmp_path / "state")
    ours.update(Y[1000:1050], P[1000:1050])
    assert (theirs.rows, theirs.result()) == (1000, expected(1000))
    assert (ours.rows, ours.result()) == (1050, expected(1050))


def test_every_answer_has_the_buffered_rows():
    matrix = sklearn_metrics.confusion_matrix(Y, P >= 0.5)
    assert fed(_F1, Y, P).confusion_matrix().tolist() == matrix.tolist()
    assert fed(METRICS, Y, P).sweep().roc_auc() == mc.roc_auc_score(Y, P)
    low, high = fed(METRICS, Y, P, exact=False).bounds()["roc_auc"]
    assert low <= mc.roc_auc_score(Y, P) <= high < low + 1e-6
    first, second = fed(METRICS, Y[:1000], P[:1000]), fed(METRICS, Y[1000:], P[1000:])
    assert first.merge(second).result() == expected(2000)


def test_reset_and_close_end_the_buffered_rows():
    accumulator = fed(METRICS, 1 - Y, P)
    accumulator.reset()
    assert accumulator.rows == 0
    for rows in np.split(np.arange(500), 10):
        accumulator.update(Y[rows], P[rows])
    assert copy.copy(accumulator).result() == expected(500)
    accumulator.update(Y[:50], P[:50])
    accumulator.close()
    with pytest.raises(ValueError, match="closed"):
        accumulator.update(Y[:50], P[:50])
    assert accumulator.rows == 550


def test_a_merge_may_narrow_what_later_batches_can_hold():
    ours = fed("roc_auc_ovr", CLASSES % 3, SHARES)
    ours.merge(fed("roc_auc_ovr", 0 * CLASSES + 9, SHARES))
    with pytest.raises(ValueError, match="earlier rows had"):
        ours.update(np.array([3]), SHARES[:1])


def test_threads_lose_no_batch():
    def work():
        for _ in range(50):
            for rows in np.split(np.arange(2000), 20):
                accumulator.update(Y[rows], P[rows])
            assert accumulator.rows % 100 == 0
            accumulator.result()

    accumulator, interval = mc.Accumulator(METRICS), sys.getswitchinterval()
    threads = [threading.Thread(target=work) for _ in range(3)]
    sys.setswitchinterval(1e-5)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert (accumulator.rows, accumulator.result()) == (300_000, expected(2000))


def test_a_full_disk_stops_the_batch_that_needs_it(tmp_path):
    (folder := tmp_path / "gone").mkdir()
    accumulator = mc.Accumulator(METRICS, memory_limit=200_000, spill_dir=folder)
    folder.rmdir()
    with pytest.raises(OSError, match="could not be written"):  # noqa: PT012
        for _ in range(100):
            for rows in np.split(np.arange(2000), 40):
                accumulator.update(Y[rows], P[rows])
    assert accumulator.rows == 12_500  # Half of the limit, at 8 bytes a row.
    assert pickle.loads(pickle.dumps(accumulator)).rows == 12_500


def test_the_buffer_keeps_to_the_memory_limit():
    """In a new interpreter, where no other thread takes memory meanwhile."""
    program = """
    import tracemalloc
    y, p = np.arange(50) % 2, np.linspace(0.1, 0.9, 50)
    for is_traced in (False, True):
        if is_traced:
            tracemalloc.start()
        accumulator = mc.Accumulator("log_loss", memory_limit=100_000)
        for _ in range(2000):
            accumulator.update(y, p)
    print(tracemalloc.get_traced_memory()[1])
    """
    assert int(output_of(program)) < 100_000
