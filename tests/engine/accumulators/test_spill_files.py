"""Spilled rows and unfinished files go with their process, and few files are open."""

import os
import signal
import tempfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import metricore as mc
from processes import KILL, WINDOWS, on_linux, open_files_in, output_of

KILLED_AFTER = """
import os
from metricore._core import system
os.chdir(os.environ["TMPDIR"])
rows = np.arange(50_000)
def kill_after(module, name):
    call, number = getattr(module, name), int(os.environ["SIGNAL"])
    setattr(module, name, lambda *given: (call(*given), os.kill(os.getpid(), number)))
"""

WORK = {
    "update": """
        kill_after(system, "write_at")
        mc.Accumulator("roc_auc", memory_limit=1000).update(rows % 2, rows)""",
    "evaluate": """
        kill_after(system, "write_at")
        mc.evaluate("rows.parquet", "auc", y_true="y", y_pred="p", memory_limit="100kB")""",
    "monitor": """
        kill_after(system, "write_at")
        roles = {"by": "m", "y_true": "y", "y_pred": "p"}
        mc.monitor("rows.parquet", {"p": rows}, **roles, memory_limit="100kB")""",
    "save": """
        kill_after(os, "fsync")
        mc.Accumulator("mae").save("old.json")""",
    "command": """
        kill_after(os, "fsync")
        from metricore._cli import main
        main("evaluate rows.parquet --y-true y --y-pred p -o old.json".split())""",
}


def write_rows(path, **changed):
    rows = np.arange(50_000)
    columns = {"y": rows % 2, "p": rows / 50_000, "m": rows % 3} | changed
    pq.write_table(pa.table(columns), path, row_group_size=5000)


@pytest.mark.parametrize(
    ("work", "number"),
    [
        ("update", signal.SIGTERM),
        *((name, KILL) for name in ("update", "evaluate", "monitor")),
        *(pytest.param(name, KILL, marks=on_linux) for name in ("save", "command")),
    ],
)
def test_a_killed_process_leaves_no_file(work, number, tmp_path):
    write_rows(tmp_path / "rows.parquet")
    (tmp_path / "old.json").write_text("old")
    status = number if WINDOWS else -number
    output_of(KILLED_AFTER, WORK[work], status=status, TMPDIR=str(tmp_path), SIGNAL=f"{number:d}")
    assert sorted(os.listdir(tmp_path)) == ["old.json", "rows.parquet"]
    assert (tmp_path / "old.json").read_text() == "old"


def test_an_error_that_is_kept_holds_no_disk_space(tmp_path, monkeypatch):
    write_rows(path := tmp_path / "rows.parquet", p=np.append(np.arange(49_999), np.inf))
    (folder := tmp_path / "spill").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    with pytest.raises(ValueError, match="infinite") as kept:
        mc.evaluate(path, "auc", y_true="y", y_pred="p", memory_limit="100kB")
    assert (open_files_in(folder), kept.type) == ([], mc.InputError)


def test_merging_many_spilled_accumulators_keeps_few_files_open(tmp_path):
    rng = np.random.default_rng(0)
    p, weights, users = *rng.random((2, 100, 40)), rng.integers(20, size=(100, 40))
    y, settings = rng.random(p.shape) < p, {"memory_limit": 64, "spill_dir": tmp_path}
    metrics = ["roc_auc", "group_auc"]
    whole = mc.Accumulator(metrics, **settings)
    for batch in zip(y, p, weights, users, strict=True):
        with mc.Accumulator(metrics, **settings) as shard:
            shard.update(*batch)
            whole.merge(shard)
    assert len(open_files_in(tmp_path)) <= 33
    y, p, weights, users = map(np.ravel, (y, p, weights, users))
    assert whole.result() == {
        "roc_auc": pytest.approx(mc.roc_auc_score(y, p, sample_weight=weights)),
        "group_auc": pytest.approx(mc.group_auc_score(y, p, group=users, sample_weight=weights)),
    }
    whole.close()
    assert open_files_in(tmp_path) == []


def test_results_between_batches_leave_one_file_open(tmp_path):
    """One group is too large for a pile, so each result deals it again."""
    rows = np.arange(30_000)
    with mc.Accumulator("group_auc", memory_limit="1MB", spill_dir=tmp_path) as accumulator:
        for _ in range(3):
            accumulator.update(rows % 2, rows, group=np.where(rows < 20_000, 0, rows // 4))
            accumulator.result()
            assert len(open_files_in(tmp_path)) == 1
