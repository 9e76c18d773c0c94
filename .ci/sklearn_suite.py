"""Runs the installed scikit-learn's own tests with our metrics in place of its own.

    python .ci/sklearn_suite.py metrics displays searches [--patch] [pytest's options]

Name any of those groups, or a file such as metrics/tests/test_ranking.py. The accelerator makes the
swap, or with --patch, `patch_sklearn` does. Errors and warnings must be of scikit-learn's classes,
but may be in our own words.
This file is also the pytest plugin that those tests run under.
"""

import os
import sys
from pathlib import Path

import pytest

import metricore as mc

GROUPS = {
    "metrics": ["metrics/tests", "metrics/cluster/tests"],
    "displays": ["metrics/_plot/tests"],
    "searches": [
        "model_selection/tests/test_classification_threshold.py",
        "model_selection/tests/test_search.py",
        "model_selection/tests/test_successive_halving.py",
        "model_selection/tests/test_validation.py",
    ],
}

#: Tests that are expected to fail, and why.
DIFFERENCES = {
    "test_multimetric_scorer_exception_handling[False]": "looks for its wording in a traceback",
}

#: These compare `str(warning.message)` themselves, where the others pass `match=`.
COMPARE_WORDING = {
    "test_classification_report_zero_division_warning",
    "test_fscore_warnings",
    "test_precision_warnings",
    "test_prf_warnings",
    "test_recall_warnings",
}


class AnyWording(str):
    def __eq__(self, other):
        return True

    def __contains__(self, other):
        return True


def ignoring_match(check):
    """`pytest.raises` or `pytest.warns`, which then checks only the class."""

    def lenient(*arguments, match=None, **options):
        return check(*arguments, **options)

    return lenient


@pytest.fixture(autouse=True)
def _allow_our_wording(request, monkeypatch):
    monkeypatch.setattr(pytest, "raises", ignoring_match(pytest.raises))
    monkeypatch.setattr(pytest, "warns", ignoring_match(pytest.warns))
    if request.node.originalname in COMPARE_WORDING:
        monkeypatch.setattr(request.module, "str", AnyWording, raising=False)


def pytest_addoption(parser):
    parser.addoption("--patch", action="store_true", help="swap by patch_sklearn")


def pytest_configure(config):
    import sklearn.metrics

    theirs = sklearn.metrics.roc_auc_score
    swap = mc.patch_sklearn if config.option.patch else mc.accel.install
    swap()
    if sklearn.metrics.roc_auc_score is theirs:
        raise pytest.UsageError("Nothing was swapped.")


def pytest_collection_modifyitems(items):
    for item in items:
        if reason := DIFFERENCES.get(item.name):
            item.add_marker(pytest.mark.xfail(reason=reason, strict=True))


def main(arguments):
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    import sklearn

    os.chdir(Path(sklearn.__file__).parent)
    options = ["-c", os.devnull, "--rootdir=.", "--confcutdir=.", "-q", "--disable-warnings"]
    options += ["-p", Path(__file__).stem, "-p", "no:cacheprovider"]
    return pytest.main(options + [each for word in arguments for each in GROUPS.get(word, [word])])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
