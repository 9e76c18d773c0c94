"""Run a program with metricore's metrics in place of scikit-learn's, in its workers too.

usage: python -m metricore.accel [--verbose] (script.py | -m module | -c code) [arguments]

  --verbose  say which calls were metricore's, and which functions are left to scikit-learn
"""

from __future__ import annotations

import sys

from metricore._core import system as _system
from metricore._core.public import publish as _publish
from metricore._integrations import accelerator as _accelerator
from metricore._integrations.accelerator import install, uninstall

__all__ = ["install", "uninstall"]
_publish(globals(), __all__)


def _main(arguments: list[str]) -> int:
    """Becomes a new interpreter, so that Python itself runs the program, with nothing loaded."""
    verbose = arguments[:1] == ["--verbose"]
    program = arguments[verbose:]
    if not program or program[0] in ("-h", "--help"):
        print(__doc__, file=sys.stdout if program else sys.stderr)
        return 0 if program else 2
    options = _options_of_python(arguments)
    if options is None:
        _accelerator.report("Run this from a shell. In IPython, use %load_ext metricore.")
        return 2
    if sys.flags.ignore_environment or sys.flags.no_site:
        _accelerator.report("Nothing is accelerated under Python's options -E, -I and -S.")
    _accelerator.add_to_environment(verbose)
    return _system.become([sys.executable, *options, *program])


def _options_of_python(arguments: list[str]) -> list[str] | None:
    """Such as ``-u`` in ``python -um metricore.accel``. None if Python was not started that way."""
    options = sys.orig_argv[1 : -len(arguments)]
    if options[-1:] == ["metricore.accel"]:
        options[-2:] = ["".join(options[-2:])]
    if not options or not options[-1].endswith("mmetricore.accel"):
        return None
    joined_to_m = options.pop().removesuffix("mmetricore.accel")
    return options if joined_to_m == "-" else [*options, joined_to_m]


if __name__ == "__main__":
    sys.exit(_main(sys.argv[1:]))
