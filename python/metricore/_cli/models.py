"""The commands ``evaluate``, ``compare`` and ``list``."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import click

import metricore as mc
from metricore._cli import options as shared
from metricore._cli.options import Command, by_name, choice, column
from metricore._cli.output import Output
from metricore._engine.tables.periods import UNITS
from metricore._engine.tables.result import EvaluationTable
from metricore._engine.tables.score_rules import DIRECTIONS
from metricore._sources.lakes import DeltaSource

_table_options = shared.together(
    shared.data,
    column("--y-true", "The label or target.", required=True, multiple=True),
    column(
        "--y-pred",
        "One for each model. Join a model's columns for several classes with +.",
        required=True,
        multiple=True,
    ),
    shared.metrics("the usual ones for the kind of target"),
    column("--by", "Each combination of their values gets rows of its own.", multiple=True),
    by_name(
        "--period",
        click.Choice(UNITS),
        "UNIT|COLUMN=UNIT...",
        f"Cuts the dates of --by. A unit is one of {', '.join(UNITS)}.",
    ),
    click.option(
        "--cube", is_flag=True, help="Also all rows, and each subset of the --by columns."
    ),
    click.option("--rollup", is_flag=True, help="Also all rows, the first --by column, and so on."),
    click.option("--min-rows", type=int, help="Leaves out the slices that have fewer."),
    column("--group", "The query or user within which ndcg@10, say, is computed.", multiple=True),
    column("--sample-weight", "The weight of each row."),
    click.option("--pos-label", metavar="LABEL", help="The positive one of two classes."),
    by_name(
        "--threshold",
        shared.number,
        "NUMBER|MODEL=NUMBER...",
        "A score from here on is a positive label.",
    ),
    by_name(
        "--direction",
        click.Choice(DIRECTIONS),
        "WAY|MODEL=WAY...",
        "Whether higher or lower scores point to the positive class. By default higher.",
    ),
    click.option(
        "--labels", multiple=True, metavar="LABEL...", help="The class of each column of a model."
    ),
    choice("--missing", ("raise", "drop", "keep"), "By default an error. keep makes it a slice."),
    shared.confidence,
    column(
        "--cluster",
        "Rows that share its value, such as a user's, are not independent.",
        multiple=True,
    ),
    shared.method(),
    shared.memory_limit,
)


@click.command(
    cls=Command,
    epilog="""\b
Examples:
  metricore evaluate clicks.parquet --y-true click --y-pred a b --by day
  metricore evaluate 'logs/*.csv' --y-true y --y-pred p -m roc_auc log_loss
  metricore evaluate s3://logs/clicks --y-true y --y-pred p --by os app --cube
  metricore evaluate loans.csv --y-true bad --y-pred pd fico --by applied \\
      --period quarter --direction fico=lower --threshold pd=0.1 fico=620
  cat test.csv | metricore evaluate - --y-true y --y-pred p --fail-if 'auc<0.7'
""",
)
@_table_options
@shared.reporting
@shared.reading
def evaluate(**options: Any) -> int:
    """Score models, overall or on each slice.

    DATA is one or more files, folders, globs or URLs, a Delta table, or - for the standard input.
    Files may be Parquet, Arrow, CSV, JSON Lines or xlsx.
    """
    return _run(mc.evaluate, options)


@click.command(
    cls=Command,
    epilog="""\b
Examples:
  metricore compare clicks.parquet --y-true click --y-pred a b --cluster user
  metricore compare test.csv --y-true y --y-pred old new -m auc -o compare.html
  metricore compare test.csv --y-true y --y-pred old new --fail-if 'auc.high<0'
""",
)
@_table_options
@choice("--correction", ("holm",), "Adjusts the p-values for all tests of the table.")
@shared.reporting
@shared.reading
def compare(**options: Any) -> int:
    """Test whether models differ from the first one.

    DATA is one or more files, folders, globs or URLs, a Delta table, or - for the standard input.
    Files may be Parquet, Arrow, CSV, JSON Lines or xlsx.
    """
    return _run(mc.compare, options)


def _run(function: Callable[..., mc.Table], options: dict[str, Any]) -> int:
    output, options["by"] = Output.take(options), _take_by(options)
    source = shared.open_files(shared.take_files(options.pop("data"), options))
    output.check(shared.local_paths(source))
    metrics, y_true = options.pop("metrics"), list(options.pop("y_true"))
    models = [[name] if name in source else name.split("+") for name in options.pop("y_pred")]
    options, notes = shared.given(options), []
    if isinstance(source, DeltaSource):
        _read_classes(options, source, y_true[0])
    if not metrics:
        from metricore._cli.usual import usual_metrics

        sampled = source.again() if isinstance(source, DeltaSource) else source
        metrics, note = usual_metrics(sampled, y_true, models, options)
        notes.append(note)
    y_pred = [model if len(model) > 1 else model[0] for model in models]
    table = function(
        source, metrics, y_true=y_true, y_pred=y_pred, curves=output.is_page, **options
    )
    table.notes[:0] = notes
    if isinstance(table, EvaluationTable):
        table.methods.insert(0, f"The data comes from {source.origin}.")
    return output.deliver(table)


def _take_by(options: dict[str, Any]) -> Any:
    by, flags = options["by"], [name for name in ("cube", "rollup") if options.pop(name)]
    if len(flags) > 1:
        raise click.UsageError("Pass only one of --cube and --rollup.")
    if flags and not by:
        raise click.UsageError(f"--{flags[0]} needs the columns, in --by.")
    return getattr(mc, flags[0])(*by) if flags else by


def _read_classes(options: dict[str, Any], source: DeltaSource, y_true: str) -> None:
    """A command line has only text. For files, the engine reads it as the column is read."""
    from metricore._sources.arrow_types import plain_type
    from metricore._sources.files.readings import read_label

    own = plain_type(source.arrow_schema.field(source.resolve(y_true, "y_true")).type)
    if "pos_label" in options:
        options["pos_label"] = read_label(options["pos_label"], own)
    if "labels" in options:
        options["labels"] = [read_label(label, own) for label in options["labels"]]


@click.command(
    "list",
    cls=Command,
    epilog="\b\nExamples:\n  metricore list\n  metricore list ranking --format json",
)
@click.argument("word", default="")
@shared.printing
def list_metrics(word: str, **options: Any) -> int:
    """List the metrics that -m takes.

    With a WORD, only those that have it in their name, alias or family.
    """
    output = Output.take(options)
    output.check([])
    table = mc.list_metrics()
    rows = [
        row
        for row in table.to_dicts()
        if any(word.lower() in row[key] for key in ("name", "aliases", "family"))
    ]
    return output.deliver(mc.Table({name: [row[name] for row in rows] for name in table.columns}))


COMMANDS = (evaluate, compare, list_metrics)
