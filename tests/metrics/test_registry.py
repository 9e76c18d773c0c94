import collections
import pickle
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from named_cases import ENTRIES
from sklearn import metrics

import metricore as mc

WRITER = Path(__file__).parents[2] / "docs/write_named_metrics.py"


@pytest.mark.parametrize("name", metrics.get_scorer_names())
def test_scikit_learns_scorer_names_are_known_with_their_direction(name):
    assert mc.metric(name.removeprefix("neg_")).higher_is_better == (not name.startswith("neg_"))


def test_no_name_is_used_twice():
    names = [(n, e.needs_cutoff) for e in ENTRIES for n in (e.name, *e.aliases)]
    assert max(collections.Counter(names).values()) == 1


def test_a_cutoff_sets_its_option():
    y_true, y_score = [0, 1, 2, 3], np.tile([4, 3, 2, 1], (4, 1))
    assert mc.metric("top_k_accuracy@3")(y_true, y_score) == 0.75
    assert mc.metric("top_k_accuracy", k=1)(y_true, y_score) == 0.25


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("rocauc", "Did you mean 'roc_auc'"),
        ("RMSEE", "Did you mean 'rmse'"),
        ("top_k_acuracy@5", "Did you mean 'top_k_accuracy@5'"),
        ("neg_log_loss", "Use 'log_loss'"),
        ("roc_auc@5", "takes no cutoff"),
        ("zzzzzz", "list_metrics"),
        ("x" * 100_000, "no metric named"),
        ("top_k_accuracy@0", "at least 1"),
        ("top_k_accuracy@-1", "at least 1"),
        ("top_k_accuracy@", "at least 1"),
        ("top_k_accuracy@" + "9" * 5000, "at least 1"),
    ],
    ids=lambda text: text[:20],
)
def test_an_unknown_name_gets_advice(name, advice):
    with pytest.raises(ValueError, match=advice):
        mc.metric(name)


@pytest.mark.parametrize(
    ("name", "options", "advice"),
    [
        ("roc_auc", {"max_fp": 0.1}, "Did you mean 'max_fpr'"),
        ("roc_auc", {"threshold": 0.5}, "no option 'threshold'"),
        ("mse", {"sample_weight": [1]}, "no option 'sample_weight'"),
        ("mse", {"multioutput": "raw_values"}, "one number"),
        ("fbeta", {}, "beta="),
        ("f1", {"threshold": float("nan")}, "a real number"),
        ("f1_macro", {"threshold": 0.5, "labels": [1]}, "labels has no use"),
        ("top_k_accuracy@3", {"k": 2}, "sets k already"),
    ],
)
def test_bad_options_are_refused_at_once(name, options, advice):
    with pytest.raises(ValueError, match=advice):
        mc.metric(name, **options)


def test_weights_are_refused_where_there_is_no_weighted_form():
    with pytest.raises(ValueError, match="no weighted form"):
        mc.metric("max_error").bind([1, 2], sample_weight=[1, 2])


def test_a_metric_pickles_with_its_options():
    metric = pickle.loads(pickle.dumps(mc.metric("fbeta", beta=2, threshold=0.5)))
    assert repr(metric) == "metric('fbeta', beta=2, threshold=0.5)"
    assert metric([1, 1, 0], [0.9, 0.1, 0.2]) == pytest.approx(5 / 9)


def test_importing_the_package_leaves_the_registry_unloaded():
    script = "import sys, metricore; sys.exit('metricore._named' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_the_manual_lists_the_registry():
    script = runpy.run_path(str(WRITER))
    page = script["PAGE"].read_text("utf-8")
    assert page == script["updated"](page), "Run docs/write_named_metrics.py."
