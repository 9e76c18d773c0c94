"""A search that knows nothing of metricore. Run it with `python -m metricore.accel --verbose`."""

from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, train_test_split

x, y = make_classification(100_000, random_state=0)
x_train, x_test, y_train, y_test = train_test_split(x, y, random_state=0)

search = GridSearchCV(LogisticRegression(), {"C": [0.01, 1]}, scoring="roc_auc", n_jobs=2)
search.fit(x_train, y_train)
print(f"AUC {roc_auc_score(y_test, search.decision_function(x_test)):.4f}")
