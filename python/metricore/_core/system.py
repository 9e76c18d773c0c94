"""All that differs between Linux, macOS and Windows. No other module asks which one it is on."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import os
import signal
import stat
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from typing import Any, BinaryIO, NoReturn

import numpy as np

from metricore._core import cgroups

# Linux has a link here for each open file, even for one without a name.
_OPEN_FILES = "/proc/self/fd"
# macOS rejects a transfer of 2 GiB, and Windows counts one in 32 bits.
_MOST_BYTES = 1 << 30
# On Windows, a virus scanner or a reader that has a file open keeps it from being replaced.
_SECONDS_BETWEEN_TRIES = (0.01, 0.03, 0.1, 0.3, 0.6) if sys.platform == "win32" else ()


def memory_size() -> int:
    """The bytes that the machine has, or Linux's container or job if that is less."""
    if sys.platform == "win32":
        status = (ctypes.c_uint64 * 8)(64)  # MEMORYSTATUSEX: its own size, and then the total.
        _call(_kernel.GlobalMemoryStatusEx, status)
        return int(status[1])
    machine = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min(machine, cgroups.memory_limit() or machine)


def cpu_quota() -> int | None:
    """The CPUs that Linux's container or job may keep busy."""
    return cgroups.cpu_limit() if sys.platform == "linux" else None


def hold_during_fork(lock: threading.Lock) -> None:
    """A fork waits for the lock, so that the child finds it free."""
    if sys.platform != "win32":
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )


def open_temporary(folder: str | None = None) -> int:
    """The descriptor of a new file that vanishes with it, even if the process is killed."""
    if sys.platform == "win32":
        # In a folder that denies access, tempfile would try other names almost forever.
        path = os.path.join(folder or tempfile.gettempdir(), f"metricore-{os.urandom(8).hex()}")
        return os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL | os.O_BINARY | os.O_TEMPORARY)
    with tempfile.TemporaryFile(buffering=0, prefix="metricore-", dir=folder) as file:
        return os.dup(file.fileno())


def read_at(descriptor: int, out: memoryview, offset: int) -> int:
    """Reads some bytes and returns their count. Threads may do so in one file at once."""
    if len(out) > _MOST_BYTES:
        out = out[:_MOST_BYTES]
    if sys.platform == "win32":
        return _transfer(_kernel.ReadFile, descriptor, out, offset)
    if sys.platform == "linux":
        return os.preadv(descriptor, [out], offset)
    data = os.pread(descriptor, len(out), offset)  # Builds for older macOS lack preadv.
    out[: len(data)] = data
    return len(data)


def write_at(descriptor: int, data: memoryview, offset: int) -> int:
    """Writes some of the bytes and returns their count."""
    if sys.platform == "win32":
        return _transfer(_kernel.WriteFile, descriptor, data[:_MOST_BYTES], offset)
    return os.pwrite(descriptor, data[:_MOST_BYTES], offset)


def reopen_uncached(descriptor: int) -> int | None:
    """Another descriptor, for whole pages that bypass the cache. Needs Linux, and a real disk."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            return os.open(f"{_OPEN_FILES}/{descriptor}", os.O_RDWR | os.O_DIRECT)
    return None


def open_unnamed(folder: str) -> BinaryIO | None:
    """A file that `give_name` can name later. Needs Linux, and a local file system."""
    if sys.platform == "linux" and os.path.isdir(_OPEN_FILES):
        with contextlib.suppress(OSError):
            return open(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def give_name(descriptor: int, path: str) -> None:
    # Only with a dir_fd, here unused, does os.link follow a link.
    os.link(f"{_OPEN_FILES}/{descriptor}", path, src_dir_fd=descriptor)


def replace_file(source: str, target: str) -> None:
    for seconds in _SECONDS_BETWEEN_TRIES:
        with contextlib.suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(seconds)
    return os.replace(source, target)


def is_read_once(path: str) -> bool:
    """Whether the path exists, but opening it again would not start at its first byte."""
    try:
        mode = os.stat(path).st_mode
    except (OSError, ValueError):
        return False
    if stat.S_ISREG(mode):  # On macOS, all who open /dev/stdin or /dev/fd/3 share one position.
        return sys.platform == "darwin" and os.path.abspath(path).startswith("/dev/")
    return not stat.S_ISDIR(mode)


def is_impossible_name(error: OSError) -> bool:
    """Windows rejects a path with a wildcard, where other systems find nothing at it."""
    if sys.platform == "win32":
        return error.winerror == _INVALID_NAME
    return False


def is_broken_pipe(error: OSError) -> bool:
    """Whether a write failed because its reader is gone."""
    return error.errno == errno.EPIPE or (sys.platform == "win32" and error.errno == errno.EINVAL)


def become(command: list[str]) -> NoReturn:
    """Runs a program in place of this process: with its streams, its Ctrl-C and its exit status."""
    if sys.platform == "win32":  # There, execv starts another process and ends this one at once.
        import subprocess

        for number in (signal.SIGINT, signal.SIGBREAK):  # The console sends them to the child too.
            signal.signal(number, lambda *_: None)
        child = subprocess.Popen(command, close_fds=False)
        with contextlib.suppress(OSError):  # It may have ended already.
            _end_with_this_process(child.pid)
        sys.exit(ctypes.c_int32(child.wait()).value)
    os.execv(command[0], command)


if sys.platform == "win32":
    import msvcrt

    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = ctypes.c_void_p
    _END_OF_FILE, _INVALID_NAME = 38, 123
    _SET_QUOTA_AND_TERMINATE = 0x0101
    _EXTENDED_LIMITS, _KILL_ON_CLOSE, _LEAVE_OUT_CHILDREN = 9, 0x2000, 0x1000

    def _call(function: Callable[..., int], *arguments: Any) -> int:
        if not (result := function(*arguments)):
            raise ctypes.WinError(ctypes.get_last_error())
        return result

    def _transfer(function: Any, descriptor: int, data: memoryview, offset: int) -> int:
        """One call, since another thread or a signal handler could come between a seek and it."""
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))
        address = ctypes.c_void_p(np.frombuffer(data, np.uint8).ctypes.data)
        count, place = ctypes.c_uint32(), (ctypes.c_uint64 * 4)(0, 0, offset)  # An OVERLAPPED.
        try:
            _call(function, handle, address, len(data), ctypes.byref(count), place)
        except OSError as error:
            if error.winerror != _END_OF_FILE:
                raise
        return count.value

    def _end_with_this_process(process_id: int) -> None:
        """Puts it in a job, whose only handle Windows closes when this process ends."""
        job = ctypes.c_void_p(_call(_kernel.CreateJobObjectW, None, None))
        limits = (ctypes.c_uint64 * 18)(0, 0, _KILL_ON_CLOSE | _LEAVE_OUT_CHILDREN)
        _call(_kernel.SetInformationJobObject, job, _EXTENDED_LIMITS, limits, ctypes.sizeof(limits))
        process = _call(_kernel.OpenProcess, _SET_QUOTA_AND_TERMINATE, False, process_id)
        _call(_kernel.AssignProcessToJobObject, job, ctypes.c_void_p(process))
