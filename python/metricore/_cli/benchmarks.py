"""The commands for the file formats of two benchmarks: ``trec`` and ``coco``."""

from __future__ import annotations

import glob
import os
from typing import Any

import click

import metricore as mc
from metricore._cli import options as shared
from metricore._cli.options import Command, choice
from metricore._cli.output import Output
from metricore._core.inputs.versions import StandardInput

_USUAL = ["ndcg@10", "map", "mrr"]


@click.command(
    cls=Command,
    epilog="""\b
Examples:
  metricore trec qrels.txt a.run b.run -m ndcg@10 map
  metricore trec qrels.tsv bm25.run dense.json --compare -o table.html
  metricore trec qrels.txt a.run b.run --compare --fail-if 'map.high<0'
  metricore trec qrels.txt a.run.gz --per-query -o queries.csv
""",
)
@click.argument("qrels")
@click.argument("runs", nargs=-1, required=True)
@shared.metrics(", ".join(_USUAL))
@click.option("--per-query", is_flag=True, help="A row for each run, metric and query.")
@click.option("--compare", is_flag=True, help="Add intervals, and test each run against the first.")
@shared.confidence
@choice("--correction", ("holm", "none"), "Of the p-values, for all tests. By default holm.")
@shared.method(without=("score", "delong"))
@choice(
    "--absent",
    ("skip", "zero"),
    "For a judged query that a run lacks. By default skip, but with intervals zero if another run "
    "has it.",
)
@click.option("--relevance-level", type=float, help="The least relevant grade. By default 1.")
@click.option(
    "--ignore-identical-ids", is_flag=True, help="Leave out a document whose id is its query's."
)
@click.option("--max-documents", type=int, help="Cut each list to this length.")
@choice("--gain", ("linear", "exponential"), "Of a grade. By default linear.")
@choice("--ties", ("document", "average", "best", "worst"), "By default by document id.")
@choice("--empty", ("zero", "one", "skip"), "For a query with nothing relevant. By default zero.")
@shared.reporting
def trec(qrels: str, runs: tuple[str, ...], metrics: list[str], **options: Any) -> int:
    """Score and compare retrieval runs by the rules of trec_eval.

    QRELS and RUNS are in the forms of TREC, BEIR or MS MARCO, or in JSON, and may be gzipped.
    One of the files may be - for the standard input.
    """
    output = Output.take(options)
    runs = tuple(path for run in runs for path in _matches(run))
    output.check([qrels, *runs])
    judged, *ranked = map(_path, (qrels, *runs))
    options = shared.given(options)
    if options.get("correction") == "none":
        options["correction"] = None
    table = mc.ranking.evaluate_trec(judged, ranked, metrics or _USUAL, **options)
    if not metrics:
        table.notes.insert(0, f"The metrics are {', '.join(_USUAL)}. Choose others with -m.")
    return output.deliver(table)


@click.command(
    cls=Command,
    epilog="""\b
Examples:
  metricore coco truth.json detections.json --fail-if 'AP50<0.6'
  metricore coco truth.json detections.json --per-class -o classes.csv
""",
)
@click.argument("ground_truth")
@click.argument("detections")
@click.option("--per-class", is_flag=True, help="A row for each class.")
@click.option(
    "--max-detections",
    type=int,
    multiple=True,
    metavar="COUNT...",
    help="Of one class in one image. By default 1 10 100. A single one takes the place of 100.",
)
@choice("--box-format", ("xywh", "xyxy", "cxcywh"), "Of the detections. By default xywh.")
@choice("--match-by", ("name", "id"), "For detections that name their ids. By default name.")
@shared.reporting
def coco(ground_truth: str, detections: str, per_class: bool, **options: Any) -> int:
    """Score boxes by the rules of COCO.

    One of the files may be - for the standard input.
    """
    output = Output.take(options)
    output.check([ground_truth, detections])
    if len(options["max_detections"]) == 1:
        options["max_detections"] = options["max_detections"][0]
    paths = map(_path, (ground_truth, detections))
    result = mc.detection.evaluate_coco(*paths, **shared.given(options))
    return output.deliver(result.per_class if per_class else result.summary)


def _matches(given: str) -> list[str]:
    """The shells of Windows leave wildcards to the program."""
    return [given] if given == "-" or os.path.exists(given) else sorted(glob.glob(given)) or [given]


def _path(given: str) -> str | StandardInput:
    return StandardInput() if given == "-" else given


COMMANDS = (trec, coco)
