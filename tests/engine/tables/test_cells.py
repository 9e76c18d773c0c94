"""A table gives the same result from memory, Parquet, Arrow and CSV."""

import contextlib
import datetime as dt
import decimal
import subprocess
import sys
import uuid
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics as peer
from table_cases import (
    arrow_file,
    assert_everywhere,
    assert_refused_everywhere,
    csv,
    evaluate,
    in_scratch_folder,
    parquet,
    routes,
    rows_of,
    value,
)

import metricore as mc
from metricore._core.table import as_plain

pytestmark = in_scratch_folder

D = decimal.Decimal
TIMES = pd.to_datetime(["1999-12-31 23:30", "2025-01-31 23:30", "2025-07-01 00:00"])
WORDS, LEVELS = ["Köln", "New York", "東京"], ["low", "medium", "high"]
IDS = [uuid.UUID(int=number << 100) for number in (1, 2, 3)]

# Three values of each type, in their order.
ARROW = {
    **{str(t): pa.array([1, 2, 100], t) for t in (pa.int8(), pa.uint16(), pa.int64(), pa.uint64())},
    "huge integers": pa.array([2**60, 2**60 + 1, 2**63 - 1]),
    "whole floats": pa.array([1, 2, 10], pa.float32()),
    "half floats": pa.array(np.array([1, 2, 10], "f2")),
    **{str(t): pa.array(WORDS, t) for t in (pa.string(), pa.large_string(), pa.string_view())},
    "dictionary": pa.array(WORDS).dictionary_encode(),
    "dictionary of numbers": pa.array([1, 2, 3]).dictionary_encode(),
    "dates": pa.array(TIMES.date),
    "long dates": pa.array(TIMES.date, pa.date64()),
    **{f"times in {unit}": pa.array(TIMES, pa.timestamp(unit)) for unit in ("s", "us", "ns")},
    "zoned times": pa.array(TIMES.tz_localize("Europe/Berlin")),
    "whole decimals": pa.array([D(1), D(2), D(30)], pa.decimal128(5, 0)),
    "long decimals": pa.array([D(2**60 + n) for n in range(3)], pa.decimal128(38, 10)),
    "JSON": pa.array(["[1]", "[2]", "[3]"], pa.json_()),
    "UUID": pa.array([each.bytes for each in IDS], pa.uuid()),
    "opaque": pa.array([1, 2, 3], pa.opaque(pa.int64(), "code", "vendor")),
    "periods": pa.array(pd.period_range("2024-12", periods=3, freq="M").array),
    "intervals": pa.array(pd.interval_range(0, 3).array),
}
ONLY_KEYS = {
    "floats": pa.array([-0.5, 1e-05, 0.1 + 0.2]),
    "decimals": pa.array([D("0.1"), D("2.5"), D("10.3")], pa.decimal128(5, 1)),
    "bool8": pa.array([0, 1, 1], pa.bool8()),
    "ordered": pa.array(pd.Categorical(LEVELS, LEVELS, ordered=True)),
}


def files_of(table):
    """Those formats that can hold it. CSV has the text of each value."""
    yield arrow_file("t.arrow", table)
    yield parquet("t.parquet", table, row_group_size=11)
    is_of_pandas = "pandas." in str(table.schema)
    cells = table.to_pandas().to_dict("records") if is_of_pandas else table.to_pylist()
    rows = (",".join(f'"{cell}"' for cell in row.values()) for row in cells)
    yield csv("\n".join([",".join(table.column_names), *rows]))


def spelled(key):
    if isinstance(key, dt.datetime) and key.tzinfo is None and key.time() == dt.time():
        return str(key.date())
    return float(key) if isinstance(key, D | float) and key != int(key) else str(key)


def take(values, rows):
    return pa.concat_arrays([values.slice(row, 1) for row in rows])


@pytest.mark.parametrize("name", ARROW | ONLY_KEYS)
def test_keys_of_any_type(name):
    rng, values = np.random.default_rng(len(name)), (ARROW | ONLY_KEYS)[name]
    codes = rng.permutation(np.arange(60) % len(set(map(str, values.to_pylist()))))
    y, p = rng.integers(0, 2, 60), rng.random(60).round(3)
    table = pa.table({"k": take(values, codes), "y": y, "p": p})
    areas = [peer.roc_auc_score(y[codes == code], p[codes == code]) for code in np.unique(codes)]
    keys = [*map(spelled, evaluate(table, "auc", by="k")["k"].tolist())]
    assert len(set(keys)) == len(areas)
    for data in (table, table.to_pandas(types_mapper=pd.ArrowDtype), *files_of(table)):
        for limit in (None, 100):
            found = evaluate(data, "auc", by="k", memory_limit=limit)
            found = [(spelled(row["k"]), row["value"]) for row in found.to_dicts()]
            expected = [*zip(keys, map(pytest.approx, areas), strict=True)]
            if name == "ordered" and str(data) == "a.csv":
                expected.sort()
            assert found == expected, data
            grouped = value(data, "group_auc", group="k", memory_limit=limit)
            assert grouped == pytest.approx(np.mean(areas)), data


@pytest.mark.parametrize("name", ARROW)
def test_labels_of_any_type_with_any_metrics(name):
    rng = np.random.default_rng(len(name))
    y, p = rng.integers(0, 3, (2, 60))
    table = pa.table({"y": take(ARROW[name], y), "p": take(ARROW[name], p)})
    expected = {
        "accuracy": peer.accuracy_score(y, p),
        "f1_macro": peer.f1_score(y, p, average="macro"),
        "ari": peer.adjusted_rand_score(y, p),
    }
    for data in (table, *files_of(table)):
        for limit in (None, 100):
            metrics = rng.choice([*expected], rng.integers(1, 4), replace=False).tolist()
            found = evaluate(data, metrics, memory_limit=limit)["value"]
            assert found == pytest.approx([expected[metric] for metric in metrics]), data


@pytest.mark.parametrize(
    "kind",
    [pa.float64(), pa.decimal128(4, 2), pa.decimal128(38, 18), pa.decimal256(50, 30)],
    ids=str,
)
def test_scores_of_any_type_with_any_metrics(kind):
    rng = np.random.default_rng(0)
    y, cents = rng.integers(0, 2, 80), rng.integers(1, 20, 80) * 5
    p, decimals = cents / 100, [D(int(n)) / 100 for n in cents]
    table = pa.table({"y": y, "p": pa.array(p if kind == pa.float64() else decimals, kind)})
    expected = [peer.roc_auc_score(y, p), peer.log_loss(y, p), peer.f1_score(y, p >= 0.1)]
    for data in (table, table.to_pandas(), *files_of(table)):
        for limit in (None, 100):
            found = evaluate(data, ["auc", "log_loss", "f1"], threshold=0.1, memory_limit=limit)
            assert found["value"] == pytest.approx(expected), data


def test_decimal_scores_that_no_float_tells_apart_keep_their_order():
    table = pa.table({"y": [0, 1], "p": [D("0.1"), D("0.1") + D("1e-25")]})
    assert value(table, "auc") == value(parquet("a.parquet", table), "auc") == 1


ODD = {
    "null": pa.nulls(4),
    "lists": pa.array([[1], [2], [1, 2], []]),
    "fixed lists": pa.array([[1, 2]] * 4, pa.list_(pa.int64(), 2)),
    "structs": pa.array([{"a": 1, "b": "x"}] * 4),
    "maps": pa.array([[("a", 1)]] * 4, pa.map_(pa.string(), pa.int64())),
    "tensors": pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((4, 2))),
    "bytes": pa.array([b"a", b"\xff", b"a", None], pa.binary_view()),
    "fixed bytes": pa.array([b"ab"] * 4, pa.binary(2)),
    "clock times": pa.array([1, 2, 1, None], pa.time64("ns")),
    "durations": pa.array([1, 2, 1, None], pa.duration("ns")),
    "far times": pa.array([2**62, 0, 0, 1], pa.timestamp("ms")),
    "far dates": pa.array([2**30, 0, 0, 1], pa.date32()),
    "unknown zone": pa.array([0, 0, 1, 1], pa.timestamp("s", "Mars/Olympus")),
    "month intervals": pa.array([(1, 2, 3)] * 4, pa.month_day_nano_interval()),
    "runs": pa.RunEndEncodedArray.from_arrays([2, 4], ["a", None]),
    "unions": pa.UnionArray.from_sparse(pa.array([0] * 4, pa.int8()), [pa.array([1, 2, 3, 4])]),
    **{
        f"{name} with a null": pa.concat_arrays([v, pa.nulls(1, v.type)])
        for name, v in ARROW.items()
    },
}


def in_frames(table):
    """As far as pandas and polars can hold it."""
    for convert in (pa.Table.to_pandas, pl.from_arrow):
        with (
            contextlib.suppress(Exception, pl.exceptions.PanicException),
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("ignore")
            frame = convert(table)
            repr(frame)
            yield frame


@pytest.mark.parametrize("name", ODD)
def test_no_other_librarys_error_comes_of_a_columns_type(name):
    table = pa.table({"x": ODD[name], "y": [0, 1, 0, 1], "p": [0.1, 0.9, 0.2, 0.8], "k": [1] * 4})
    path, raised = arrow_file("t.arrow", table), []
    calls = [
        lambda data, role=role, more=more: evaluate(
            data, ["auc", "group_auc"], **{"group": "k", role: "x"}, **more
        )
        for role in ("y_true", "y_pred", "sample_weight", "by", "group")
        for more in ({}, {"missing": "drop", "memory_limit": 100})
    ]
    calls += [
        lambda data: evaluate(data, "accuracy", y_true="x", y_pred="x", missing="drop"),
        lambda data: mc.monitor(data, data, by="k", y_pred="p", variables="x"),
        lambda data: mc.monitor(data, {"p": [0.5]}, by="x", y_pred="p"),
        lambda data: mc.monitor(data, {"p": [0.5]}, by="x", y_pred="p", period="month"),
        mc.Baseline.fit,
    ]
    for data in (table, path, *in_frames(table)):
        for call in calls:
            try:
                call(data)
            except (ValueError, TypeError) as error:
                raised.append(error)
    ours = ("x", "y_true", "y_pred", "y_score", "sample_weight", "group", "Every row")
    assert [
        repr(error)
        for error in raised
        if isinstance(error, pa.ArrowException)
        or not any(f"'{word}'" in str(error) or f"{word} " in str(error) for word in ours)
    ] == []


@pytest.mark.parametrize("ordered", [True, False])
def test_categories_keep_their_order_in_every_typed_file(ordered):
    bands = pd.Categorical(["high"] * 8 + ["low"] * 8, LEVELS, ordered=ordered)
    frame = pd.DataFrame({"y": [0, 1] * 8, "p": np.arange(16), "k": bands})
    for data, more in routes(frame):
        if not isinstance(data, pl.DataFrame) and str(data) != "route.csv":
            assert evaluate(data, "auc", by="k", **more)["k"].tolist() == ["low", "high"]


def test_polars_enums_keep_their_order_and_its_categoricals_have_none():
    kinds = {"enum": pl.Enum(["z", "a"]), "free": pl.Categorical}
    keys = {name: pl.Series(list("zzaa"), dtype=kind) for name, kind in kinds.items()}
    frame = pl.DataFrame({"y": [0, 1] * 2, "p": [1, 2, 3, None], **keys})
    frame.write_parquet("a.parquet"), frame.write_ipc("a.arrow")
    for data in (frame, frame.to_arrow(), "a.parquet", "a.arrow"):
        for name, order in (("enum", "za"), ("free", "az")):
            assert "".join(evaluate(data, "auc", by=name, missing="drop")[name]) == order


def test_parts_that_each_know_some_categories_give_one_order():
    for name, levels in (("a", ["low", "high"]), ("b", LEVELS)):
        column = pa.array(pd.Categorical(levels, levels, ordered=True))
        parquet(f"{name}.parquet", {"y": [1] * len(levels), "p": [1] * len(levels), "k": column})
    for limit in (None, 10):
        assert evaluate(".", "mae", by="k", memory_limit=limit)["k"].tolist() == LEVELS


def test_periods_in_a_process_that_has_not_used_pandas():
    parquet("a.parquet", {"y": [0] * 3, "p": [0] * 3, "k": ARROW["periods"]})
    call = "import metricore as mc; print(*mc.evaluate('a.parquet','mae',y_true='y',y_pred='p',by='k')['k'])"  # noqa: E501
    printed = subprocess.check_output([sys.executable, "-c", call], text=True)
    assert printed == "2024-12 2025-01 2025-02\n"


def test_int96_times_beyond_the_range_of_nanoseconds():
    times = [dt.datetime(1500, 1, 1), dt.datetime(2025, 1, 1, 12), dt.datetime(9999, 12, 31)]
    columns = {"y": [0] * 3, "p": [0] * 3, "k": times}
    path = parquet("a.parquet", columns, use_deprecated_int96_timestamps=True, store_schema=False)
    assert evaluate(path, "mae", by="k")["k"].tolist() == times


def test_times_with_zones_are_instants():
    cells = ["2025-01-31T23:30-05:00", "2025-01-31 23:30:00+09:00", "2025-02-01T04:30Z"]
    table = evaluate(csv("k,y,p\n" + "".join(f"{cell},0,0\n" for cell in cells)), "mae", by="k")
    assert [(str(row["k"]), row["rows"]) for row in table.to_dicts()] == [
        ("2025-01-31 23:30:00+09:00", 1),
        ("2025-01-31 23:30:00-05:00", 2),
    ]
    with pytest.raises(ValueError, match=r"Line 5 of a.csv has '2025-01-31 23:30'"):
        evaluate(csv("k,y,p\n" + ",0,0\n".join([*cells, "2025-01-31 23:30", ""])), "mae", by="k")


def test_the_hour_that_comes_twice_is_two_periods():
    hours = pd.date_range("2025-10-26 02:00+02:00", periods=2, freq="h").tz_convert("Europe/Berlin")
    for data, more in routes(pd.DataFrame({"k": hours, "y": 0, "p": 0.5})):
        assert evaluate(data, "mae", by="k", **more)["rows"].tolist() == [1, 1]
        assert [*map(str, mc.monitor(data, {"p": [0.5]}, by="k", y_pred="p").periods)] == [
            "2025-10-26 02:00:00+02:00",
            "2025-10-26 02:00:00+01:00",
        ]


@pytest.mark.parametrize("write", [csv, parquet])
def test_a_hive_value_is_never_missing_among_text(write):
    for key in ("NA", "EU", "None", "null"):
        name = f"t/k={key}/part"
        csv("y,p\n0,1\n", name=f"{name}.csv") if write is csv else parquet(
            name, {"y": [0], "p": [1]}
        )
    for data, keys in (("t", ["EU", "NA", "None", "null"]), ("t/k=NA", ["NA"])):
        assert evaluate(data, "mae", by="k", missing="drop")["k"].tolist() == keys


@pytest.mark.parametrize("limit", [None, 10])
@pytest.mark.parametrize(
    ("rows", "cell", "column"),
    [("EU,a,a\nNA,a,a\n", "NA", "k"), ("EU,1,1\nEU,None,1\n", "None", "y")],
)
def test_a_cell_that_is_missing_by_its_spelling_is_quoted(rows, cell, column, limit):
    path = csv("k,y,p\n" + rows)
    message = f"line 3 .* The cell '{cell}' in the column '{column}' .* set missing_values"
    with pytest.raises(ValueError, match=message):
        evaluate(path, "accuracy", by="k", memory_limit=limit)
    kept = mc.Files(path, missing_values=[""])
    assert evaluate(kept, "accuracy", by="k", memory_limit=limit)["rows"].sum() == 2


@pytest.mark.parametrize("odd", ["New\xa0York", "New York\xa0", " New York", "New\u202fYork\u200b"])
def test_spaces_that_no_reader_sees_make_no_class_or_slice(odd):
    cells = [odd, "New York", "Ko\u0308ln", "Köln"] * 3
    frame = pd.DataFrame({"y": cells, "p": ["New York"] * 2 + ["Köln"] * 2 + cells[4:], "k": cells})
    assert_everywhere(frame, "accuracy", [1, 1], by="k")


def test_classes_are_named_as_the_table_spells_them():
    high, low = " >50K", " <=50K"
    frame = pd.DataFrame({"y": [high, low, high], "p": [high, low, low]})
    own = [mc.metric("f1_macro", labels=[high, low]), mc.metric("f1", pos_label=high)]
    assert_everywhere(frame, own, [2 / 3, 2 / 3])
    assert_everywhere(frame, "recall", [0.5], pos_label=high, labels=[high, low])


def test_labels_keep_outer_spaces_that_are_meant():
    tokens = {"y": [" the", "the"], "p": ["the", "the"]}
    assert value(tokens, "accuracy", labels=[" the", "the"]) == 0.5


@pytest.mark.parametrize("late", ["Cat", "cat.", "\uff43at"])
@pytest.mark.parametrize("column", ["y", "p"])
def test_labels_in_another_case_are_left_to_the_user(column, late):
    frame = pd.DataFrame({"y": ["cat", "dog"] * 9, "p": ["cat", "dog"] * 9})
    frame.loc[16, column] = late
    assert_refused_everywhere(frame, "accuracy", "may be one class or two. Set labels")
    if column == "y":
        assert_refused_everywhere(frame, "ari", "may be one class or two")
    assert_everywhere(frame, "accuracy", [1], labels=["cat", "dog"])
    assert_everywhere(frame, "accuracy", [17 / 18], labels=["cat", "dog", late])


@pytest.mark.parametrize(
    "rows",
    [
        "bad,1\ngood,0\n",
        "bad,1\ngood,1\n",
        "bad,yes\ngood,no\n",
        "bad,0.9\ngood,0.1\n",
        "01,1\n10,10\n",
    ],
)
def test_predictions_that_can_match_no_label_are_refused(rows):
    with pytest.raises(ValueError, match=r"labels|threshold"):
        evaluate(csv("y,p\n" + rows), "accuracy")


def test_a_model_need_not_predict_the_one_class_that_is_text():
    assert value(csv("y,p\nother,1\nother,2\n1,1\n2,2\n"), "accuracy") == 0.5


def test_letters_are_flags_only_in_their_own_pairs():
    assert value(csv("y,p\nN,F\nF,N\nT,T\nY,T\n"), "accuracy") == 0.25
    assert value(csv("y,p\nN,F\nY,T\n"), "f1") == 1


def test_any_kind_of_space_serves_in_dates_and_numbers():
    path = csv("k,y,p\n4\xa0Mar\xa02025,0,10\xa0%\n2025-03-04,1,90\u2009%\n")
    assert rows_of(evaluate(path, "mae", by="k")) == [(dt.date(2025, 3, 4), "p", "mae", 0.1, 2)]


def test_a_metrics_own_positive_class_is_read_as_the_file_is():
    path = csv("y,p\nyes,yes\nno,no\nno,yes\n")
    assert value(path, mc.metric("recall", pos_label="no")) == 0.5


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pa.array([True]), pa.array([1])),
        (pa.array([True]), pa.array([1.0])),
        (pa.array([D("1.5")]), pa.array([1.5])),
        (pa.array([D(7)], pa.decimal128(38, 0)), pa.array([7], pa.uint8())),
        (pa.array([7], pa.uint64()), pa.array([7], pa.int8())),
        (pa.array(["a"], pa.string_view()), pa.array(["a"]).dictionary_encode()),
        (pa.array([b"a"]), pa.array(["a"])),
        (pa.array([dt.date(2025, 1, 1)]), pa.array([dt.datetime(2025, 1, 1)], pa.timestamp("ns"))),
        (pa.array([0], pa.timestamp("s", "UTC")), pa.array([0], pa.timestamp("us", "Asia/Tokyo"))),
        (pa.array([None], pa.float64()), pa.array(["a"])),
        (pa.array([], pa.string()), pa.array([1])),
    ],
    ids=lambda column: str(column.type),
)
@pytest.mark.parametrize("names", ["ab", "ba"])
def test_parts_whose_types_differ_harmlessly_are_one_column(first, second, names):
    for name, column in zip(names, (first, second), strict=True):
        numbers = np.zeros(len(column))
        arrow_file(f"{name}.arrow", pa.table({"k": column, "y": numbers, "p": numbers}))
    rows = len(first) - first.null_count + 1
    assert evaluate(".", "mae", by="k", missing="drop")["rows"].tolist() == [rows]


def test_csv_parts_that_spell_ids_and_flags_differently_are_one_column():
    csv("k,y,p\n7,True,2\n", name="a.csv"), csv("k;y;p\n7.0;0;1\n", name="b.csv")
    assert value(".", "group_auc", group="k") == 1


def test_a_column_may_come_twice_unless_it_differs():
    def forms(second):
        table = pa.table([[0, 1], [1, 2], second], names=["y", "p", "p"])
        text = csv(f"y,p,p\n0,1,{second[0]}\n1,2,{second[1]}\n")
        return table, table.to_pandas(), text, parquet("t", table), arrow_file("u", table)

    assert [value(data, "auc") for data in forms([1, 2])] == [1] * 5
    for data in forms([2, 1]):
        with pytest.raises(ValueError, match=r"columns.*, which differ"):
            evaluate(data, "auc")


@pytest.mark.parametrize(
    ("encoding", "cities"),
    [
        ("cp1252", "Köln Zürich"),
        ("cp1252", "Besançon Genève Nîmes"),
        ("cp1252", "Córdoba León Málaga"),
        ("cp1251", "Казань Москва"),
        ("gbk", "上海 北京 广州"),
        ("big5", "台北 臺中 高雄"),
        ("cp932", "名古屋 大阪 東京"),
        ("cp949", "대구 부산 서울"),
    ],
)
def test_text_of_other_scripts_is_not_garbled(encoding, cities):
    text = "k,y,p\n" + "".join(f"{city},{y},0.{y + 3}\n" for city in cities.split() for y in (0, 1))
    for each in (encoding, "utf-8", "utf-8-sig", "utf-16", "utf-16-be"):
        table = evaluate(csv(text, each), "auc", by="k")
        assert rows_of(table) == [(city, "p", "auc", 1, 2) for city in cities.split()]
        assert len(table.notes) == (each == encoding)


def test_times_that_overflow_microseconds_stay_apart():
    """In microseconds, these two would both wrap around to 1970."""
    times = np.array([0, 2**62, 0, 2**62], "M8[ms]")
    assert len({*map(as_plain, times)}) == 2
    assert as_plain(times[1]) == times[1]
