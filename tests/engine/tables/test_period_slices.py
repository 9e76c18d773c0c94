"""``period`` in evaluate and compare."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import metricore as mc

RNG = np.random.default_rng(0)
BORDERS = np.array(["1970-01-01", "2021-01-01", "2025-04-01"], "M8[s]")
TIMES = pd.Series(RNG.choice(BORDERS, 200) + RNG.integers(-86_400, 86_400, 200).astype("m8[s]"))
FRAME = pd.DataFrame(
    {
        "t": TIMES.dt.tz_localize("UTC").dt.tz_convert("America/New_York"),
        "code": RNG.choice([20250101, 20250102], 200),
        "site": RNG.choice(["app", "web"], 200),
        "y": RNG.random(200),
        "p": 0.0,
    }
)
LOCAL = FRAME["t"].dt.tz_localize(None)
NAMES = {
    "day": LOCAL.dt.strftime("%Y-%m-%d"),
    "week": LOCAL.dt.strftime("%G-W%V"),
    "month": LOCAL.dt.strftime("%Y-%m"),
    "quarter": LOCAL.dt.to_period("Q").dt.strftime("%Y-Q%q"),
}


def written(frame, path):
    frame.to_csv(path / "rows.csv", index=False)
    return path / "rows.csv"


SOURCES = {
    "pandas": lambda frame, _: frame,
    "polars": lambda frame, _: pl.from_pandas(frame),
    "Arrow": lambda frame, _: pa.Table.from_pandas(frame),
    "text": lambda frame, _: frame.assign(t=frame["t"].map(pd.Timestamp.isoformat)),
    "categories": lambda frame, _: (
        frame.assign(t=LOCAL)[start : start + 50].astype({"t": "category"})
        for start in range(0, 200, 50)
    ),
    "CSV": written,
}


def mae(data, **arguments):
    return mc.evaluate(data, "mae", y_true="y", y_pred="p", **arguments)


def assert_means_by(table, frame, by):
    expected = frame.groupby(by, dropna=False)["y"].mean().reset_index()
    for name in by:
        assert table[name].tolist() == [None if pd.isna(own) else own for own in expected[name]]
    assert table["value"] == pytest.approx(expected["y"].to_numpy())


@pytest.mark.parametrize("by", [["t"], ["site", "t", "code"]], ids=str)
@pytest.mark.parametrize("source", SOURCES)
def test_only_the_dates_are_cut_and_in_their_own_time_zone(source, by, tmp_path):
    for period, names in NAMES.items():
        table = mae(SOURCES[source](FRAME, tmp_path), by=by, period=period)
        assert_means_by(table, FRAME.assign(t=names), by)


@pytest.mark.parametrize("source", ["pandas", "CSV"])
def test_a_dict_names_the_columns_and_takes_days_that_are_numbers(source, tmp_path):
    period = {"t": "week", "code": "quarter"}
    table = mae(SOURCES[source](FRAME, tmp_path), by=["code", "t"], period=period)
    assert_means_by(table, FRAME.assign(t=NAMES["week"], code="2025-Q1"), ["code", "t"])


def test_files_of_several_time_zones_keep_their_own(tmp_path):
    FRAME.to_parquet(tmp_path / "a.parquet")
    FRAME.assign(t=LOCAL.dt.tz_localize("Asia/Tokyo")).to_parquet(tmp_path / "b.parquet")
    table = mae(tmp_path, by=["site", "t"], period="day")
    assert_means_by(table, FRAME.assign(t=NAMES["day"]), ["site", "t"])


def test_a_cube_is_cut_too_but_a_cluster_of_the_same_column_is_not():
    frame = FRAME.assign(t=NAMES["day"], day=NAMES["day"], q=FRAME["y"] ** 2)
    arguments = {"y_true": "y", "y_pred": ["p", "q"], "by": mc.cube("site", "t")}
    found = mc.compare(frame, "mae", **arguments, period="quarter", cluster="t")
    expected = mc.compare(frame.assign(t=NAMES["quarter"]), "mae", **arguments, cluster="day")
    assert found.to_csv() == expected.to_csv()


def test_missing_dates_follow_the_rule_for_any_slice():
    is_known, by = FRAME.index >= 60, ["site", "t"]
    frame, cut = (FRAME.assign(t=own.where(is_known)) for own in (FRAME["t"], NAMES["month"]))
    with pytest.raises(ValueError, match=r"60 missing .* row 0.*they are a slice"):
        mae(frame, by=by, period="month")
    assert_means_by(mae(frame, by=by, period="month", missing="drop"), cut[60:], by)
    batches = [frame[:50].assign(t=None), frame[50:]]
    assert_means_by(mae(iter(batches), by=by, period="month", missing="keep"), cut, by)


@pytest.mark.parametrize(
    ("by", "period", "message"),
    [
        (None, "month", "needs a column of dates"),
        ("t", "decade", "one of 'day', 'week', 'month', 'quarter'"),
        ("t", {"site": "day"}, "names 'site', which is not in by"),
        ("site", "day", "'site' has '...', which is not a date, at row 0"),
        (["site", "code"], "day", r"none of \['site', 'code'\] has dates"),
        (["site", "some"], "day", "'some' has 'soon', which is not a date, at row 199"),
    ],
)
def test_what_is_refused(by, period, message):
    with pytest.raises(ValueError, match=message):
        mae(FRAME.assign(some=[*NAMES["day"][1:], "soon"]), by=by, period=period)
