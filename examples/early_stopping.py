"""Stop LightGBM and XGBoost on a metric of one's own. Needs both, and scikit-learn."""

import lightgbm
import numpy as np
import xgboost

import metricore as mc

rng = np.random.default_rng(0)
X = rng.normal(size=(4_000, 10))
y = (X[:, :5].sum(axis=1) + 2 * rng.normal(size=len(X)) > 2).astype(int)
X_train, X_valid, y_train, y_valid = X[:3_000], X[3_000:], y[:3_000], y[3_000:]

goal = mc.combine({"roc_auc": 2, "average_precision": 1})

booster = lightgbm.train(
    # Without "None", LightGBM would also stop on the objective's own metric.
    {"objective": "binary", "metric": "None", "num_leaves": 8, "num_threads": 1, "verbose": -1},
    lightgbm.Dataset(X_train, y_train),
    num_boost_round=500,
    valid_sets=[lightgbm.Dataset(X_valid, y_valid)],
    feval=goal.lightgbm(),
    callbacks=[lightgbm.early_stopping(10, verbose=False)],
)

model = xgboost.XGBClassifier(
    n_estimators=500, max_depth=3, n_jobs=1, eval_metric=goal.xgboost(), early_stopping_rounds=10
)
model.fit(X_train, y_train, eval_set=[(X_valid, y_valid)], verbose=False)

print(f"best rounds: LightGBM {booster.best_iteration}, XGBoost {model.best_iteration + 1}")
data = {
    "y": y_valid,
    "LightGBM": booster.predict(X_valid),
    "XGBoost": model.predict_proba(X_valid)[:, 1],
}
print(
    mc.evaluate(
        data, {"goal": goal, "loss": "log_loss"}, y_true="y", y_pred=["LightGBM", "XGBoost"]
    )
)
assert booster.best_iteration > 1
assert model.best_iteration > 0
