"""Find the blend of three models with the best AUC, among 2,000 random ones."""

import numpy as np

import metricore as mc

ROWS, CANDIDATES, BATCH = 20_000, 2_000, 250

rng = np.random.default_rng(0)
y_true = rng.random(ROWS) < 0.15
# Each model sees the truth through noise of its own.
models = y_true[:, None] + rng.normal(size=(ROWS, 3)) * [1.0, 1.5, 2.0]

auc = mc.metric("roc_auc").bind(y_true)
blends = rng.dirichlet(np.ones(3), CANDIDATES)
values = np.concatenate(
    [
        auc.many((blends[first : first + BATCH] @ models.T).T)
        for first in range(0, CANDIDATES, BATCH)
    ]
)
best = blends[values.argmax()]
print("best weights:", best.round(3))

data = {"y": y_true, "blend": models @ best, **dict(zip("abc", models.T, strict=True))}
print(mc.evaluate(data, ["roc_auc", "ks"], y_true="y", y_pred=["a", "b", "c", "blend"]))
assert values.max() > auc.many(models).max()
