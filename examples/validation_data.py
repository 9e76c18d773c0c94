"""Made-up patients and borrowers, for the manual's page on validating a model.

The patients have a marker that rises with the disease, one that falls with it, and a model's risk
that is too extreme. The borrowers' PDs are right, except that those of grade D are too low.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np


def make_patients(rows: int) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    severity = rng.normal(size=rows)
    is_ill = rng.random(rows) < 1 / (1 + np.exp(1 - 2 * severity))
    return {
        "outcome": np.where(is_ill, "ill", "well"),
        "troponin": np.exp(2.5 + 0.6 * severity + rng.normal(0, 0.3, rows)).round(1),
        "egfr": (75 - 10 * severity + rng.normal(0, 12, rows)).round(),
        "risk": (1 / (1 + np.exp(1.5 - 3 * severity))).clip(0.001, 0.999).round(3),
    }


def make_borrowers(rows: int) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    score = rng.normal(680, 50, rows).round()
    grade = np.digitize(score, [720, 680, 640, 600])
    pd = np.array([0.005, 0.015, 0.04, 0.08, 0.2])[grade]
    return {
        "rated": np.datetime64("2025-01-01") + rng.integers(0, 365, rows).astype("m8[D]"),
        "grade": np.array([*"ABCDE"])[grade],
        "score": score,
        "pd": pd,
        "default": (rng.random(rows) < np.where(grade == 3, 0.11, pd)).astype(int),
    }


def write_csv(name: str, columns: dict[str, Any]) -> None:
    rows = [columns, *zip(*(column.tolist() for column in columns.values()), strict=True)]
    Path(name).write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    print(f"Wrote {name}")


if __name__ == "__main__":
    write_csv("patients.csv", make_patients(400))
    write_csv("borrowers.csv", make_borrowers(20_000))
