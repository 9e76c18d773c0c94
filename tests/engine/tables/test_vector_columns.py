"""A list in each row of one column gives the result of the same numbers as a matrix."""

import sys
from decimal import Decimal
from types import SimpleNamespace

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics as sk
from table_cases import evaluate, in_scratch_folder, parquet, value

import metricore as mc
from metricore._core.inputs import as_numbers

pytestmark = in_scratch_folder

ROWS, METRICS = 60, ["log_loss", "accuracy"]
FLOATS = pa.list_(pa.float64())
SPARK_VECTOR = pa.struct(
    [
        pa.field("type", pa.int8(), nullable=False),
        ("size", pa.int32()),
        ("indices", pa.list_(pa.field("element", pa.int32(), nullable=False))),
        ("values", pa.list_(pa.field("element", pa.float64(), nullable=False))),
    ]
)


class DenseVector:
    def __init__(self, values):
        self.toArray = lambda: np.array(values, float)


class SparseVector:
    def __init__(self, size, indices, values):
        self.size, self.indices, self.values = size, np.array(indices), np.array(values, float)


@pytest.fixture(autouse=True)
def _stand_in_for_pyspark(monkeypatch):
    classes = SimpleNamespace(DenseVector=DenseVector, SparseVector=SparseVector)
    monkeypatch.setitem(sys.modules, "pyspark.ml.linalg", classes)


def sparse(size, indices, values):
    return {"type": 0, "size": size, "indices": indices, "values": values}


def as_spark_stores(rows):
    """Every other row is sparse."""

    def stored(number, row):
        if number % 2:
            return {"type": 1, "size": None, "indices": None, "values": row}
        indices = [place for place, entry in enumerate(row) if entry != 0]
        return sparse(len(row), indices, [row[place] for place in indices])

    return [None if row is None else stored(number, row) for number, row in enumerate(rows)]


def spark(rows):
    return pa.array(as_spark_stores(rows), SPARK_VECTOR)


def spark_objects(rows):
    def vector(type, size, indices, values):
        return DenseVector(values) if type else SparseVector(size, indices, values)

    return pd.Series([fields and vector(**fields) for fields in as_spark_stores(rows)])


def fixed(rows):
    return pa.array(rows, pa.list_(pa.float64(), len(next(filter(None, rows)))))


def tensor(rows):
    storage = fixed(rows)
    kind = pa.fixed_shape_tensor(pa.float64(), [storage.type.list_size])
    return pa.ExtensionArray.from_storage(kind, storage)


def views_of_reversed_rows(rows):
    return pa.array(rows[::-1], pa.list_view(pa.float64())).take(np.arange(len(rows))[::-1])


def in_sliced_chunks(make):
    def column(rows):
        whole = make([rows[-1], *rows, rows[-1]])
        return pa.chunked_array([whole[1:3], whole[3:3], whole[3:-1]])

    return column


ARROW = {
    "list": lambda rows: pa.array(rows, FLOATS),
    "large list": lambda rows: pa.array(rows, pa.large_list(pa.float64())),
    "list view": views_of_reversed_rows,
    "large list view": lambda rows: pa.array(rows, pa.large_list_view(pa.float64())),
    "fixed": fixed,
    "tensor": tensor,
    "spark": spark,
}
FORMS = {
    **ARROW,
    **{f"chunked {name}": in_sliced_chunks(make) for name, make in ARROW.items()},
    "polars list": lambda rows: pl.Series([[9.0], *rows], dtype=pl.List(pl.Float64))[1:],
    "polars fixed": lambda rows: pl.from_arrow(fixed(rows)),
    "polars tensor": lambda rows: pl.from_arrow(pa.table({"p": tensor(rows)}))["p"],
    "polars spark": lambda rows: pl.from_arrow(spark(rows)),
    "pandas lists": pd.Series,
    "pandas arrays": lambda rows: pa.array(rows, FLOATS).to_pandas(),
    "pandas arrow": lambda rows: pd.Series(rows, dtype=pd.ArrowDtype(FLOATS)),
    "pandas spark dicts": lambda rows: spark(rows).to_pandas(),
    "pandas spark objects": spark_objects,
    "python": list,
}
OF_ANY_LENGTH = [name for name in FORMS if "fixed" not in name and "tensor" not in name]


def case(classes=3):
    """Some probabilities are 0, but never that of the true class."""
    random, y = np.random.default_rng(classes), np.arange(ROWS) % classes
    p = random.random((ROWS, classes)) * (random.random((ROWS, classes)) < 0.7)
    p[np.arange(ROWS), y] += 0.2
    return y, p / p.sum(axis=1, keepdims=True)


def expected(y, p, **options):
    predicted = p.argmax(axis=1)
    return pytest.approx([sk.log_loss(y, p, **options), sk.accuracy_score(y, predicted, **options)])


def lazy_routes(table):
    """The data and the options of each way to `evaluate` that reads batches."""
    path = parquet("route.parquet", table, row_group_size=7)
    for options in ({}, {"memory_limit": 100}):
        yield path, options
        yield table.to_reader(7), options
        yield pl.scan_parquet(path), options
        yield (batch.to_pandas() for batch in table.to_batches(7)), options
    with dask.config.set({"dataframe.convert-string": False}):
        yield dd.from_pandas(table.to_pandas(), chunksize=7), {}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_a_matrix_to_tables_functions_and_accumulators(form, classes):
    y, p = case(classes)
    column = FORMS[form](p.tolist())
    assert list(evaluate({"y": y, "p": column}, METRICS)["value"]) == expected(y, p)
    assert mc.log_loss(y, column) == mc.log_loss(y, p)
    if classes == 2:
        auc = mc.metric("roc_auc")
        assert auc(y, column) == auc.bind(y)(column) == auc(y, p)
    accumulator = mc.Accumulator(["log_loss"])
    for rows in (slice(20), slice(0), slice(20, None)):
        accumulator.update(y[rows], column[rows])
    assert accumulator.result()["log_loss"] == pytest.approx(sk.log_loss(y, p))


@pytest.mark.parametrize("form", FORMS)
def test_null_rows_null_entries_and_nans_are_missing_rows(form):
    y, p = case()
    rows, kept = p.tolist(), np.setdiff1d(np.arange(ROWS), [0, 5, 8, 11])
    rows[0] = rows[11] = None
    rows[5][1], rows[8][2] = np.nan, np.nan if "spark" in form else None
    data = {"y": y, "p": FORMS[form](rows)}
    found = evaluate(data, METRICS, missing="drop")
    assert list(found["value"]) == expected(y[kept], p[kept])
    assert "Dropped 4 of 60 rows for missing values: 4 in 'p'." in found.notes
    with pytest.raises(mc.InputError, match=r"'p' has 2 missing .* at row 0\..*missing=.drop"):
        evaluate(data, METRICS)


@pytest.mark.parametrize("form", ["list", "fixed", "tensor", "spark"])
def test_every_route_gives_the_table_of_a_column_per_class(form):
    y, p = case()
    others = {"y": np.array(["c", "a", "b"])[y], "k": np.arange(ROWS) // 31, "w": p[:, 0] + 1}
    options = {"labels": ["c", "a", "b"], "by": "k", "sample_weight": "w"}
    metrics, wide = (
        [*METRICS, mc.metric("roc_auc", multi_class="ovr")],
        others | dict(zip("qrs", p.T, strict=True)),
    )
    wanted = evaluate(wide, metrics, y_pred=[["q", "r", "s"]], **options)["value"]
    for data, more in lazy_routes(pa.table(others | {"p": FORMS[form](p.tolist())})):
        assert evaluate(data, metrics, **options, **more)["value"] == pytest.approx(wanted), data


@pytest.mark.parametrize("form", ["list", "spark"])
def test_batches_of_only_nulls_and_padding_are_left_out_on_every_route(form):
    y, p = case()
    weights, rows = np.ones(ROWS), [None] * 21 + p[21:].tolist()
    y[50:], weights[50:] = -100, 0
    table = pa.table({"y": y, "p": FORMS[form](rows), "w": weights})
    for data, more in ((table, {}), *lazy_routes(table)):
        found = evaluate(data, METRICS, sample_weight="w", missing="drop", **more)
        assert list(found["value"]) == expected(y[21:50], p[21:50]), data


@pytest.mark.parametrize("container", [list, pd.Series])
def test_a_stream_may_refill_the_matrix_that_its_cells_are_rows_of(container):
    (y, p), reused = case(), np.empty((10, 3))

    def tables():
        for start in range(0, ROWS, 10):
            reused[:] = p[start : start + 10]
            yield {"y": y[start : start + 10], "p": container([*reused])}

    assert list(evaluate(tables(), METRICS)["value"]) == expected(y, p)


def test_models_in_list_columns_are_compared_as_matrices_are():
    y, p = case(2)
    matrices = {"a": p, "b": np.roll(p, 2, axis=0) * 0.9 + 0.05}
    lists = {name: spark(matrix.tolist()) for name, matrix in matrices.items()}
    found, wanted = (
        mc.compare({"y": y, **models}, ["roc_auc", "log_loss"], y_true="y", y_pred=["a", "b"])
        for models in (lists, matrices)
    )
    assert found.to_dicts() == wanted.to_dicts()


def test_the_truth_may_have_several_labels_or_outputs():
    _, p = case()
    flags, outputs = p[::-1] > 0.3, p[::-1]
    for metric, y, peer in (("roc_auc", flags, sk.roc_auc_score), ("r2", outputs, sk.r2_score)):
        table = pa.table({"y": y.tolist(), "p": p.tolist()})
        for data, more in ((table, {}), *lazy_routes(table)):
            assert value(data, metric, **more) == pytest.approx(peer(y, p)), data


@pytest.mark.parametrize("form", FORMS)
def test_a_list_of_one_entry_is_that_entry(form):
    y, p = case(2)
    data = {"y": y, "p": FORMS[form](p[:, 1:].tolist())}
    assert value(data, "roc_auc") == pytest.approx(sk.roc_auc_score(y, p[:, 1]))


def test_entries_in_one_piece_keep_their_type_and_place():
    flat = np.arange(12, dtype=np.float32)
    lists = pa.ListArray.from_arrays(np.arange(0, 13, 3, dtype=np.int32), flat)
    columns = [lists, pa.FixedSizeListArray.from_arrays(flat, 3)]
    for column in (*columns, *map(pl.from_arrow, columns), pa.chunked_array([lists])):
        matrix = as_numbers(column[1:], "p")
        assert matrix.tolist() == flat.reshape(4, 3)[1:].tolist()
        assert matrix.dtype == np.float32
        assert np.shares_memory(matrix, flat)
    assert as_numbers(lists.to_pandas(), "p").dtype == np.float32


def test_a_tensor_has_its_axes_in_the_order_of_its_permutation():
    stored = np.arange(48.0).reshape(2, 2, 3, 4)
    kind = pa.fixed_shape_tensor(pa.float64(), [2, 3, 4], permutation=[2, 0, 1])
    column = pa.ExtensionArray.from_storage(kind, fixed(stored.reshape(2, -1).tolist()))
    assert np.array_equal(as_numbers(column, "p"), np.einsum("nabc->ncab", stored))


def test_decimal_entries_are_rounded_correctly():
    rows = [[Decimal("0.7"), Decimal("0.3")], [Decimal("0.35"), Decimal("0.65")]]
    wanted = mc.log_loss([0, 1], [[0.7, 0.3], [0.35, 0.65]])
    for column in (pa.array(rows), pl.from_arrow(pa.array(rows)), pd.Series(rows)):
        assert value({"y": [0, 1], "p": column}, "log_loss") == wanted


@pytest.mark.parametrize("form", OF_ANY_LENGTH)
@pytest.mark.parametrize(
    ("odd", "message"),
    [
        ([0.5, 0.25, 0.25], "'p' has rows of unequal length, 2 and 3 entries, at rows 0 and 2"),
        ([], "'p' has rows of unequal length, 2 and 0 entries, at rows 0 and 2"),
    ],
)
def test_a_row_of_another_length_is_named(form, odd, message):
    column = FORMS[form]([[0.5, 0.5], [0.1, 0.9], odd, [0.2, 0.8]])
    for missing in ("raise", "drop"):
        with pytest.raises(mc.InputError, match=message):
            evaluate({"y": [0, 1, 0, 1], "p": column}, "log_loss", missing=missing)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (pa.array([["a", "b"]] * 2), "4 text values, the first at row 0, column 0"),
        (pl.Series([["a", "b"]] * 2), "4 text values, the first at row 0, column 0"),
        (pd.Series([[0.5, 0.5], [0.5, "x"]]), "1 non-numeric value, at row 1, column 1"),
        (pa.array([[0.5, 0.5], [None, 1]]), r"1 missing \(null\) value, at row 1, column 0"),
        (pa.array([[], []], FLOATS), "an empty list at row 0"),
        (pd.Series([[0.5, 0.5], 0.5]), "rows of unequal length, 2 and 1 entries, at rows 0 and 1"),
    ],
)
def test_an_entry_that_is_no_number_is_named(column, message):
    with pytest.raises(mc.InputError, match=f"'p' has {message}"):
        evaluate({"y": [0, 1], "p": column}, "log_loss")


@pytest.mark.parametrize("limit", [None, 2000])
def test_a_file_says_where_the_bad_row_is_after_others_were_dropped(limit):
    y, p = case()
    rows = p.tolist()
    rows[3], rows[39], rows[40] = None, None, []
    path = parquet("a.parquet", {"y": y, "p": rows}, row_group_size=7)
    with pytest.raises(mc.InputError, match=r"'p' has .*(empty|0 entries).*row 40 of a\.parquet"):
        evaluate(path, "log_loss", missing="drop", memory_limit=limit)


@pytest.mark.parametrize("widths", [(2, 3), (3, 2), (1, 2)])
def test_a_width_that_changes_between_batches_is_an_error(widths):
    rows = [[1 / width] * width for width in widths for _ in range(21)]
    for data, more in lazy_routes(pa.table({"y": np.arange(42) % 2, "p": rows})):
        with pytest.raises(mc.InputError, match="'p' has rows of unequal length"):
            evaluate(data, "log_loss", **more)


@pytest.mark.parametrize(
    ("vector", "message"),
    [
        (sparse(2, [2], [1]), "indices do not rise within 0 to 1, at row 1"),
        (sparse(2, [-1], [1]), "indices do not rise within 0 to 1, at row 1"),
        (sparse(2, [1, 1], [0.5, 0.5]), "indices do not rise within 0 to 1, at row 1"),
        (sparse(2, [0, 1], [1]), "without an index for each value at row 1"),
        (sparse(None, [0], [1]), "without a valid size at row 1"),
        (sparse(2**31 - 1, [0], [1]), "2 and 2147483647 entries, at rows 0 and 1"),
    ],
)
def test_a_damaged_sparse_vector_is_refused(vector, message):
    column = pa.array([sparse(2, [], []), vector], SPARK_VECTOR)
    for form in (column, pl.from_arrow(column), column.to_pandas()):
        with pytest.raises(mc.InputError, match=f"'p' has .*{message}"):
            evaluate({"y": [0, 1], "p": form}, "log_loss")


def test_huge_sparse_vectors_are_not_filled_in():
    column = pa.array([sparse(2**31 - 1, [0], [1])] * 1000, SPARK_VECTOR)
    with pytest.raises(mc.InputError, match="'p' has vectors of the size 2,147,483,647, too large"):
        evaluate({"y": np.arange(1000) % 2, "p": column}, "log_loss", missing="drop")


@pytest.mark.parametrize("role", ["by", "group", "cluster"])
@pytest.mark.parametrize("form", ["list", "polars fixed", "pandas lists", "spark"])
def test_a_list_is_no_key(form, role):
    y, p = case(2)
    data = {"y": y, "p": p[:, 1], "k": FORMS[form](p.tolist())}
    with pytest.raises(ValueError, match=f"{role} is 'k', which has a list in each row"):
        evaluate(data, "roc_auc", confidence=0.95, **{role: "k"})


def test_a_tuple_is_still_one_key():
    data = pd.DataFrame({"y": [0, 1, 0, 1], "p": [0, 1, 1, 0], "k": [(1, 2)] * 2 + [(1, 3)] * 2})
    assert list(evaluate(data, "accuracy", by="k")["value"]) == [1, 0]


@pytest.mark.parametrize("form", ["list", "polars list", "pandas spark objects", "spark"])
def test_monitor_asks_for_one_entry(form):
    y, p = case(2)
    data = {"k": y, "p": FORMS[form](p.tolist())}
    with pytest.raises(ValueError, match=r"'p' has a list in each row.*the positive class"):
        mc.monitor(data, {"p": p[:, 1]}, by="k", y_pred="p")


def test_a_baseline_of_all_columns_leaves_out_those_of_lists():
    _, p = case(2)
    baseline = mc.Baseline.fit(pa.table({"p": p.tolist(), "score": p[:, 1]}))
    assert baseline.columns == ["score"]
    assert baseline.notes == ["The baseline leaves out 'p', which holds lists."]
