"""Programs in a new interpreter, the files that a process has open, and what a system lacks."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest

WINDOWS = sys.platform == "win32"
#: A signal that no process can catch. On Windows, os.kill makes any signal one.
KILL = signal.SIGTERM if WINDOWS else signal.SIGKILL


def _can_link():
    """Windows allows it only to some users, and Wine reports success without doing it."""
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(OSError):
        os.symlink("target", link := os.path.join(folder, "link"))
        return os.path.islink(link)
    return False


HAS_LINKS = _can_link()

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's /proc or O_TMPFILE")
needs_fork = pytest.mark.skipif(WINDOWS, reason="Windows cannot fork")
needs_signals = pytest.mark.skipif(WINDOWS, reason="Windows has no signals to send or to time")
needs_posix_files = pytest.mark.skipif(WINDOWS, reason="Windows has no file modes, FIFOs or /dev")
needs_links = pytest.mark.skipif(not HAS_LINKS, reason="symbolic links cannot be made here")


def output_of(*programs, status=0, **variables):
    """Runs the programs, one after the other, in a new interpreter."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("METRICORE_", "OMP_"))}
    source = "\n".join(["import numpy as np, metricore as mc", *map(textwrap.dedent, programs)])
    done = subprocess.run(
        [sys.executable, "-c", source],
        env=inherited | variables,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == status, done.stderr
    return (done.stderr + done.stdout).strip()


def open_files_in(folder):
    """The status of each file that this process has open there, though it may have no name."""
    if WINDOWS:  # A temporary file keeps its name until it is closed.
        return [path.stat() for path in folder.glob("metricore-*")]
    if sys.platform != "linux":
        pytest.skip("needs Linux's /proc")
    found = []
    for link in Path("/proc/self/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):  # That of the listing itself.
            if link.readlink().parent == folder.resolve():
                found.append(link.stat())
    return found
