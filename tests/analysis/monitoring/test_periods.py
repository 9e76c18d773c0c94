import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import metricore as mc

BASELINE = mc.Baseline.fit({"score": [0.0, 1.0]})
FORMS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}
CONTAINERS = {
    "pandas": lambda times: times,
    "nanoseconds": lambda times: times.dt.as_unit("ns"),
    "objects": lambda times: times.astype(object),
    "categories": lambda times: times.astype("category"),
    "pandas Arrow": lambda times: pa.array(times).to_pandas(types_mapper=pd.ArrowDtype),
    "Arrow": pa.array,
    "Arrow dictionary": lambda times: pa.array(times).dictionary_encode(),
    "Arrow dates": lambda times: pa.array(times.dt.date, pa.date32(), from_pandas=True),
    "polars": pl.from_pandas,
    "polars dates": lambda times: pl.from_pandas(times).dt.date(),
    "text": lambda times: [None if pd.isna(time) else time.isoformat() for time in times],
    "pandas periods": lambda times: times.dt.tz_localize(None).dt.to_period("D"),
}


def calls(column, **options):
    data = {"t": column, "score": np.zeros(len(column))}
    result = mc.monitor(data, BASELINE, by="t", y_pred="score", **options)
    return list(zip(result.periods, result.series("", "calls"), strict=True)), result


@pytest.mark.parametrize("zone", [None, "America/New_York", "Asia/Kolkata"])
@pytest.mark.parametrize("container", CONTAINERS)
def test_dates_are_cut_in_their_own_time_zone(container, zone):
    rng = np.random.default_rng(0)
    starts = rng.choice(np.array(["1969-12-26", "2020-12-26", "2025-03-05"], "M8[s]"), 300)
    seconds = rng.integers(0, 10 * 86_400, 300).astype("m8[s]")
    times = pd.Series(starts + seconds).mask(np.arange(300) % 50 == 0)
    times = times.dt.tz_localize("UTC").dt.tz_convert(zone)
    for period, form in FORMS.items():
        found, result = calls(CONTAINERS[container](times), period=period)
        assert found == sorted(times.dt.strftime(form).value_counts().items())
        assert "Rows with no 't', left out: 6 of 300." in result.notes


@pytest.mark.parametrize(
    "periods",
    [
        [-1, 2, 10, 2**60],
        [0.5, 2.0],
        [False, True],
        ["2024-12", "2025-01"],
        ["week 9", "week 10"],
        ["January", "February", "December"],
        ["Dec 2024", "Jan 2025", "Feb 2025"],
        ["Dec-24", "Sept-25", "Oct-25"],
        ["Q4 2024", "Q1 2025"],
        ["12-2024", "02-2025", "11-2025"],
        [12.2024, 1.2025, 11.2025],
        ["31/12/2024", "15/01/2025", "01/02/2025"],
        [datetime.date(2024, 12, 31), datetime.date(2025, 1, 1)],
    ],
)
def test_a_columns_values_are_periods_in_their_natural_order(periods):
    rows = [*periods[::-1], None, periods[0]]
    for column in (rows, pa.array(rows), pl.Series(rows)):
        assert calls(column)[0] == [(period, 1 + (period == periods[0])) for period in periods]


def test_quarters_are_cut_from_days_or_months_and_a_gap_is_flagged():
    months = np.array(["2024-12", "2025-01", "2025-03", "2025-10"], "M8[M]")
    for column in (
        months,
        months.astype("M8[D]"),
        months.astype(str),
        pd.PeriodIndex(months, freq="M"),
    ):
        found, result = calls(column, period="quarter")
        assert found == [("2024-Q4", 1), ("2025-Q1", 2), ("2025-Q4", 1)]
        assert any("2025-Q2" in finding.text for finding in result.findings)


def test_text_whose_order_in_time_is_in_doubt_is_refused():
    with pytest.raises(ValueError, match="whether the day or the month comes first"):
        calls(["01/02/2025", "02/01/2025"])


def test_a_day_or_a_month_may_be_a_number():
    assert calls([20250304, 202412], period="month")[0] == [("2024-12", 1), ("2025-03", 1)]
    assert calls([20250304.0, None], period="week")[0] == [("2025-W10", 1)]


def test_ordered_categories_keep_their_order_and_unused_ones_are_no_periods():
    seasons, rows = ["spring", "summer", "autumn"], ["autumn", "spring"]
    for column in (
        pd.Categorical(rows, seasons, ordered=True),
        pl.Series(rows, dtype=pl.Enum(seasons)),
    ):
        assert calls(column)[0] == [("spring", 1), ("autumn", 1)]


def test_there_may_be_five_thousand_periods_and_no_more():
    assert len(calls(np.arange(5000))[0]) == 5000
    for rows in (5001, 2_000_000):
        with pytest.raises(ValueError, match="'t' gives more than 5,000 periods"):
            calls(np.arange(rows).astype("M8[s]"))


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["2025-01-01", "03/04/2025"], "'03/04/2025', which is not a date, at row 1"),
        ([202501], "202501, which is not a date, at row 0"),
        (["2025-01"], "not a date"),
        (np.array(["2025-01"], "M8[M]"), "coarser than a week"),
        (pd.period_range("2025-01", periods=2, freq="M"), "not a date"),
        ([None], "no row with a value of 't'"),
        ([], "no row with a value of 't'"),
    ],
)
def test_what_gives_no_week_is_refused(column, message):
    with pytest.raises(ValueError, match=message):
        calls(column, period="week")
