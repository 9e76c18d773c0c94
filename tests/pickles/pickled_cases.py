"""What ends up inside users' saved models, searches and checkpoints, each with a use of it.

Each release has a folder of these as pickles, which never changes. To add one, run this file under
that release, with the folder's name.
"""

import pickle
import sys
from pathlib import Path

import numpy as np

import metricore as mc

FOLDER = Path(__file__).with_name("stored")
ROWS = np.arange(60)
P = (ROWS * 37 % 101 + 1) / 103
Y = (ROWS * 53 % 97) / 97 < P
WEIGHT, USER = 1.0 + ROWS % 3, np.array([f"user {row % 7}" for row in ROWS])
WORDS = np.where(Y, "bad", "good")
DATA = {"y": Y, "p": P, "q": P**2, "month": ROWS // 30, "user": USER}
MODULES = (
    "association",
    "cluster",
    "detection",
    "losses",
    "monitoring",
    "plot",
    "ranking",
    "stats",
)


class Model:
    classes_ = np.array([False, True])

    def predict_proba(self, x):
        return np.c_[1 - x, x]

    def __sklearn_tags__(self):
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression().__sklearn_tags__()


def public_names():
    modules = {"": mc, **{name: getattr(mc, name) for name in MODULES}}
    found = {(n, own): getattr(m, own) for n, m in modules.items() for own in m.__all__}
    return {key: value for key, value in found.items() if callable(value)}


def are_todays(found):
    return all(value is public_names()[key] for key, value in found.items())


def filled(**settings):
    accumulator = mc.Accumulator(["roc_auc", "log_loss", "ndcg@3"], **settings)
    accumulator.update(Y, P, group=USER)
    return accumulator


def cases():
    auc, goal = mc.metric("roc_auc"), mc.combine({"roc_auc": 3, "log_loss": 1})
    f1 = mc.metric("f1", threshold=0.4, pos_label="bad")
    huge = [2**70 + int(1000 * p) for p in P]

    baseline = mc.Baseline.fit({"p": P, "user": USER})

    def monitored(baseline):
        return mc.monitor(DATA, baseline, by="month", y_true="y", y_pred="p")

    def values(table):
        return [*table["value"]]

    def of_sweep(sweep):
        return [sweep.roc_auc(), sweep.best_threshold("f1").threshold, sweep.precision_at_recall(1)]

    return {
        "names": (public_names(), are_todays),
        "metric": (f1, lambda metric: metric(WORDS, P)),
        "method": (goal.bind, lambda bind: bind(Y)(P)),
        "combined": (goal, lambda metric: [metric(Y, P), metric.name]),
        "bound": (goal.bind(Y, sample_weight=WEIGHT), lambda bound: bound(P)),
        "bound-words": (f1.bind(WORDS), lambda bound: bound(P)),
        "bound-groups": (mc.metric("ndcg@2").bind(Y, group=USER), lambda bound: bound(P)),
        "scorer": (auc.scorer(), lambda scorer: scorer(Model(), P, Y)),
        "lightgbm": (goal.lightgbm(), lambda f: f(Y.astype("f4"), P)),
        "xgboost": (
            mc.metric("log_loss").xgboost(raw_scores=True),
            lambda f: [f(Y.astype("f4"), P), f.__name__],
        ),
        "objective": (mc.losses.objective("focal", gamma=1), lambda f: [*f(Y, P)[0]]),
        "sweep": (mc.Sweep(WORDS, P, pos_label="bad", sample_weight=WEIGHT), of_sweep),
        "sweep-wide": (mc.Sweep(Y, huge), of_sweep),
        "threshold": (
            mc.Sweep(Y, P).best_threshold("f1"),
            lambda best: [best.value, best.threshold, repr(best)],
        ),
        "accumulator": (filled(memory_limit="1MB"), lambda a: [a.result(), repr(a)]),
        "table": (mc.evaluate(DATA, "auc", y_true="y", y_pred="p", by="month"), values),
        "comparison": (
            mc.compare(DATA, "auc", y_true="y", y_pred=["p", "q"]),
            lambda table: [*table["difference"]],
        ),
        "baseline": (baseline, lambda own: values(monitored(own))),
        "monitored": (
            monitored(baseline),
            lambda table: [table.series("p", "psi"), "<h1" in table.to_html()],
        ),
        # The last bit of a p-value depends on the system's own math library.
        "t-test": (mc.stats.ttest_ind(P, P**2), lambda t: [t.statistic, round(t.pvalue, 15)]),
        "files": (mc.Files("a.csv", delimiter=";"), lambda files: files.delimiter),
    }


if __name__ == "__main__":
    (folder := FOLDER / sys.argv[1]).mkdir(parents=True)
    for name, (thing, _) in cases().items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(thing))
