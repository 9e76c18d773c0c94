"""Memory and import time, each measured in a new process. Linux only."""

from __future__ import annotations

import statistics
import subprocess
import sys

import pytest

from harness import record_figure

EXTRA_MEMORY = """
import numpy as np, metricore as mc

def kibibytes(field):
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(field))

rng = np.random.default_rng(0)
score = rng.random(10**8, np.float32)
y = rng.random(10**8, np.float32) < 2 * {positive_share} * score
with open("/proc/self/clear_refs", "w") as reset_peak:
    reset_peak.write("5")
before = kibibytes("VmRSS")
area = mc.roc_auc_score(y, score)
print((kibibytes("VmHWM") - before) * 1024 / score.nbytes)
# The chance of a positive rises in proportion to a uniform score.
assert abs(area - (0.5 + 1 / 6 / (1 - {positive_share}))) < 2e-3
"""

IMPORT_TIME = """
import time, numpy
start = time.perf_counter()
from metricore import roc_auc_score
print(1000 * (time.perf_counter() - start))
"""

FIGURES = [
    (
        "extra memory of AUC, 1e8 float32, in sizes of the scores",
        EXTRA_MEMORY.format(positive_share=0.5),
        1,
        1.25,
    ),
    ("the same with 0.5% positives", EXTRA_MEMORY.format(positive_share=0.005), 1, 0.15),
    ("milliseconds to import roc_auc_score, beyond NumPy", IMPORT_TIME, 9, 30),
]


@pytest.mark.parametrize(
    ("name", "program", "runs", "at_most"), FIGURES, ids=[f[0] for f in FIGURES]
)
def test_footprint(benchmark, name, program, runs, at_most):
    def measure():
        outputs = [subprocess.check_output([sys.executable, "-c", program]) for _ in range(runs)]
        return statistics.median(map(float, outputs))

    record_figure(benchmark, name, benchmark.pedantic(measure), at_most=at_most)
