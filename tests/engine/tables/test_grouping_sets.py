"""`cube` and `rollup`, ``min_rows``, missing slices, and ids of several columns."""

import json
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics as sk

import metricore as mc
from metricore._cli import main

ROLES = {"y_true": "y", "y_pred": "p"}


def visits(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "y": rng.integers(0, 2, rows),
            "p": rng.random(rows),
            "q": rng.random(rows),
            "country": rng.choice(["de", "fr", "us"], rows, p=[0.1, 0.3, 0.6]),
            "device": rng.integers(0, 2, rows),
            "user": rng.integers(0, 30, rows),
        }
    )


def in_memory(frame, *metrics, call=mc.evaluate, **arguments):
    return call(frame, *metrics, **arguments)


def streamed(frame, *metrics, call=mc.evaluate, **arguments):
    pieces = (frame[start : start + 70] for start in range(0, len(frame), 70))
    return call(pieces, *metrics, **arguments, memory_limit=100)


each_route = pytest.mark.parametrize("route", [in_memory, streamed])


@each_route
@pytest.mark.parametrize(
    ("by", "sets"),
    [
        (mc.cube, [[], ["country"], ["device"], ["country", "device"]]),
        (mc.rollup, [[], ["country"], ["country", "device"]]),
    ],
)
def test_each_grouping_set_has_the_slices_of_a_group_by(route, by, sets):
    frame, expected = visits(), []
    for names in sets:
        for key, rows in frame.groupby(names) if names else [((), frame)]:
            cells = dict.fromkeys(["country", "device"]) | dict(zip(names, key, strict=True))
            value = pytest.approx(sk.roc_auc_score(rows["y"], rows["p"]), rel=1e-12)
            cells |= {"sliced_by": ", ".join(names), "model": "p", "metric": "auc"}
            expected.append(cells | {"value": value, "rows": len(rows)})
    table = route(frame, "auc", **ROLES, by=by("country", "device"))
    assert table.to_dicts() == expected
    assert table.columns == [*expected[0]]


@each_route
def test_a_cube_compares_models_and_ranks_groups_as_separate_calls_do(route):
    frame, arguments = visits(), {"y_true": "y", "y_pred": ["p", "q"], "group": "user"}
    table = route(frame, ["auc", "mrr"], call=mc.compare, **arguments, by=mc.cube("device"))
    apart = [mc.compare(frame, ["auc", "mrr"], **arguments, by=by) for by in (None, "device")]
    for name in ("difference", "low", "p_value"):
        np.testing.assert_allclose(table[name], np.concatenate([t[name] for t in apart]), rtol=1e-9)


@each_route
def test_notes_name_a_slice_of_a_cube_by_the_columns_that_apply(route):
    frame = visits().assign(y=lambda rows: rows["y"] * (rows["country"] != "fr"))
    (note,) = route(frame, "auc", **ROLES, by=mc.cube("country", "device")).notes
    assert note.startswith("auc is undefined (nan) in 3 of 12 slices. At country='fr': ")


@pytest.mark.parametrize("columns", [(), ("a", "a"), (["a", "b"],), tuple("abcdefghijk")])
def test_bad_columns_of_a_cube_are_refused(columns):
    with pytest.raises(ValueError, match="1 to 10 different column names"):
        mc.cube(*columns)


def test_a_column_must_not_be_named_as_the_one_that_a_cube_adds():
    with pytest.raises(ValueError, match="by has 'sliced_by', which is a column of the result"):
        mc.evaluate(visits().assign(sliced_by=1), "auc", **ROLES, by=mc.rollup("sliced_by"))


@each_route
@pytest.mark.parametrize("confidence", [None, 0.9])
@pytest.mark.parametrize("by", [["user", "device"], mc.cube("user", "device")])
def test_min_rows_leaves_out_small_slices_and_their_notes(route, by, confidence):
    frame, arguments = visits(), {**ROLES, "by": by, "confidence": confidence}
    frame.loc[frame.groupby(["user", "device"])["y"].transform("size") < 7, "y"] = 0
    whole, table = (route(frame, "auc", **arguments, min_rows=least) for least in (None, 13))
    is_kept = whole["rows"] >= 13
    assert [*map(repr, table.to_dicts())] == [*map(repr, np.array(whole.to_dicts())[is_kept])]
    assert table.notes[0].startswith(f"min_rows left out {sum(~is_kept)} of {len(whole)} slices")
    assert ["undefined" in "".join(own.notes) for own in (whole, table)] == [True, False]


@each_route
@pytest.mark.parametrize("by", [None, "country"])
@pytest.mark.parametrize("call", [mc.evaluate, mc.compare])
def test_min_rows_may_leave_no_slice(route, by, call):
    table = route(visits(), "auc", call=call, y_true="y", y_pred=["p", "q"], by=by, min_rows=601)
    assert len(table) == 0
    assert table.notes[0].endswith("They have fewer than 601 rows each, and 600 rows in all.")


@each_route
def test_bad_input_is_an_error_in_a_slice_that_is_left_out(route):
    frame = visits().assign(id=np.arange(600) // 550 * np.arange(600))
    frame.loc[590, "p"] = np.nan
    with pytest.raises(mc.InputError, match="at row 590"):
        route(frame, "auc", **ROLES, by="id", min_rows=2)


def test_a_function_of_the_users_never_gets_a_slice_that_is_left_out():
    sizes = []
    counted = mc.metric(lambda y, p: sizes.append(len(y)) or 0.0, name="n", higher_is_better=True)
    table = mc.evaluate(visits(), counted, **ROLES, by="country", min_rows=100)
    assert sorted(sizes) == sorted(table["rows"])


@each_route
@pytest.mark.parametrize(
    "values", [["b", "a"], [7, 5], [0.5, -1.5], [True, False], pd.to_datetime(["2026", "2025"])]
)
@pytest.mark.parametrize("container", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_missing_keep_makes_the_nulls_a_slice_of_their_own_after_the_others(
    route, container, values
):
    frame = visits()
    codes = np.where(np.arange(600) < 150, -1, frame["device"])  # The first batches have no other.
    frame["key"] = pd.Series(values).convert_dtypes().array.take(codes, allow_fill=True)
    table = route(container(frame), "auc", **ROLES, by="key", missing="keep")
    assert [row["key"] for row in table.to_dicts()] == [values[1], values[0], None]
    expected = [sk.roc_auc_score(*frame[codes == code][["y", "p"]].T.values) for code in (1, 0, -1)]
    np.testing.assert_allclose(table["value"], expected, rtol=1e-12)


@each_route
def test_sliced_by_tells_a_missing_value_from_a_sum_over_the_column(route):
    frame = visits().replace({"country": {"de": None}})
    rows = route(frame, "auc", **ROLES, by=mc.cube("country"), missing="keep").to_dicts()
    without = [(row["sliced_by"], row["rows"]) for row in rows if row["country"] is None]
    assert without == [("", 600), ("country", frame["country"].isna().sum())]


def test_only_a_by_column_may_keep_missing_values():
    frame = visits().replace({"country": {"de": None}})
    with pytest.raises(mc.InputError, match='missing="keep" they are a slice'):
        mc.evaluate(frame, "auc", **ROLES, by="country")
    with pytest.raises(mc.InputError, match=r"'country' has \d+ missing"):
        mc.evaluate(frame, "mrr", **ROLES, group="country", missing="keep")


@each_route
@pytest.mark.parametrize("role", ["group", "cluster"])
def test_several_columns_are_one_id(route, role):
    frame = visits().assign(twin=lambda rows: rows["user"][::-1].to_numpy() % 3)
    names = ["country", "user", "twin"]
    frame["id"] = frame.groupby(names).ngroup()
    metrics = ["group_auc", "ndcg@3"] if role == "group" else ["auc", "brier"]
    found = route(frame, metrics, **ROLES, **{role: names}, confidence=0.9)
    expected = mc.evaluate(frame, metrics, **ROLES, **{role: "id"}, confidence=0.9)
    for name in ("value", "low", "high"):
        np.testing.assert_allclose(found[name], expected[name], rtol=1e-9)


@each_route
def test_ids_of_several_columns_are_not_mixed_up(route):
    pairs = [(1, 2), (2, 1), ("1", "12"), ("11", "2")]
    for first, second in (pairs[:2], pairs[2:]):
        frame = pd.DataFrame([first, second], columns=["a", "b"]).assign(y=[1, 0], p=[0.1, 0.9])
        assert route(frame, "hit_rate@1", **ROLES, group=["a", "b"])["value"][0] > 0


@pytest.mark.parametrize("flag", ["cube", "rollup"])
def test_the_command_takes_all_of_it(flag, tmp_path, capsys):
    frame = visits().replace({"country": {"de": None}})
    frame.to_parquet(path := tmp_path / "visits.parquet")
    words = f"--y-true y --y-pred p q -m mrr --by country device --{flag} --min-rows 40"
    words += " --missing keep --group user device --cluster user device --format json"
    assert main(["compare", str(path), *words.split()]) == 0
    arguments = {"y_true": "y", "y_pred": ["p", "q"], "by": getattr(mc, flag)("country", "device")}
    ids = dict.fromkeys(["group", "cluster"], ("user", "device"))
    expected = mc.compare(frame, "mrr", **arguments, **ids, min_rows=40, missing="keep")
    assert json.loads(capsys.readouterr().out)["rows"] == json.loads(expected.to_json())["rows"]


@pytest.mark.parametrize(
    ("words", "error"),
    [
        ("--cube", "--cube needs the columns"),
        ("--by device --cube --rollup", "only one of"),
        ("--by device --min-rows 999 --fail-if auc<0.1", "cannot be checked"),
    ],
)
def test_the_command_refuses_what_it_cannot_do(words, error, tmp_path, capsys):
    visits().to_parquet(path := tmp_path / "visits.parquet")
    assert main(["evaluate", str(path), *f"--y-true y --y-pred p -m auc {words}".split()]) == 2
    assert error in capsys.readouterr().err


@pytest.mark.parametrize("call", [mc.evaluate, mc.compare])
def test_a_page_tells_a_missing_value_from_a_sum_and_counts_each_row_once(call):
    frame, by = visits().replace({"country": {"de": None}}), mc.cube("country", "device")
    page = call(frame, "auc", y_true="y", y_pred=["p", "q"], by=by, missing="keep").to_html()
    assert re.search(r"\(missing\)</td>\s*<td[^>]*>\(all\)", page)
    assert "in 12 slices by country and device" + (", on 600 rows" * (call is mc.evaluate)) in page


def test_integer_slices_beside_a_null_keep_every_digit_in_pandas():
    frame = visits().assign(device=lambda rows: rows["device"] + 2**60)
    found = mc.evaluate(frame, "auc", **ROLES, by=mc.cube("device")).to_pandas()["device"]
    assert found.tolist() == [pd.NA, 2**60, 2**60 + 1]


def test_a_cube_within_a_list_is_refused():
    with pytest.raises(ValueError, match="a cube or a rollup alone"):
        mc.evaluate(visits(), "auc", **ROLES, by=["user", mc.cube("device")])
