"""`import metricore as metrics` breaks no program, and patch_sklearn reaches existing ones."""

import inspect
import pickle
import sys
import warnings

import numpy as np
import pytest
import sklearn.metrics.cluster
from sklearn import exceptions, linear_model, model_selection
from sklearn import metrics as sk

import metricore as mc
from signatures import parameters


def scores_predictions(value):
    left_to_sklearn = ("pairwise", "_scorer", "_bicluster")
    return inspect.isroutine(value) and not value.__module__.endswith(left_to_sklearn)


@pytest.mark.parametrize(
    ("ours", "theirs", "name"),
    [
        pytest.param(ours, theirs, name, id=f"{theirs.__name__}.{name}")
        for ours, theirs in ((mc, sk), (mc.cluster, sklearn.metrics.cluster))
        for name in theirs.__all__
        if name != "cluster"
    ],
)
def test_every_name_is_ours_with_the_same_signature_or_is_forwarded(ours, theirs, name):
    found, original = getattr(ours, name), getattr(theirs, name)
    if scores_predictions(original):
        assert found.__module__.startswith("metricore")
        assert parameters(found) == parameters(original)
        assert pickle.loads(pickle.dumps(found)) is found
    else:
        assert found is original


def test_pairwise_is_forwarded():
    from metricore.pairwise import cosine_similarity

    assert cosine_similarity is sk.pairwise.cosine_similarity


def test_a_star_import_of_pairwise_brings_its_names():
    names = {}
    exec("from metricore.pairwise import *", names)
    assert names["rbf_kernel"] is sk.pairwise.rbf_kernel


@pytest.mark.parametrize("predicted", [[0, 1, 0], [0, 1, 2]], ids=["same classes", "one more"])
@pytest.mark.parametrize("dtypes", ["ld", "dl", "?l", "l?", "?f", "Ll"])
def test_the_report_names_classes_of_mixed_types_as_scikit_learn_does(dtypes, predicted):
    columns = np.array([0, 1, 1], dtypes[0]), np.array(predicted, dtypes[1])
    ours, theirs = (module.classification_report(*columns, zero_division=0) for module in (mc, sk))
    assert ours == theirs


def test_a_forwarded_name_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.metrics", None)
    with pytest.raises(ImportError, match=r"make_scorer needs scikit-learn.*pip install"):
        _ = mc.make_scorer
    assert not hasattr(mc, "no_such_metric")


@pytest.mark.parametrize("category", [exceptions.UndefinedMetricWarning, mc.UndefinedMetricWarning])
def test_a_filter_on_either_warning_class_catches_ours(category):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("error", category)
        with pytest.raises(category) as raised:
            mc.roc_auc_score([1, 1], [1, 2])
    assert isinstance(pickle.loads(pickle.dumps(raised.value)), category)


def test_a_warning_points_at_the_callers_line():
    with pytest.warns(mc.UndefinedMetricWarning) as caught:
        mc.Sweep([1, 1], [1, 2]).roc_curve()
    assert caught[0].filename == __file__


def test_the_patch_comes_and_goes():
    original = sk.roc_auc_score
    with mc.patch_sklearn():
        with mc.patch_sklearn():
            assert sk.cluster.rand_score is mc.rand_score
        assert sk.roc_auc_score is mc.roc_auc_score
        assert pickle.loads(pickle.dumps(original)) is original
    assert sk.roc_auc_score is sk.get_scorer("roc_auc")._score_func is original
    mc.patch_sklearn()
    mc.unpatch_sklearn()
    assert sk.roc_auc_score is original


def test_the_patch_swaps_every_function_that_both_have():
    with mc.patch_sklearn():
        for module in (sk, sk.cluster):
            for name in {*module.__all__} & {*mc.__all__}:
                assert getattr(module, name) is getattr(mc, name)


def test_the_patch_leaves_a_function_that_only_shares_a_name(monkeypatch):
    def gini_score(y_true, y_pred):
        return 0.0

    monkeypatch.setattr(sk, "gini_score", gini_score, raising=False)
    monkeypatch.setattr(sk, "__all__", [*sk.__all__, "gini_score"])
    with mc.patch_sklearn():
        assert sk.gini_score is gini_score


@pytest.mark.parametrize("version", ["1.5.2", "1.10.dev0", "1.90.0", "2.1.9"])
def test_the_patch_refuses_a_version_that_is_not_tested(version, monkeypatch):
    original = sk.roc_auc_score
    monkeypatch.setattr(sklearn, "__version__", version)
    with pytest.raises(RuntimeError, match=f"scikit-learn 1.6 to 1.9, and this is {version}"):
        mc.patch_sklearn()
    assert sk.roc_auc_score is sk.get_scorer("roc_auc")._score_func is original


@pytest.mark.parametrize("name", ["roc_auc_score", "mean_squared_error", "rand_score"])
def test_a_metric_is_no_scorer_when_patched(name):
    x, y, model = np.arange(40.0)[:, None], np.arange(40) % 2, linear_model.LogisticRegression()
    uses = [
        lambda f: model_selection.cross_val_score(model, x, y, scoring=f),
        lambda f: model_selection.cross_validate(model, x, y, scoring={"a": "f1", "b": f}),
        lambda f: model_selection.GridSearchCV(model, {}, scoring={"a": f}, refit="a").fit(x, y),
        lambda f: model_selection.validation_curve(
            model, x, y, param_name="C", param_range=[1], scoring=f
        ),
        lambda f: sk.check_scoring(model, f),
    ]
    guard = sk.check_scoring
    with mc.patch_sklearn():
        for use in uses:
            with pytest.raises(ValueError, match="metric function rather than a scorer"):
                use(getattr(sk, name))
        for scorer in (mc.metric("roc_auc").scorer(), sk.make_scorer(getattr(sk, name))):
            assert sk.check_scoring(model, scorer) is scorer
    assert sk.check_scoring is guard


def test_every_scorer_name_gives_the_same_score_when_patched():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 3))
    y = (x[:, 0] + rng.normal(size=200) > 0) + 1
    model = linear_model.LogisticRegression().fit(x, y)

    def scores():
        names = [name for name in sk.get_scorer_names() if not name.endswith("_samples")]
        with warnings.catch_warnings(action="ignore"):
            return {name: sk.get_scorer(name)(model, x, y) for name in names}

    expected = scores()
    with mc.patch_sklearn():
        assert scores() == pytest.approx(expected, rel=1e-9)


def test_a_scorer_name_is_ours_in_worker_processes():
    x, y = np.arange(40.0)[:, None], np.arange(40) % 2
    options = {"scoring": "roc_auc", "cv": [(np.arange(30), [30, 32])] * 2, "n_jobs": 2}
    with mc.patch_sklearn(), pytest.raises(mc.UndefinedMetricWarning, match="needs both classes"):
        model_selection.cross_val_score(
            linear_model.LogisticRegression(), x, y, error_score="raise", **options
        )
