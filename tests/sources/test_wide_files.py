"""Files whose columns are too many to decode at once."""

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

import metricore as mc
from metricore._engine import memory
from metricore._sources.opening import open_source

WRITERS = {
    "Parquet": lambda table, path, rows: pq.write_table(table, path, row_group_size=rows),
    "Feather": lambda table, path, rows: pyarrow.feather.write_feather(table, path, chunksize=rows),
}
each_writer = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)


def scores(rows, models):
    rng = np.random.default_rng(0)
    return {"y": rng.integers(2, size=rows), **{f"m{at}": rng.random(rows) for at in range(models)}}


@each_writer
@pytest.mark.parametrize("reader_bytes", [1, 100_000])
def test_columns_that_are_read_apart_line_up_again(write, reader_bytes, tmp_path):
    rows = np.arange(3000)
    others = {
        "city": pa.array(rows.astype(str), mask=rows % 7 == 0),
        "grade": pa.array(np.array(["a", "b", "c"])[rows // 1000]).dictionary_encode(),
        "shares": [[row, 0.5] for row in rows.tolist()],
    }
    table = pa.table(scores(3000, 5) | others)
    write(table, tmp_path / "wide", 1400)
    names = table.column_names[::-1]
    batches = open_source(tmp_path / "wide").batches(
        names, batch_bytes=20_000, reader_bytes=reader_bytes
    )
    assert pa.concat_tables(batches).to_pydict() == table.to_pydict()


@each_writer
def test_a_wide_file_takes_a_fraction_of_its_size(write, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_LEAST_DECODER_BYTES", 1 << 20)
    columns = scores(20_000, 100)
    write(table := pa.table(columns), tmp_path / "wide", 20_000)
    y, models, held = columns.pop("y"), list(columns), []
    before, original = pa.total_allocated_bytes(), pa.concat_tables

    def watching(tables):
        held.append(pa.total_allocated_bytes() - before)
        return original(tables)

    monkeypatch.setattr(pa, "concat_tables", watching)
    found = mc.evaluate(tmp_path / "wide", "mae", y_true="y", y_pred=models, memory_limit="20MB")
    np.testing.assert_allclose(found["value"], [np.abs(y - p).mean() for p in columns.values()])
    assert max(held) < table.nbytes / 2


def test_lists_count_with_their_length(tmp_path):
    pq.write_table(pa.table({"shares": [[0.01] * 100] * 500}), tmp_path / "x")
    assert open_source(tmp_path / "x").estimated_bytes(["shares"]) == pytest.approx(4e5, rel=0.05)
