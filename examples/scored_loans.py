"""A year of made-up scored loans with a planted drift, and the baseline to hold them against.

    python examples/scored_loans.py
    metricore monitor loans.csv --baseline baseline.csv --by date --period month \\
        --y-true bad --y-pred score --flags approved -o report.html

In July a partner channel opens. Its applicants use more of their credit, and default more often
than the model expects. In October a broken feed starts to lose incomes. The other variables stay
as they were, and the loans of November and December have no outcome yet.
"""

from __future__ import annotations

import csv
import sys
from pathlib import Path
from typing import Any

import numpy as np

PARTNER_OPENS = np.datetime64("2025-07-01")
FEED_BREAKS = np.datetime64("2025-10-01")
OUTCOMES_END = np.datetime64("2025-11-01")


def make_loans(first_day: str, days: int, rows: int, seed: int) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    date = np.datetime64(first_day) + np.sort(rng.integers(0, days, rows)).astype("m8[D]")
    partner_share = np.clip((date - PARTNER_OPENS).astype(int) / 250, 0, 0.5)
    is_partner = rng.random(rows) < partner_share
    channel = np.where(is_partner, "partner", rng.choice(["app", "branch", "web"], rows))
    utilisation = np.where(is_partner, rng.beta(8, 2, rows), rng.beta(2, 4, rows)).round(3)
    income = rng.lognormal(10.7, 0.45, rows).round(-1)
    age = (19 + rng.gamma(4, 5.5, rows)).astype(int)
    late_payments = rng.poisson(0.15, rows)
    owns_home = rng.random(rows) < 0.4

    log_odds = -3.8 + 3.6 * utilisation + 0.9 * late_payments - 0.5 * owns_home
    log_odds -= 0.9 * (np.log(income) - 10.7) + 0.02 * (age - 40)
    score = (1 / (1 + np.exp(-log_odds))).round(4)
    risk = np.where(is_partner, 0.3 + 0.2 * score, score)
    is_bad = rng.random(rows) < risk
    is_lost = rng.random(rows) < np.where(date >= FEED_BREAKS, 0.3, 0.02)
    return {
        "date": date,
        "channel": channel,
        "region": rng.choice(["east", "north", "south", "west"], rows, p=[0.2, 0.35, 0.3, 0.15]),
        "age": age,
        "income": np.ma.array(income, mask=is_lost),
        "utilisation": utilisation,
        "late_payments": late_payments,
        "owns_home": owns_home.astype(int),
        "score": score,
        "approved": (score < 0.25).astype(int),
        "bad": np.ma.array(is_bad.astype(int), mask=date >= OUTCOMES_END),
    }


def write_csv(path: Path, columns: dict[str, Any]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(zip(*(column.tolist() for column in columns.values()), strict=True))
    print(f"Wrote {path}")


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    folder.mkdir(parents=True, exist_ok=True)
    write_csv(folder / "baseline.csv", make_loans("2024-10-01", 92, 15_000, seed=0))
    write_csv(folder / "loans.csv", make_loans("2025-01-01", 365, 60_000, seed=1))
