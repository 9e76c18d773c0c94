"""Waits for a program to import ``sklearn.metrics``, and then starts the accelerator.

Python runs this file at its start, but only where the accelerator has put this folder on
``PYTHONPATH``. It imports nothing of ours until then: that would load NumPy before the program can
set variables such as ``OMP_NUM_THREADS``.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # Importing typing would slow down the start of every process.
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

FOLDER = os.path.dirname(__file__)


class _ImportHook:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != "sklearn.metrics":
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (each.find_spec(name, path, target) for each in later if hasattr(each, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                execute(module)
                _accelerate()

            spec.loader.exec_module = exec_module  # type: ignore[method-assign]
        return spec


_HOOK = _ImportHook()


def accelerate_on_import() -> None:
    if "sklearn.metrics" in sys.modules:
        _accelerate()
    elif _HOOK not in sys.meta_path:
        sys.meta_path.insert(0, _HOOK)


def _accelerate() -> None:
    try:
        from metricore._integrations.accelerator import accelerate
    except ImportError as error:  # The program may have started a Python of another environment.
        print(f"metricore.accel: {sys.executable} is not accelerated: {error}", file=sys.stderr)
    else:
        accelerate()


def _run_the_shadowed_sitecustomize() -> None:
    """The system or the user may have one too."""
    sys.path[:] = [folder for folder in sys.path if folder != FOLDER]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if __name__ == "sitecustomize":
    accelerate_on_import()
    _run_the_shadowed_sitecustomize()
