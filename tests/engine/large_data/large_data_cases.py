"""Tables to evaluate in parts, and the comparison with one call in memory."""

import itertools

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from named_cases import ENTRIES

import metricore as mc
from engine.named.named_cases import sample_for

each_mergeable_entry = pytest.mark.parametrize(
    "entry", [e for e in ENTRIES if e.state != "whole-data"], ids=lambda entry: entry.name
)
sampled_entries = pytest.mark.sampled(
    traits=lambda entry, **others: ((entry.input, entry.state), *others.values())
)


def assert_same_table(found, expected):
    assert found.columns == expected.columns
    for name in expected.columns:
        if name == "value":
            np.testing.assert_allclose(found[name], expected[name], rtol=1e-12, atol=1e-14)
        elif name in ("difference", "low", "high", "p_value", "raw_p_value"):
            np.testing.assert_allclose(found[name], expected[name], rtol=1e-8, atol=1e-11)
        else:
            assert found[name].tolist() == expected[name].tolist()
    assert found.notes == expected.notes, set(found.notes) ^ set(expected.notes)


def partitioned(frame, cuts):
    """A cut that repeats makes an empty partition."""
    borders = [0, *cuts, len(frame)]
    parts = [frame.iloc[start:stop] for start, stop in itertools.pairwise(borders)]
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed([dask.delayed(part) for part in parts], meta=frame.iloc[:0])


def in_partitions(spark, frame, cuts):
    """The same on Spark."""
    parts = np.searchsorted(cuts, np.arange(len(frame)), side="right").astype(np.int32)
    table = pa.Table.from_pandas(frame.assign(part=parts, place=np.arange(len(frame))))
    spread = spark.createDataFrame(table).repartitionById(len(cuts) + 1, "part")
    return spread.sortWithinPartitions("place").drop("part", "place")


def in_pieces(frame, rows):
    return (frame.iloc[start : start + rows] for start in range(0, len(frame), rows))


def table_for(entry, rows, weighted):
    """A frame that suits an entry of the registry, and the arguments of `evaluate` for it."""
    sample = sample_for(entry, rows, weighted)
    columns = dict(sample.roles)

    def add(stem, values):
        if values.ndim == 1:
            columns[stem] = values
            return stem
        names = [f"{stem}{index}" for index in range(values.shape[1])]
        columns.update(zip(names, values.T, strict=True))
        return names

    arguments = {
        "metrics": [sample.metric],
        "y_true": add("y", sample.y_true),
        "y_pred": {model: add(model, sample.candidates[..., i]) for i, model in enumerate("ab")},
        **{role: role for role in sample.roles},
    }
    return pd.DataFrame(columns), arguments


def clicks(rows, seed=0, slices=3):
    """Scores with ties, users whose rows are scattered, and a slice with one class."""
    rng = np.random.default_rng(seed)
    user, day = rng.integers(0, max(rows // 12, 1), rows), rng.integers(0, slices, rows)
    click = (rng.random(rows) < 0.3) & (day != 1)
    return pd.DataFrame(
        {
            "click": click.astype(np.int8),
            "a": (0.25 * click + 0.7 * rng.random(rows) + 0.02).round(2),
            "b": (0.1 * click + 0.8 * rng.random(rows) + 0.01).astype(np.float32),
            "user": user,
            "name": [f"u{number}" for number in user],
            "weight": (user % 4) * 0.75,
            "day": day,
            "site": rng.choice(["web", "app"], rows),
        }
    )


MIXED_METRICS = [
    "roc_auc",
    "log_loss",
    "ndcg@3",
    "average_precision",
    "f1",
    "group_auc",
    mc.metric("map", ties="input"),
    "median_absolute_error",
    mc.combine({"ks": 1, "brier": 2, "mrr": 1}),
]
CLICKS = {"y_true": "click", "y_pred": ["a", "b"], "threshold": 0.5}
