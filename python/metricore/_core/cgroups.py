"""The limits that Linux's control groups put on this process, in containers and under Slurm.

A limit on a group holds for all groups below it, so the least one among the ancestors counts.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

_PROCESS = "/proc/self"


def memory_limit() -> int | None:
    """In bytes."""
    limits = []
    for folder in _folders("memory"):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            limits += _positive_numbers(_read(folder, name))
        # Version 1 also tells of the ancestors that a container cannot see.
        stat = _read(folder, "memory.stat")
        limits += map(int, re.findall(r"^hierarchical_memory_limit (\d+)", stat, re.MULTILINE))
    return min(limits, default=None)


def cpu_limit() -> int | None:
    """In CPUs, rounded up."""
    limits = []
    for folder in _folders("cpu"):
        texts = (_read(folder, n) for n in ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"))
        if len(numbers := _positive_numbers(" ".join(texts))) == 2:
            quota, period = numbers
            limits.append(-(-quota // period))
    return min(limits, default=None)


def _folders(controller: str) -> Iterator[str]:
    """Those of the process's group and of its ancestors, in both versions of cgroups."""
    groups = {}
    for line in _read(_PROCESS, "cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = group
    for line in _read(_PROCESS, "mountinfo").splitlines():
        if " - cgroup" not in line:
            continue
        # A container may have only its own group mounted, which is then the root.
        _, _, _, root, mount, *_, version, _, options = line.split(" ")
        if version in groups and (version == "cgroup2" or controller in options.split(",")):
            below = os.path.relpath(groups[version], root).split("/")
            yield mount
            for depth in range(len(below) if below[0] not in (".", "..") else 0):
                yield os.path.join(mount, *below[: depth + 1])


def _positive_numbers(text: str) -> list[int]:
    """No limit is "max" in version 2, and -1 in version 1."""
    return [int(word) for word in text.split() if word.isdecimal() and int(word) > 0]


def _read(folder: str, name: str) -> str:
    try:
        with open(os.path.join(folder, name), "rb") as file:
            return os.fsdecode(file.read())
    except OSError:  # Each version has its own files, and other systems have none.
        return ""
