"""The limits of containers and batch jobs, on copies of what Linux shows of them."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import metricore as mc
from metricore._core import cgroups
from processes import on_linux

pytestmark = on_linux

UNLIMITED = "9223372036854771712"
JOB = "slurm/uid_1/job_7"

#: The process's groups; each mount's root, folder, type and options; the files; the limits.
SYSTEMS = {
    "Slurm, version 2": (
        f"0::/{JOB}/step_0",
        [("/", "v2", "cgroup2", "rw,nsdelegate")],
        {
            "v2/slurm/memory.max": "9000000",
            f"v2/{JOB}/memory.max": "4000",
            f"v2/{JOB}/cpu.max": "250000 100000",
            f"v2/{JOB}/step_0/memory.max": "max",
            f"v2/{JOB}/step_0/cpu.max": "max 100000",
            "v2/slurm/uid_2/memory.max": "1",
        },
        (4000, 3),
    ),
    "Slurm, version 1": (
        f"4:memory:/{JOB}/step_0\n3:cpuacct,cpu:/{JOB}\n2:cpuset:/other\n0::/",
        [
            ("/", "memory", "cgroup", "rw,memory"),
            ("/", "cpu,cpuacct", "cgroup", "rw,cpuacct,cpu"),
            ("/", "unified", "cgroup2", "rw"),
        ],
        {
            "memory/memory.limit_in_bytes": UNLIMITED,
            f"memory/{JOB}/memory.limit_in_bytes": "4000",
            f"memory/{JOB}/step_0/memory.limit_in_bytes": UNLIMITED,
            "cpu,cpuacct/cpu.cfs_quota_us": "-1",
            "cpu,cpuacct/cpu.cfs_period_us": "100000",
            f"cpu,cpuacct/{JOB}/cpu.cfs_quota_us": "50000",
            f"cpu,cpuacct/{JOB}/cpu.cfs_period_us": "100000",
        },
        (4000, 1),
    ),
    "a container with a namespace": (
        "0::/",
        [("/", "v2", "cgroup2", "rw")],
        {"v2/memory.max": "8000", "v2/memory.high": "4000", "v2/cpu.max": "200000 100000"},
        (4000, 2),
    ),
    "a group inside a container without one": (
        "4:memory:/docker/abc/job\n1:cpu:/docker/abc/job",
        [("/docker/abc", name, "cgroup", f"rw,{name}") for name in ("memory", "cpu")],
        {
            "memory/memory.limit_in_bytes": "8000",
            "memory/job/memory.limit_in_bytes": "4000",
            "cpu/job/cpu.cfs_quota_us": "400000",
            "cpu/job/cpu.cfs_period_us": "100000",
        },
        (4000, 4),
    ),
    "a limit above what is mounted": (
        "4:memory:/task/abc",
        [("/task/abc", "memory", "cgroup", "rw,memory")],
        {
            "memory/memory.limit_in_bytes": UNLIMITED,
            "memory/memory.stat": "cache 12\nhierarchical_memory_limit 4000\ntotal_rss 7",
        },
        (4000, None),
    ),
    "no limit": ("0::/a", [("/", "v2", "cgroup2", "rw")], {"v2/a/memory.max": "max"}, (None, None)),
    "no cgroups": ("", [], {}, (None, None)),
}


@pytest.fixture(params=SYSTEMS)
def limits(request, tmp_path, monkeypatch):
    groups, mounts, files, expected = SYSTEMS[request.param]
    lines = ["22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw"] + [
        f"30 22 0:26 {root} {tmp_path / folder} rw,nosuid shared:9 - {kind} cgroup {options}"
        for root, folder, kind, options in mounts
    ]
    for name, text in (files | {"cgroup": groups, "mountinfo": "\n".join(lines)}).items():
        if text:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(cgroups, "_PROCESS", str(tmp_path))
    return expected


def test_the_least_limit_among_the_ancestors_counts(limits):
    assert (cgroups.memory_limit(), cgroups.cpu_limit()) == limits


@pytest.mark.parametrize("limits", ["Slurm, version 1", "Slurm, version 2"], indirect=True)
def test_the_default_memory_limit_is_half_of_the_jobs(limits, tmp_path):
    rows = pa.table({"y": [0, 1] * 500, "p": range(1000)})
    pq.write_table(rows, tmp_path / "rows.parquet")
    with pytest.raises(MemoryError, match="memory_limit is 2,000 bytes"):
        mc.evaluate(tmp_path / "rows.parquet", "ks", y_true="y", y_pred="p", confidence=0.95)
