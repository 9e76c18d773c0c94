"""Local times where Arrow has no database of zones, as on Windows."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from metricore._sources.arrow_types import local_times


@pytest.fixture(autouse=True)
def _no_database(monkeypatch):
    def fail(column):
        raise pa.ArrowInvalid("Cannot locate timezone")

    monkeypatch.setattr(pc, "local_timestamp", fail)


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
@pytest.mark.parametrize("zone", ["UTC", "+05:45", "America/New_York", "Australia/Lord_Howe"])
def test_they_are_those_of_pandas(zone, unit):
    changes = pd.to_datetime(["2025-03-09 07:00", "2025-04-05 15:00", "1969-10-26 06:00"], utc=True)
    near = [change + pd.Timedelta(step, unit) for change in changes for step in (-1, 0, 1)]
    anywhere = np.random.default_rng(0).integers(-(10**9), 2 * 10**9, 500)
    times = pd.DatetimeIndex([None, *near, *pd.to_datetime(anywhere, unit="s", utc=True)])
    times = times.as_unit(unit).tz_convert(zone)
    column, expected = pa.array(times), pa.array(times.tz_localize(None))
    assert local_times(column) == expected
    assert local_times(pa.chunked_array([column[:4], column[4:]])).combine_chunks() == expected


def test_an_unknown_zone_gives_arrows_error():
    with pytest.raises(pa.ArrowInvalid, match="Cannot locate"):
        local_times(pa.array([0], pa.timestamp("s", "Mars/Olympus")))
