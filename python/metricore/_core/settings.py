"""Threads, the CPU level and working memory."""

from __future__ import annotations

import os
import sys

import numpy as np
import threadpoolctl

from metricore import _metricore
from metricore._core import system
from metricore._core.errors import check_integer, warn


def set_num_threads(n: int) -> None:
    """Let each call use up to ``n`` threads, the caller's included. Results do not depend on it.

    Examples
    --------
    >>> import metricore as mc
    >>> before = mc.get_num_threads()
    >>> mc.set_num_threads(1)
    >>> mc.get_num_threads()
    1
    >>> mc.set_num_threads(before)
    """
    _metricore.set_thread_count(check_integer("n", n, 1, _metricore.MAX_THREADS))


def get_num_threads() -> int:
    """The most threads that a call uses.

    It comes from the first of: ``set_num_threads`` or threadpoolctl, ``METRICORE_NUM_THREADS``,
    ``OMP_NUM_THREADS``, and the CPUs that the process's affinity and cgroup quota allow.
    """
    return _metricore.thread_count()


def release_memory() -> int:
    """Give back the working memory that is kept between calls, and return its size in bytes."""
    return _metricore.release_scratch()


def show_config() -> None:
    """Print the version, the CPU level in use, the thread count and how the core was built."""
    levels = _metricore.SIMD_LEVELS
    settings = {
        "metricore": _metricore.__version__,
        "simd": levels[_metricore.simd_level()],
        "simd available": ", ".join(levels[: _metricore.supported_simd_level() + 1]),
        "threads": get_num_threads(),
        "memory kept between calls": f"at most {_metricore.RETAINED_BYTES >> 20} MiB",
        "compiler": _metricore.COMPILER,
        "python": sys.version.split()[0],
        "numpy": np.__version__,
    }
    print("\n".join(f"{name}: {value}" for name, value in settings.items()))


class _ThreadController(threadpoolctl.LibController):  # type: ignore[misc]
    user_api = internal_api = "metricore"
    filename_prefixes = ("_metricore",)
    check_symbols = ("metricore_get_num_threads", "metricore_set_num_threads")

    def get_num_threads(self) -> int:
        return get_num_threads()

    def set_num_threads(self, num_threads: int) -> None:
        _metricore.set_thread_count(min(num_threads, _metricore.MAX_THREADS))

    def get_version(self) -> str:
        return _metricore.__version__


def _apply_simd_setting(setting: str) -> None:
    if setting in _metricore.SIMD_LEVELS:
        _metricore.limit_simd_level(_metricore.SIMD_LEVELS.index(setting))
    elif setting:
        choices = ", ".join(_metricore.SIMD_LEVELS)
        warn(f"METRICORE_SIMD={setting!r} is ignored. Use one of {choices}.", RuntimeWarning)


def _apply_thread_setting() -> None:
    for variable in ("METRICORE_NUM_THREADS", "OMP_NUM_THREADS"):
        # OpenMP allows a list, with a count for each level of nesting.
        setting = os.environ.get(variable, "").split(",")[0].strip()
        if setting.isdecimal() and int(setting) > 0:
            _metricore.set_thread_count(min(int(setting), _metricore.MAX_THREADS))
            return
        if setting and variable.startswith("METRICORE"):
            warn(f"{variable}={setting!r} is ignored. Use a positive integer.", RuntimeWarning)


_apply_simd_setting(os.environ.get("METRICORE_SIMD", "").strip().lower())
_metricore.set_cpu_quota(min(system.cpu_quota() or sys.maxsize, _metricore.MAX_THREADS))
_apply_thread_setting()
threadpoolctl.register(_ThreadController)
