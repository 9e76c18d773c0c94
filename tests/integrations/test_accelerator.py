"""`python -m metricore.accel` runs a program as Python does, with our metrics in every process.

`.ci/sklearn_versions` runs this on each supported version of scikit-learn.
"""

import os
import pickle
import re
import subprocess
import sys
import textwrap
from multiprocessing import get_all_start_methods
from pathlib import Path

import pytest
import sklearn.metrics

from metricore._integrations.sklearn_patch import kept_by
from processes import output_of

pytestmark = pytest.mark.usefixtures("scratch_folder")

ACCEL = "-m", "metricore.accel"

# Only ours raises InputError, so this tells whose function ran without asking the accelerator.
WHOSE = """
def whose(*ignored):
    from sklearn.metrics import roc_auc_score
    try:
        roc_auc_score([0, 1], [0.5, float("nan")])
    except ValueError as error:
        return "ours" if type(error).__name__ == "InputError" else "theirs"
"""

SEARCH = """\
from sklearn.metrics import roc_auc_score
import pickle, sys
from sklearn.datasets import make_classification, make_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score

def own_scorer(model, x, y):
    return roc_auc_score(y, model.decision_function(x))

x, y = make_classification(200, flip_y=0.3, random_state=0)
search = GridSearchCV(LogisticRegression(), {"C": [0.1, 1]}, scoring="average_precision", n_jobs=2)
results = [
    search.fit(x, y).best_score_,
    *cross_val_score(LogisticRegression(), x, y, scoring=own_scorer, n_jobs=2),
    *cross_val_score(Ridge(), *make_regression(200, noise=50, random_state=0), n_jobs=2),
    roc_auc_score(y, search.decision_function(x)),
]
print(*results)
with open("search.pickle", "wb") as file:
    pickle.dump(search, file)
"""


def write(name, *parts):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(map(textwrap.dedent, parts)))


def python(*arguments, stdin=""):
    """The exit status, the output and the errors."""
    command = [sys.executable, *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=120)
    return done.returncode, done.stdout, done.stderr


def test_a_search_is_accelerated_unedited_and_loads_without_metricore():
    write("train.py", SEARCH)
    status, output, report = python(*ACCEL, "--verbose", "train.py")
    assert status == 0, report

    first, *lines = report.splitlines()
    left = [name for name in kept_by(sklearn.__version__) if hasattr(sklearn.metrics, name)]
    assert first.endswith(f"{sklearn.__version__}. Left to it: {', '.join(left) or 'none'}.")
    assert len({*lines}) == len(lines)
    calls = re.findall(r"(\w+) ran in metricore, called from (\S+):\d+ in (Main|Loky)", report)
    assert {*calls} == {
        ("average_precision_score", "sklearn.metrics._scorer", "Loky"),
        ("roc_auc_score", "__main__", "Loky"),
        ("r2_score", "sklearn.base", "Loky"),
        ("roc_auc_score", "__main__", "Main"),
    }

    pickled = Path("search.pickle").read_bytes()
    assert b"metricore" not in pickled
    plain = {}
    exec(SEARCH.replace("n_jobs=2", "n_jobs=1"), plain)
    assert [*map(float, output.split())] == pytest.approx(plain["results"], rel=1e-12)
    rows = plain["x"], plain["y"]
    assert pickle.loads(pickled).score(*rows) == pytest.approx(plain["search"].score(*rows))


@pytest.mark.slow
def test_every_kind_of_worker_is_reached():
    program = """
        import multiprocessing
        from joblib import Parallel, delayed

        def nested():
            return Parallel(2, backend="loky")([delayed(whose)()])[0]

        if __name__ == "__main__":
            for method in multiprocessing.get_all_start_methods():
                with multiprocessing.get_context(method).Pool(1) as pool:
                    print(pool.apply(whose))
            print(*Parallel(2)([delayed(nested)()]))
    """
    write("train.py", WHOSE, program)
    assert python(*ACCEL, "train.py") == (0, "ours\n" * (len(get_all_start_methods()) + 1), "")


DESCRIBE_AND_FAIL = """
import pickle, sys
class Model: ...
print(sys.argv, sys.path, sys.flags, sys.warnoptions, sys.stdout.write_through, sorted(globals()))
print(__name__, __spec__ and __spec__.name, type(pickle.loads(pickle.dumps(Model()))))
print({"metricore", "numpy", "sklearn"} & {*sys.modules})  # OMP_NUM_THREADS may still be set.
raise KeyError("a fault of the program's")
"""


@pytest.mark.parametrize(
    ("options", "program"),
    [
        ([], ["jobs/train.py", "--verbose", "-m", "two words"]),
        (["-W", "error", "-O"], ["-m", "jobs.train", "--help"]),
        ([], ["-c", DESCRIBE_AND_FAIL, "first"]),
        ([], ["-"]),
        ([], ["-c", "raise SystemExit(7)"]),
        ([], ["-c", "import os; os.kill(os.getpid(), 15)"]),
        ([], ["missing.py"]),
    ],
    ids=["script", "module", "code", "stdin", "status", "signal", "missing"],
)
def test_a_program_runs_as_python_would_run_it(options, program):
    write("jobs/train.py", DESCRIBE_AND_FAIL)
    expected = python(*options, *program, stdin=DESCRIBE_AND_FAIL)
    assert expected[0] != 0
    assert python(*options, *ACCEL, *program, stdin=DESCRIBE_AND_FAIL) == expected


@pytest.mark.parametrize("start", [["-Om", "metricore.accel"], ["-O", "-mmetricore.accel"]])
def test_pythons_options_may_be_joined(start):
    assert python(*start, "-c", "print(__debug__)") == (0, "False\n", "")


def test_the_users_own_sitecustomize_still_runs(monkeypatch):
    write("own/sitecustomize.py", "owner = 'the user'")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([os.path.abspath("own"), *sys.path]))
    program = "import sys; print(sys.modules['sitecustomize'].owner)"
    assert python(*ACCEL, "-c", program) == (0, "the user\n", "")


def test_without_a_program_it_shows_its_usage():
    status, _, errors = python(*ACCEL, "--verbose")
    assert status == 2
    assert "usage: python -m metricore.accel" in errors


def test_it_does_not_replace_a_process_that_only_runs_it_as_a_module():
    program = "import runpy; runpy.run_module('metricore.accel', run_name='__main__')"
    status, _, errors = python("-c", program, "train.py")
    assert status == 2
    assert "%load_ext metricore" in errors


def test_on_another_version_the_program_runs_unaccelerated_and_is_told():
    write("train.py", "import sklearn; sklearn.__version__ = '1.10.0'", WHOSE, "print(whose())")
    status, output, errors = python("-W", "error", *ACCEL, "train.py")
    assert (status, output) == (0, "theirs\n")
    assert re.fullmatch(r"metricore.accel: Nothing is accelerated.* this is 1\.10\.0.*\n", errors)


def test_install_and_uninstall_reach_reused_workers_and_work_beside_the_patch():
    program = """
        import os, pickle, pytest
        from joblib import Parallel, delayed

        def show():
            print(whose(), *Parallel(2)([delayed(whose)()]))

        before = dict(os.environ)
        Parallel(2)([delayed(int)()])
        with mc.patch_sklearn():
            mc.accel.install()
        show()
        from sklearn.metrics import check_scoring, roc_auc_score
        assert mc.metric(roc_auc_score).name == "roc_auc"
        with pytest.raises(ValueError, match="metric function rather than a scorer"):
            check_scoring(None, roc_auc_score)

        mc.accel.uninstall()
        show()
        assert pickle.loads(pickle.dumps(roc_auc_score)) is roc_auc_score
        assert os.environ.get("PYTHONPATH") == before.get("PYTHONPATH")
        with mc.patch_sklearn():
            print(whose())
    """
    assert output_of(WHOSE, program).splitlines() == ["ours ours", "theirs theirs", "ours"]


@pytest.mark.loops
def test_the_ipython_extension_loads_unloads_and_reloads(monkeypatch):
    pytest.importorskip("IPython")
    monkeypatch.setenv("IPYTHONDIR", os.path.abspath("ipython"))
    cells = """
        %load_ext metricore
        import sys
        from joblib import Parallel, delayed
        print("sklearn" in sys.modules, whose(), *Parallel(2)([delayed(whose)()]))
        %unload_ext metricore
        print(whose())
        %reload_ext metricore
        print(whose())
    """
    write("cells.ipy", WHOSE, cells)
    assert python("-m", "IPython", "cells.ipy") == (0, "False ours ours\ntheirs\nours\n", "")
