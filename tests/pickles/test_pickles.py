"""Pickles of every release open, and today's name nothing private."""

import io
import pickle
import subprocess
import sys

import numpy as np
import pytest
from pickled_cases import FOLDER, P, Y, cases

import metricore as mc

CASES = cases()
each_stored = pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*/*")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)


class PublicOnly(pickle.Unpickler):
    def find_class(self, module, name):
        if module.startswith("metricore"):
            assert "._" not in f"{module}.{name}"
        return super().find_class(module, name)


def sent(thing):
    return PublicOnly(io.BytesIO(pickle.dumps(thing))).load()


@each_stored
def test_a_pickle_of_any_release_opens_and_can_be_pickled_again(path):
    thing, use = CASES[path.stem]
    opened = pickle.loads(path.read_bytes())
    np.testing.assert_equal(use(opened), use(thing))
    np.testing.assert_equal(use(sent(opened)), use(thing))


@pytest.mark.parametrize("name", ["names", "xgboost", "accumulator", "t-test"])
def test_a_process_that_has_not_imported_the_package_opens_them(name):
    script = "import pickle, sys; print(type(pickle.load(sys.stdin.buffer)).__name__)"
    content = (FOLDER / "dd49dab" / f"{name}.pickle").read_bytes()
    found = subprocess.check_output([sys.executable, "-c", script], input=content)
    assert found.decode().strip() == type(CASES[name][0]).__name__


@pytest.mark.parametrize("name", CASES)
def test_a_new_pickle_names_only_public_paths(name):
    thing, use = CASES[name]
    np.testing.assert_equal(use(sent(thing)), use(thing))


def gap(y_true, y_pred, power):
    return abs(y_true - y_pred) ** power


def test_a_users_metric_pickles_with_its_options_in_every_holder():
    metric, expected = mc.mean_metric(gap, name="cubed", power=3), np.mean(abs(Y - P) ** 3)
    accumulator = mc.Accumulator(metric)
    accumulator.update(Y, P)
    assert sent(metric)(Y, P) == sent(metric.bind(Y))(P) == pytest.approx(expected)
    assert sent(accumulator).result() == {"cubed": pytest.approx(expected)}


@pytest.mark.parametrize("make", [mc.Metric.scorer, mc.scorers])
def test_a_scorer_keeps_its_requests(make):
    scorer = make(mc.metric("mae")).set_score_request(sample_weight="exposure")
    assert sent(scorer).get_metadata_routing().score.requests == {"sample_weight": "exposure"}
