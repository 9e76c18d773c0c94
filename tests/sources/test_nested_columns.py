"""Lists, tensors and Spark's vectors pass from files to batches as they are."""

import numpy as np
import pyarrow as pa
import pytest
from source_cases import save

from metricore._cli.usual import usual_metrics
from metricore._sources.opening import open_source

pytestmark = pytest.mark.usefixtures("scratch_folder")

MATRIX = np.random.default_rng(0).random((300, 50))
LISTS = MATRIX.tolist()


def spark_vector(is_nullable=True):
    return pa.struct(
        [
            pa.field("type", pa.int8(), is_nullable),
            ("size", pa.int32()),
            ("indices", pa.list_(pa.field("element", pa.int32(), is_nullable))),
            ("values", pa.list_(pa.field("element", pa.float64(), is_nullable))),
        ]
    )


DENSE = [{"type": 1, "values": row} for row in LISTS]
SPARSE = [{"type": 0, "size": 50, "indices": [3], "values": [1.0]}] * 300
COLUMNS = {
    "list": pa.array(LISTS),
    "named items": pa.array(LISTS, pa.list_(pa.field("score", pa.float64(), False))),
    "large": pa.array(LISTS, pa.large_list(pa.float64())),
    "fixed": pa.array(LISTS, pa.list_(pa.float64(), 50)),
    "tensor": pa.FixedShapeTensorArray.from_numpy_ndarray(MATRIX),
    "late": pa.array([None] * 100 + LISTS[100:]),
    "dense": pa.array(DENSE, spark_vector(False)),
    "sparse": pa.array(SPARSE, spark_vector()),
}


@pytest.mark.parametrize("suffix", ["parquet", "arrow"])
@pytest.mark.parametrize("form", COLUMNS)
def test_a_nested_column_is_unchanged_and_counts_with_all_its_entries(form, suffix):
    save(pa.table({"p": COLUMNS[form]}), f"a.{suffix}")
    source = open_source(f"a.{suffix}")
    batches = list(source.batches(["p"], batch_bytes=8000))
    column = pa.concat_tables(batches)["p"]
    assert (column.type, column.to_pylist()) == (COLUMNS[form].type, COLUMNS[form].to_pylist())
    assert source.estimated_bytes(["p"]) == pytest.approx(MATRIX.nbytes, rel=0.1)
    assert max(map(len, batches)) <= 30


@pytest.mark.parametrize("suffix", ["parquet", "arrow"])
@pytest.mark.parametrize(
    "forms",
    [
        *(("list", other) for other in ("named items", "large", "fixed", "tensor")),
        ("large", "fixed"),
        ("tensor", "fixed"),
        ("named items", "late"),
        ("dense", "sparse"),
    ],
)
def test_files_may_differ_in_the_kind_of_list(forms, suffix):
    for number, form in enumerate(forms):
        save(pa.table({"p": COLUMNS[form]}), f"{number}.{suffix}")
    expected = [value for form in forms for value in COLUMNS[form].to_pylist()]
    assert open_source(".").load(["p"])["p"].to_pylist() == expected


@pytest.mark.parametrize("form", ["list", "fixed", "tensor", "dense"])
def test_the_command_takes_such_a_column_for_a_score_of_each_class(form):
    save(pa.table({"y": np.arange(300) % 50, "p": COLUMNS[form]}), "a.parquet")
    metrics, _ = usual_metrics(open_source("a.parquet"), ["y"], [["p"]], {})
    assert metrics == ["accuracy", "f1_macro", "log_loss"]
