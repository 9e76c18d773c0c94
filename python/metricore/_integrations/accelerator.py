"""Our metrics under scikit-learn's names, in a program and in every process that it starts.

Processes inherit the environment, and so the import hook in `startup`. That reaches any kind of
worker without knowing how joblib or multiprocessing start theirs.
"""

from __future__ import annotations

import functools
import multiprocessing
import os
import sys
from typing import Any

from metricore._integrations import sklearn_patch
from metricore._integrations.sklearn_patch import Function
from metricore._integrations.startup import sitecustomize

_VERBOSE = "METRICORE_ACCEL_VERBOSE"
#: The version of scikit-learn that a parent process has reported on, so that its workers need not.
_REPORTED = "METRICORE_ACCEL_REPORTED"

_is_on = True  # The hook imports this module only where the accelerator is wanted.
_is_verbose = _VERBOSE in os.environ
_has_swapped = False


def install(*, verbose: bool = False) -> None:
    """Accelerate scikit-learn's metrics from here on, in this process and in those that it starts.

    This is what ``%load_ext metricore`` does. It does not reach a name that was imported earlier.
    joblib's idle workers are stopped, so that the next search starts accelerated ones.

    Parameters
    ----------
    verbose : bool
        Print which calls are ours to standard error, once for each line and process.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.accel.install(verbose=True)  # doctest: +SKIP
    >>> from sklearn.metrics import roc_auc_score
    >>> print(roc_auc_score([0, 1, 1], [0.2, 0.1, 0.9]))
    0.5
    """
    global _is_on, _is_verbose
    _is_on, _is_verbose = True, verbose
    add_to_environment(verbose)
    _stop_reusable_workers()
    sitecustomize.accelerate_on_import()


def uninstall() -> None:
    """Undo `install`, also for the names that were imported since."""
    global _is_on
    _is_on = False
    _remove_from_environment()
    _stop_reusable_workers()


def load_ipython_extension(shell: object) -> None:
    install()


def unload_ipython_extension(shell: object) -> None:
    uninstall()


def add_to_environment(verbose: bool) -> None:
    _remove_from_environment()
    folders = filter(None, [sitecustomize.FOLDER, os.environ.get("PYTHONPATH")])
    os.environ["PYTHONPATH"] = os.pathsep.join(folders)
    if verbose:
        os.environ[_VERBOSE] = "1"


def _remove_from_environment() -> None:
    folders = os.environ.pop("PYTHONPATH", "").split(os.pathsep)
    if others := os.pathsep.join(folder for folder in folders if folder != sitecustomize.FOLDER):
        os.environ["PYTHONPATH"] = others
    for variable in (_VERBOSE, _REPORTED):
        os.environ.pop(variable, None)


def _stop_reusable_workers() -> None:
    """joblib keeps its workers between searches, with the environment that they started in."""
    if "joblib" in sys.modules and multiprocessing.active_children():
        from joblib.externals.loky import get_reusable_executor

        get_reusable_executor(reuse=True).shutdown()


def accelerate() -> None:
    """Called once ``sklearn.metrics`` is imported."""
    global _has_swapped
    if not _is_on:
        return
    version = sys.modules["sklearn"].__version__
    try:
        kept = sklearn_patch.kept_by(version)
    except sklearn_patch.UnsupportedVersionError as error:
        _report_once(version, f"Nothing is accelerated. {error}")
        return
    if not _has_swapped:
        sklearn_patch.unpatch_sklearn()
        sklearn_patch.swap(_dispatcher)
        _has_swapped = True
    if _is_verbose:
        left = ", ".join(name for name in kept if hasattr(sys.modules["sklearn.metrics"], name))
        _report_once(version, f"Accelerating scikit-learn {version}. Left to it: {left or 'none'}.")


def _dispatcher(module: str, theirs: Function, ours: Function) -> Function:
    """A function that pickles under scikit-learn's name, so that a model loads without metricore.

    Pickle demands that the name still leads to it. So it stays in place after `uninstall`, and
    then calls scikit-learn's.
    """

    @functools.wraps(theirs)
    def dispatch(*arguments: Any, **options: Any) -> Any:
        if not (_is_on or sklearn_patch.is_patched()):
            return theirs(*arguments, **options)
        if _is_verbose:
            caller = sys._getframe(1)
            place = f"{caller.f_globals.get('__name__')}:{caller.f_lineno}"
            _report_call(ours.__name__, place, os.getpid())
        return ours(*arguments, **options)

    dispatch.__module__ = module
    return dispatch


@functools.cache
def _report_call(name: str, place: str, process_id: int) -> None:
    """Cached, to say it once. A forked worker inherits the cache, but has another id."""
    process = multiprocessing.current_process().name
    report(f"{name} ran in metricore, called from {place} in {process}")


def _report_once(version: str, message: str) -> None:
    if os.environ.get(_REPORTED) != version:
        os.environ[_REPORTED] = version
        report(message)


def report(message: str) -> None:
    """Not a warning, which a filter could turn into an error. One write keeps lines whole."""
    print(f"metricore.accel: {message}\n", end="", file=sys.stderr, flush=True)
