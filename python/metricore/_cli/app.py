"""The group of commands, and how whatever goes wrong becomes one line and an exit status."""

from __future__ import annotations

import io
import sys
import traceback
from collections.abc import Sequence

import click

from metricore._cli import benchmarks, models, monitoring
from metricore._cli.options import Command
from metricore._cli.output import say
from metricore._core.errors import with_notes
from metricore._core.extras import MissingExtraError
from metricore._core.keywords import spelled_as
from metricore._metricore import __version__
from metricore._sources.redaction import redacted

# Status 1 is kept for --fail-if, so that a pipeline can tell a bad model from a bad run.
_BAD_INPUT = 2
_INTERRUPTED = 130
_BROKEN_PIPE = 141

_EXAMPLES = """\b
Examples:
  metricore evaluate clicks.parquet --y-true click --y-pred a b --by day
  metricore compare clicks.parquet --y-true click --y-pred a b -o compare.html
  metricore monitor loans.csv --baseline january.csv --by month --y-pred score
  metricore trec qrels.txt a.run b.run -m ndcg@10 map
  metricore coco truth.json detections.json

\b
Exit status: 0 done, 1 a --fail-if condition held, 2 bad usage or bad input.
"""


@click.group(epilog=_EXAMPLES, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="metricore %(version)s")
def metricore() -> None:
    """Exact, fast evaluation metrics for machine learning."""


for _command in (*models.COMMANDS, *monitoring.COMMANDS, *benchmarks.COMMANDS):
    metricore.add_command(_command)


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command line, by default that of this process, and returns the exit status."""
    given = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    command = metricore.commands.get(given[0]) if given else None
    options = Command.long_options(command) if command else {}
    with spelled_as(options | {"mc.list_metrics()": "'metricore list'"}):
        return _run(given)


def _run(given: list[str]) -> int:
    try:
        with metricore.make_context("metricore", list(given)) as context:
            return int(metricore.invoke(context) or 0)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "metricore"
        say(f"error: {error.format_message()} See '{path} --help'.")
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        return _BROKEN_PIPE
    except OSError as error:
        is_named = error.filename is not None
        say(f"error: {error.strerror}: {error.filename}" if is_named else f"error: {error}")
    except MemoryError:
        say("error: The memory ran out. Try a lower --memory-limit, or fewer columns.")
    except (ValueError, TypeError, ArithmeticError, MissingExtraError) as error:
        say(f"error: {with_notes(error)}")
    except Exception:
        print(redacted(traceback.format_exc()), end="", file=sys.stderr)
        say("error: This is a fault of metricore's. Please report it with the lines above.")
    return _BAD_INPUT
