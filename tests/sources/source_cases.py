"""Rows with a known AUC, and ways to write them and to see all that an error says."""

import gzip
import json
import traceback
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet as pq
import xlsxwriter
from sklearn.metrics import roc_auc_score

import metricore as mc
from metricore._sources.opening import open_source


def scored(rows, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % 2
    return pa.table({"y": y, "p": rng.random(rows) * 0.8 + 0.2 * y})


def true_auc(*tables):
    whole = pa.concat_tables(tables)
    return roc_auc_score(whole["y"], whole["p"])


def evaluate(data, metric="roc_auc", **options):
    return mc.evaluate(data, metric, **{"y_true": "y", "y_pred": "p"} | options)


def auc(data, **options):
    return evaluate(data, **options)["value"][0]


def load(data, name, kind="any"):
    return open_source(data).load([name], kinds={name: kind})[name].to_pylist()


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def workbook(path="a.xlsx", hidden=(), **sheets):
    """A cell such as "#DIV/0!" becomes a formula with that result."""
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            if title in hidden:
                sheet.hide()
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    if str(cell).startswith("#"):
                        sheet.write_formula(row, column, "=1/0", None, cell)
                    else:
                        sheet.write(row, column, cell)
    return path


def _write_csv_gz(table, path):
    with gzip.open(path, "wb") as file:
        pyarrow.csv.write_csv(table, file)


WRITERS = {
    "parquet": pq.write_table,
    "arrow": pyarrow.feather.write_feather,
    "csv": pyarrow.csv.write_csv,
    "csv.gz": _write_csv_gz,
    "jsonl": lambda table, path: Path(path).write_text(json_lines(table.to_pylist())),
    "xlsx": lambda table, path: workbook(
        path, Scores=[table.column_names, *(row.values() for row in table.to_pylist())]
    ),
}


def save(table, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    WRITERS[Path(path).name.lstrip(".").partition(".")[2]](table, str(path))


def everything_in(error):
    """The text of an error and of its whole chain, also the part that a traceback leaves out."""
    if error is None:
        return ""
    own = "".join(traceback.format_exception_only(error)) + repr(error.args)
    return own + everything_in(error.__cause__) + everything_in(error.__context__)
