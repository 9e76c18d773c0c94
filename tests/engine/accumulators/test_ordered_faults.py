"""Refused batches, damaged states and spill files."""

import contextlib
import errno
import gc
import os
import stat
import subprocess
import sys
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from ordered_cases import (
    BINARY,
    accumulated,
    batches_of,
    in_one_call,
    scored_rows,
    some_weights,
    states_of,
    values_of,
)

import metricore as mc
from metricore._core import system
from metricore._core.results import as_plain_result
from metricore._engine.evaluator import finished
from metricore._statistics.store.spill import Spill, parse_memory_limit
from metricore._statistics.stored.form import Pieces
from processes import WINDOWS, needs_fork, open_files_in

BINARY_ROWS = [0, 1, 0], [0.1, 0.2, 0.3]
CLASS_ROWS = [0, 1, 2], np.eye(3)
LABEL_ROWS = np.eye(2), np.eye(2)
NUMBER_ROWS = [1, 2, 4], [1, 3, 3]
ECE = mc.metric("ece", strategy="quantile", bins=2)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", ">f8"])
@pytest.mark.parametrize("shape", [(1500, 3), (3, 1500)])
@pytest.mark.parametrize("layout", [np.array, np.asfortranarray, lambda m: m.repeat(2, 1)[:, ::2]])
def test_a_score_that_is_not_finite_is_found_anywhere_in_a_matrix(dtype, shape, layout):
    marks, accumulator = np.eye(*shape, dtype=bool), mc.Accumulator("ap")
    scores = layout(np.full(shape, np.finfo(dtype).max, dtype))
    accumulator.update(marks, scores)
    for row, column in [(0, 0), (2, 1), (shape[0] - 1, shape[1] - 1)]:
        for value, fault in [(np.nan, "NaN"), (np.inf, "infinite"), (-np.inf, "infinite")]:
            scores[row, column] = value
            with pytest.raises(ValueError, match=f"{fault} value, at row {row}, column {column}"):
                accumulator.update(marks, scores)
        scores[row, column] = 0


@pytest.mark.parametrize(
    ("metric", "rows", "batch", "message"),
    [
        ("auc", BINARY_ROWS, ([0, 1], [1, np.inf]), "infinite value, at row 1"),
        ("auc", BINARY_ROWS, ([0, 1], [1, 2], [np.nan, 1]), "sample_weight has 1 NaN"),
        ("auc", BINARY_ROWS, ([0, 1, 2], [1, 2, 3]), "third-class value, at row 2"),
        ("auc", BINARY_ROWS, ([2], [1]), r"classes \[2\], and earlier rows had \[0, 1\]"),
        ("ap", ([1], [0.5]), (["1"], [1]), "one type for all rows"),
        ("auc", BINARY_ROWS, ([0], [2**60 + 1]), "no type holds both"),
        ("auc", BINARY_ROWS, ([0, 1], [0, Fraction(1, 3)]), "too precise value, at row 1"),
        ("auc", BINARY_ROWS, LABEL_ROWS, "earlier rows had one column"),
        (mc.metric("auc", max_fpr=0.5), BINARY_ROWS, ([0], [1], [-1]), "negative"),
        (mc.metric("ap", pos_label=5), ([0], [0.5]), ([1], [1]), "pos_label is 5"),
        ("roc_auc_ovr", CLASS_ROWS, ([0], [[0.5, 0.2, 0.2]]), "does not add up to 1"),
        ("roc_auc_ovr", CLASS_ROWS, ([3], [[1, 0, 0]]), "pass one per class"),
        ("roc_auc_ovo", CLASS_ROWS, (*CLASS_ROWS, [1, 1, 1]), "takes no sample_weight"),
        (mc.metric("roc_auc_ovr", labels=[0, 1, 2]), CLASS_ROWS, ([7], [[1, 0, 0]]), "unlisted"),
        ("auc", LABEL_ROWS, ([[0, 2]], [[1, 2]]), "Mark the labels"),
        (
            "median_absolute_error",
            NUMBER_ROWS,
            ([1, 2], [1, 2], [1, -1]),
            "negative value, at row 1",
        ),
        ("median_absolute_error", NUMBER_ROWS, ([1e308], [-1e308]), "overflow"),
        ("d2_pinball_score", NUMBER_ROWS, ([1, 2], [1, 2], [1, -1]), "negative value, at row 1"),
        ("d2_pinball_score", NUMBER_ROWS, ([1, 2], [1, np.nan], [0, 0]), "y_pred has 1 NaN"),
        ("d2_pinball_score", NUMBER_ROWS, LABEL_ROWS, "earlier rows had 1 output"),
        (ECE, BINARY_ROWS, ([0, 1], [0.5, 1.5]), "row 1"),
        (ECE, BINARY_ROWS, ([0, 1], [0.5, 1], [1, -1]), "negative value, at row 1"),
    ],
)
@pytest.mark.filterwarnings("ignore:y_true has no positive")
def test_a_refused_batch_leaves_the_state_as_it_was(metric, rows, batch, message):
    accumulator = accumulated([metric], [rows])
    before = accumulator.result()
    with pytest.raises(ValueError, match=message):
        accumulator.update(*batch)
    assert accumulator.result() == before


@pytest.mark.parametrize(
    ("metric", "rows"),
    [
        ("auc", BINARY_ROWS),
        ("roc_auc_ovr", CLASS_ROWS),
        ("d2_pinball_score", NUMBER_ROWS),
        (ECE, BINARY_ROWS),
    ],
)
def test_a_batch_may_have_no_weight_but_all_rows_may_not(metric, rows):
    accumulator = accumulated([metric], [(*rows, [0, 0, 0])])
    with pytest.raises(ValueError, match="zero"):
        accumulator.result()
    accumulator.update(*rows)
    assert [*accumulator.result().values()] == pytest.approx(in_one_call([metric], *rows))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("auc", {"max_fpr": 3}),
        ("ap", {"average": "most"}),
        ("d2_pinball_score", {"alpha": 2}),
        ("ece", {"strategy": "quantile", "bins": 0}),
    ],
)
def test_a_bad_option_does_not_wait_for_a_batch(name, options):
    with pytest.raises(ValueError, match=[*options][-1]):
        mc.Accumulator(mc.metric(name, **options))


@pytest.mark.parametrize(("name", "columns"), [("gini", 4), ("ks", 3)])
def test_a_matrix_where_one_column_is_needed_is_refused_with_its_shape(name, columns):
    with pytest.raises(ValueError, match=rf"shape \(5, {columns}\)"):
        accumulated([name], [([0, 1, 0, 1, 1], np.full((5, columns), 1 / columns))])


def test_a_class_that_never_came_is_an_error_only_in_the_result():
    accumulator = accumulated(["roc_auc_ovr"], [(["a", "b", "c"], np.eye(4)[:3])])
    with pytest.raises(ValueError, match="4 columns, and y_true has the 3 classes"):
        accumulator.result()
    accumulator.update(["d"], np.eye(4)[3:])
    assert accumulator.result() == {"roc_auc_ovr": 1}


def test_the_state_keeps_its_own_copy_of_the_rows():
    for metric, rows in [
        ("auc", BINARY_ROWS),
        ("auc", LABEL_ROWS),
        ("d2_pinball_score", NUMBER_ROWS),
    ]:
        columns = [np.array(column, float) for column in (*rows, np.ones(len(rows[0])))]
        accumulator = accumulated([metric], [columns])
        before = accumulator.result()
        for column in columns:
            column[0] = column[1] * 5
        assert accumulator.result() == before


class InMemory:
    """A stored array that a test can damage."""

    def __init__(self, stored):
        is_pieces = isinstance(stored, Pieces)
        self.array = (
            np.concatenate([np.empty(0, stored.dtype), *stored.parts]) if is_pieces else stored
        )
        self.dtype, self.shape = self.array.dtype, self.array.shape

    def read(self):
        return self.array.copy()

    def pieces(self, length):
        return (self.array[at : at + length].copy() for at in range(0, self.array.size, length))


STATES = [
    ("auc", BINARY_ROWS, True),
    ("auc", BINARY_ROWS, False),
    ("auc", LABEL_ROWS, True),
    ("roc_auc_ovr", CLASS_ROWS, True),
    ("median_absolute_error", NUMBER_ROWS, True),
    ("d2_pinball_score", NUMBER_ROWS, True),
    (ECE, BINARY_ROWS, True),
]


def stored_state(metric, rows, exact):
    """Its fields, its arrays, and a function from such to the value."""
    own = states_of([metric], [(*rows, np.ones(len(rows[0])))], exact=exact)
    fields, arrays = own.states[0].store()

    def value_of(fields, arrays):
        state = states_of([metric], [], exact=exact).states[0]
        state.restore(fields, {name: InMemory(array) for name, array in arrays.items()})
        return as_plain_result(finished(own.metrics[0].spec, state.summary(state.reduce(()), 0)))

    return fields, {name: InMemory(array).array for name, array in arrays.items()}, value_of


@pytest.mark.parametrize(("metric", "rows", "exact"), STATES)
def test_damaged_arrays_are_refused(metric, rows, exact):
    fields, arrays, value_of = stored_state(metric, rows, exact)
    assert [value_of(fields, arrays)] == pytest.approx(in_one_call([metric], *rows))
    for name, array in arrays.items():
        for damaged in (array * np.nan, array.astype(np.int8), array.ravel()[1:], array[None]):
            with pytest.raises(ValueError, match=r"NaN|wrong|match|stray|order|flat"):
                value_of(fields, {**arrays, name: damaged})


@pytest.mark.parametrize(("metric", "rows", "exact"), STATES)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_damaged_field_gives_an_error_or_the_right_value(metric, rows, exact):
    fields, arrays, value_of = stored_state(metric, rows, exact)
    expected = value_of(fields, arrays)
    for name in fields:
        for damaged in (None, -1, 2**52, "text", [], [[]], ["object"], 0.5, [0]):
            with contextlib.suppress(ValueError, TypeError, LookupError):
                assert value_of({**fields, name: damaged}, arrays) == expected


@pytest.mark.parametrize(
    ("given", "size"),
    [
        ("1GB", 10**9),
        ("1.5 MiB", 3 * 2**19),
        ("2k", 2000),
        ("1e3", 1000),
        ("7B", 7),
        (5e6, 5 * 10**6),
    ],
)
def test_a_memory_limit_in_words(given, size):
    assert parse_memory_limit(given) == size


@pytest.mark.parametrize("given", ["", "GB", "1 XB", "-1GB", 0, -5, True, np.nan, 10**400, [1]])
def test_what_is_no_memory_limit(given):
    with pytest.raises(ValueError, match="memory_limit"):
        parse_memory_limit(given)


def spilling(folder):
    return accumulated(
        BINARY, batches_of(*scored_rows("smooth")), memory_limit="100kB", spill_dir=folder
    )


def test_spill_files_are_private_and_go_with_their_accumulator(tmp_path):
    accumulator = spilling(tmp_path)
    accumulator.result()
    (status,) = open_files_in(tmp_path)
    assert WINDOWS or (stat.S_IMODE(status.st_mode), status.st_nlink) == (0o600, 0)
    accumulator.close()
    assert not open_files_in(tmp_path)
    spilling(tmp_path)
    gc.collect()
    assert not open_files_in(tmp_path)


FORK_AND_FAIL = """
import os, sys, warnings, numpy as np, metricore as mc
warnings.simplefilter("ignore", DeprecationWarning)
rows = np.arange(50_000)
accumulator = mc.Accumulator(["auc"], memory_limit="10kB", spill_dir=sys.argv[1])
accumulator.update(rows >= 25_000, rows)
if os.fork() == 0:
    accumulator.update(rows < 25_000, rows)
    print(*accumulator.result().values(), flush=True)
    accumulator.close()
    sys.exit()
os.wait()
print(*accumulator.result().values(), len(os.listdir(sys.argv[1])))
raise RuntimeError
"""


@needs_fork
def test_a_forked_child_has_its_own_files_and_an_error_leaves_none(tmp_path):
    command = [sys.executable, "-c", FORK_AND_FAIL, tmp_path]
    run = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert (run.stdout.split(), run.returncode) == (["0.5", "1.0", "0"], 1)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("writes_left", range(4))
def test_a_full_disk_leaves_the_state_as_it_was(monkeypatch, tmp_path, writes_left):
    accumulator, write, left = spilling(tmp_path), system.write_at, iter(range(writes_left))
    before, files = accumulator.result(), [s.st_ino for s in open_files_in(tmp_path)]
    more = *scored_rows("smooth", seed=1), some_weights(60_000)

    def until_full(*arguments):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(system, "write_at", until_full)
        for step in (lambda: accumulator.update(*more), accumulator.result):
            with pytest.raises(OSError, match="another spill_dir") as raised:
                step()
            assert raised.value.errno == errno.ENOSPC
    assert [s.st_ino for s in open_files_in(tmp_path)] == files
    assert accumulator.result() == before


def test_a_thousand_states_share_one_limit_and_one_file(tmp_path):
    y, score = scored_rows("smooth", 300)
    with Spill("400kB", tmp_path) as spill:
        sets = [states_of(["auc"], [(y, score)], spill=spill) for _ in range(1000)]
        assert sum(own.states[0].buffer.held_bytes for own in sets) <= 200_000
        assert len(open_files_in(tmp_path)) == 1
        assert {values_of(own)[0] for own in sets} == {mc.roc_auc_score(y, score)}


@pytest.mark.parametrize("pattern", ["smooth", "one tie"])
def test_arrays_stay_within_the_limit(pattern, tmp_path):
    y, score = scored_rows(pattern, 20_000)
    accumulated(["auc"], batches_of(*scored_rows(pattern)), memory_limit=1).result()  # Imports.
    tracemalloc.start()
    try:
        accumulator = accumulated(["auc"], [(y, score)] * 200, memory_limit="4MB")
        assert [*accumulator.result().values()] == [mc.roc_auc_score(y, score)]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 5e6
