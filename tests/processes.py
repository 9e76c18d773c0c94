"""Programs in a new interpreter, and the files that a process has open."""

import contextlib
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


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
    if sys.platform != "linux":
        pytest.skip("reads /proc")
    found = []
    for link in Path("/proc/self/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):  # That of the listing itself.
            if link.readlink().parent == folder.resolve():
                found.append(link.stat())
    return found
