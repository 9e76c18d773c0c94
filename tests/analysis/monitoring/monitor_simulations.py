"""Made-up years of scored rows, and what a result says about them."""

import math

import numpy as np

ROLES = {"by": "month", "y_pred": "p", "y_true": "y"}


def loans(rng, rows, signal=1.0, odds=0.0, slope=1.0, scale="probability"):
    """The AUC is about 0.8 and the rate 8%. `signal` is the score's correlation with the risk."""
    z = rng.normal(size=rows)
    risk = signal * z + math.sqrt(1 - signal**2) * rng.normal(size=rows)
    p = 1 / (1 + np.exp(3 - 1.2 * z))
    scores = {
        "probability": p,
        "of repayment": 1 - p,
        "logit": z,
        "percentile": 1 / (1 + np.exp(-1.7 * z)),
    }
    return {"y": rng.logistic(size=rows) < 1.2 * slope * risk - 3 + odds, "p": scores[scale]}


def prices(rng, rows, noise=1.0, factor=1.0, signal=1.0):
    p = rng.lognormal(10, 1, rows)
    y = factor * p**signal * rng.lognormal(-((0.3 * noise) ** 2) / 2, 0.3 * noise, rows)
    return {"y": y * math.exp(10.5 * (1 - signal)), "p": p}


def claims(rng, rows, factor=1.0):
    p = rng.lognormal(5, 0.7, rows)
    return {"y": factor * (rng.random(rows) < 0.1) * rng.exponential(10 * p), "p": p}


def inputs(rng, rows, variables=0, categories=0, shift=0.0, tilt=0.0):
    columns = {f"x{at}": rng.normal(shift * (at == 0), size=rows) for at in range(variables)}
    if categories:
        weights = np.exp(tilt * np.linspace(-1.7, 1.7, categories))
        drawn = rng.choice(categories, rows, p=weights / weights.sum())
        columns["area"] = np.char.add("a", drawn.astype(str))
    return columns | {"p": rng.random(rows)}


def year(rng, make, rows, change=lambda month: {}, periods=12, **always):
    parts = [make(rng, rows, **always | change(month)) for month in range(1, periods + 1)]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return columns | {"month": np.repeat(np.arange(periods) + 1, rows)}


def alarms(result):
    return " ".join(f.text for f in result.findings if f.level in ("warning", "alert"))


def is_called_good(result):
    return any(found.level == "ok" for found in result.findings)


def is_vouched_for(result):
    return any(found.level == "ok" and found.variable == "p" for found in result.findings)


def flagged(result, metric, variable="p"):
    rows = (row for row in result.to_dicts() if row["flag"] and row["metric"] == metric)
    return [row["month"] for row in rows if row["variable"] == variable]
