"""AUC, average precision, KS and the best threshold of ten million rows."""

import time

import numpy as np

import metricore as mc

rng = np.random.default_rng(0)
y_score = 1 / (1 + np.exp(1 - rng.normal(size=10_000_000)))
y_true = rng.random(len(y_score)) < y_score

start = time.perf_counter()
sweep = mc.Sweep(y_true, y_score)
auc, average_precision, ks = sweep.roc_auc(), sweep.average_precision(), sweep.ks()
best = sweep.best_threshold("f1")
seconds = time.perf_counter() - start

print(f"AUC                {auc:.6f}")
print(f"average precision  {average_precision:.6f}")
print(f"KS                 {ks:.6f}")
print(f"best threshold     {best.threshold:.6f} (F1 {best.value:.6f})")
print(f"{len(y_score):,} rows in {seconds * 1000:.0f} ms on {mc.get_num_threads()} threads")
