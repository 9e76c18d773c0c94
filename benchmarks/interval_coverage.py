"""Seeded simulations of the default 95% intervals and 5% tests: `python interval_coverage.py`.

Each experiment is a slice of one table. The models "a" and "b" are equally good, and "c" is not.
The true values come from a sample of two million rows. Arguments choose lines by words in them.
"""

import argparse
import itertools
from functools import partial

import numpy as np
from scipy import special

import metricore as mc

LARGE_SAMPLE = 2_000_000
DOCUMENTS = 10


def noises(draw, rows):
    """One for each model. They share half of their variance."""
    shared = draw(size=rows)
    return [(shared + draw(size=rows)) / np.sqrt(2) for _ in "abc"]


def scores(rng, y, auc, shape="normal", by_user=0):
    """Log odds with this AUC, and for "c" with one that is halfway to 1."""
    columns = {"y": y}
    aucs = (auc, auc, (1 + auc) / 2)
    for model, area, noise in zip("abc", aucs, noises(rng.normal, len(y)), strict=True):
        if by_user:
            noise = 0.6 * noise + 0.8 * rng.normal(size=len(y) // by_user).repeat(by_user)
        if shape == "normal":
            gap = np.sqrt(2) * special.ndtri(area)
            log_odds = max(gap, 0.1) * (noise + gap * (y - 0.5))
        else:
            odds = area / (1 - area)
            score = -special.log_ndtr(noise) * np.where(y, odds, 1)
            log_odds = score * (1 - 1 / odds) - np.log(odds)
        columns[model] = log_odds
    return columns


def two_classes(rng, runs, positives, negatives, auc, shape="normal"):
    y = np.tile(np.arange(positives + negatives) < positives, runs)
    return scores(rng, y, auc, shape)


def skewed(rng, runs, positives, auc):
    """Exponential scores, of which the positives' spread much further."""
    return two_classes(rng, runs, positives, 200, auc, "exponential")


def drawn_classes(rng, runs, rows, prevalence, auc):
    return scores(rng, rng.random(runs * rows) < prevalence, auc)


def probabilities(rng, runs, rows, prevalence, auc):
    columns = drawn_classes(rng, runs, rows, prevalence, auc)
    return columns | {m: special.expit(columns[m] + special.logit(prevalence)) for m in "abc"}


def weighted(rng, runs, rows, auc):
    columns = drawn_classes(rng, runs, rows, 0.5, auc)
    return columns | {"sample_weight": rng.lognormal(size=runs * rows)}


def clustered(rng, runs, users, auc):
    user = np.arange(runs * users * 10) // 10
    y = rng.random(len(user)) < rng.beta(2, 3, runs * users)[user]
    return scores(rng, y, auc, by_user=10) | {"cluster": user}


def three_classes(rng, runs, rarest, gap):
    y = np.tile(np.repeat([0, 1, 2], [rarest, 2 * rarest, 4 * rarest]), runs)
    gaps = (gap, gap, gap + 0.7)
    logits = noises(rng.normal, (len(y), 3))
    return {"y": y} | {
        model: special.softmax(noise + own * np.eye(3)[y], axis=1)
        for model, own, noise in zip("abc", gaps, logits, strict=True)
    }


def amounts(rng, runs, rows, errors):
    y = rng.normal(size=runs * rows)
    found = noises(rng.normal, len(y))
    if errors == "exponential":
        found = [-special.log_ndtr(noise) for noise in found]
    elif errors == "lognormal":
        found = [np.exp(noise) for noise in found]
    return {"y": y} | {m: y + s * e for m, s, e in zip("abc", (0.4, 0.4, 0.28), found, strict=True)}


def rankings(rng, runs, queries, auc):
    y = np.arange(runs * queries * DOCUMENTS) % DOCUMENTS == 0
    return scores(rng, y, auc) | {"group": np.arange(len(y)) // DOCUMENTS}


def settings(world, metrics, **choices):
    for values in itertools.product(*choices.values()):
        chosen = dict(zip(choices, values, strict=True))
        words = " ".join(f"{name}={value}" for name, value in chosen.items())
        for metric in metrics.split():
            yield f"{metric} {world.__name__} {words}", metric, partial(world, **chosen)


ALL = "auc ap ks accuracy recall precision f1 mcc kappa balanced_accuracy"
MAIN = "auc ap accuracy recall f1"
LOSSES, ERRORS = "log_loss brier", ["normal", "exponential", "lognormal"]
SETTINGS = [
    *settings(two_classes, ALL, positives=[10], negatives=[10, 200], auc=[0.5, 0.8, 0.95, 0.995]),
    *settings(two_classes, "auc ap", positives=[10], negatives=[1000], auc=[0.7, 0.95]),
    *settings(two_classes, "auc ap", positives=[200], negatives=[10], auc=[0.7, 0.95]),
    *settings(skewed, "auc ap", positives=[10, 30], auc=[0.7, 0.9, 0.97]),
    *settings(drawn_classes, ALL, rows=[20], prevalence=[0.5], auc=[0.8]),
    *settings(drawn_classes, ALL, rows=[400], prevalence=[0.1], auc=[0.8, 0.98]),
    *settings(drawn_classes, ALL, rows=[3000], prevalence=[0.3], auc=[0.9]),
    *settings(weighted, MAIN, rows=[40, 200], auc=[0.8, 0.98]),
    *settings(clustered, MAIN, users=[10, 40], auc=[0.8, 0.98]),
    *settings(three_classes, "top_k_accuracy@2 f1_macro roc_auc_ovr", rarest=[10], gap=[1, 3]),
    *settings(probabilities, LOSSES, rows=[20, 100, 3000], prevalence=[0.1, 0.5], auc=[0.7, 0.98]),
    *settings(probabilities, "ece", rows=[100], prevalence=[0.3], auc=[0.7, 0.98]),
    *settings(amounts, "mae mse rmse r2", rows=[20, 100, 3000], errors=ERRORS),
    *settings(rankings, "ndcg@5 mrr hit_rate@3", queries=[20, 1000], auc=[0.6, 0.9, 0.99]),
]


def holding(table, truth):
    """Among the experiments that have an interval."""
    low, high = (table[end][~np.isnan(table["low"])] for end in ("low", "high"))
    return np.mean((low <= truth + 1e-12) & (truth - 1e-12 <= high))


def simulate(metric, world, runs, resamples):
    rng = np.random.default_rng(0)
    data = world(rng, runs)
    rows = len(data["y"]) // runs
    data["run"] = np.arange(runs).repeat(rows)
    roles = {role: role for role in ("sample_weight", "cluster", "group") if role in data}
    roles |= {"y_true": "y", "threshold": 0 if data["a"].ndim == 1 else None}
    large = mc.evaluate(world(rng, LARGE_SAMPLE // rows), metric, y_pred=["a", "c"], **roles)
    truth, other_truth = large["value"]

    roles |= {"by": "run", "confidence": 0.95, "resamples": resamples}
    values = mc.evaluate(data, metric, y_pred="a", **roles)
    both = mc.compare(data, metric, y_pred=["a", "b", "c"], **roles)
    equal, unequal = ({n: both[n][at::2] for n in ("low", "high", "p_value")} for at in (0, 1))
    needed = 2 * special.ndtri(0.975) * np.nanstd(values["value"])
    return (
        f"covers {holding(values, truth):6.1%}  none {np.isnan(values['low']).mean():4.0%}  "
        f"width {np.nanmean(values['high'] - values['low']) / needed:4.2f}  "
        f"alarms {np.mean(equal['p_value'] <= 0.05):4.1%}  "
        f"difference {holding(unequal, other_truth - truth):6.1%}  "
        f"none {np.isnan(unequal['low']).mean():4.0%}  "
        f"power {np.mean(unequal['p_value'] <= 0.05):4.0%}  true {truth:6.3f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="such as auc,ap positives=10")
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--resamples", type=int, default=1000)
    given = parser.parse_args()
    for name, metric, world in SETTINGS:
        if all({*word.split(",")} & {*name.split()} for word in given.words):
            print(simulate(metric, world, given.runs, given.resamples), name, flush=True)
