"""Delta and Iceberg tables, as their own libraries write them."""

import json
import struct
from pathlib import Path

import deltalake
import numpy as np
import pyarrow.compute as pc
import pyroaring
import pytest
from pyiceberg.catalog.sql import SqlCatalog
from source_cases import auc, evaluate, load, scored, true_auc

import metricore as mc
from metricore._cli import main
from metricore._sources.opening import open_source

pytestmark = pytest.mark.usefixtures("scratch_folder")

TABLE = scored(200).append_column("Shop.id", [np.array(["007", "7"]).repeat(100)])
TABLE = TABLE.append_column("month", [np.arange(200) // 2 % 5])
LIVE = TABLE.filter(pc.field("p") <= 0.9)


@pytest.fixture
def delta():
    deltalake.write_deltalake("my t", TABLE, partition_by=["Shop.id"])
    deltalake.DeltaTable("my t").delete("p > 0.9")
    return "my t"


@pytest.fixture
def iceberg():
    folder = Path.cwd().as_posix()  # pyiceberg misreads file:///C:/, which as_uri would give.
    with SqlCatalog("c", uri=f"sqlite:///{folder}/c.db", warehouse=f"file://{folder}") as catalog:
        catalog.create_namespace("n")
        table = catalog.create_table("n.t", TABLE.drop_columns("Shop.id").schema)
        with table.update_spec() as spec:
            spec.add_identity("month")
        table.append(TABLE.drop_columns("Shop.id"))
        table.delete("p > 0.9")
        yield table


def test_a_delta_table_gives_its_live_rows(delta):
    for data in (delta, Path(delta).absolute().as_uri(), deltalake.DeltaTable(delta)):
        assert auc(data) == pytest.approx(true_auc(LIVE))
    assert auc(deltalake.DeltaTable(delta, version=0)) == pytest.approx(true_auc(TABLE))
    sliced = evaluate(delta, by="Shop.id", memory_limit="1kB")
    shops = [LIVE.filter(pc.equal(LIVE["Shop.id"], shop)) for shop in ("007", "7")]
    assert list(sliced["Shop.id"]) == ["007", "7"]
    assert list(sliced["value"]) == pytest.approx([*map(true_auc, shops)])


def test_deletion_vectors_are_applied():
    """deltalake rewrites files when it deletes, so the vector is added to the log by hand."""
    features = {"delta.enableDeletionVectors": "true"}
    deltalake.write_deltalake("t", TABLE, configuration=features)
    log = Path("t/_delta_log")
    actions = map(json.loads, (log / f"{0:020}.json").read_text().splitlines())
    added = next(action["add"] for action in actions if "add" in action)
    deleted = [3, 4, 7, 11, 18, 29]
    bitmap = struct.pack("<i", 1681511377) + pyroaring.BitMap64(deleted).serialize()
    vector = {"storageType": "i", "pathOrInlineDv": _z85(bitmap), "sizeInBytes": len(bitmap)}
    changes = [
        {"remove": {"path": added["path"], "dataChange": True, "deletionTimestamp": 1}},
        {"add": added | {"deletionVector": vector | {"cardinality": len(deleted)}}},
    ]
    (log / f"{1:020}.json").write_text("\n".join(map(json.dumps, changes)))
    assert sorted(load("t", "p")) == sorted(np.delete(TABLE["p"], deleted))


def _z85(content):
    letters = "0123456789" + (lower := "abcdefghijklmnopqrstuvwxyz") + lower.upper()
    letters += ".-:+=^!/*?&<>()[]{}@%$#"
    words = np.frombuffer(content + bytes(-len(content) % 4), ">u4").tolist()
    return "".join(letters[word // 85**power % 85] for word in words for power in range(4, -1, -1))


def test_delta_is_asked_for_the_used_columns_only(delta):
    class Watched(deltalake.DeltaTable):
        def scan(self, columns=None):
            asked.append(columns)
            return super().scan(columns)

    asked = []
    evaluate(Watched(delta))
    assert asked == [["y", "p"]]


def test_a_delta_table_that_lost_a_file_gives_no_number(delta):
    Path(deltalake.DeltaTable(delta).file_uris()[-1].replace("%20", " ")).unlink()
    with pytest.raises(OSError, match=r"The Delta table .*t cannot be read"):
        evaluate(delta)


def test_the_commands_read_delta(delta, capsys):
    roles = ["--y-true", "y", "--y-pred", "p"]
    assert main(["evaluate", delta, *roles, "--pos-label", "0", "--format", "json"]) == 0
    first = json.loads(capsys.readouterr().out)["rows"][0]
    assert (first["metric"], first["value"]) == ("roc_auc", pytest.approx(1 - true_auc(LIVE)))
    assert main(["evaluate", delta, *roles, "-o", "a.html"]) == 0
    assert "version 1 of the Delta table my t" in Path("a.html").read_text(encoding="utf-8")
    assert main(["baseline", delta, "-o", "b.json"]) == 0
    assert mc.Baseline.load("b.json").rows == len(LIVE)
    assert main(["monitor", delta, "--baseline", delta, "--by", "month", *roles]) == 0
    assert main(["evaluate", delta, *roles, "-o", f"{delta}/_delta_log/{0:020}.json"]) == 2
    assert "also an input" in capsys.readouterr().err


def test_an_iceberg_table_or_scan_gives_its_live_rows(iceberg):
    assert auc(iceberg) == pytest.approx(true_auc(LIVE))
    scan = iceberg.scan("month >= 2", selected_fields=("P", "Y"), case_sensitive=False)
    assert auc(scan) == pytest.approx(true_auc(LIVE.filter(pc.field("month") >= 2)))
    assert evaluate(iceberg.scan(limit=170))["rows"][0] == 170
    assert next(iter(open_source(iceberg)._scan(["p"], 10))).schema.names == ["p"]
    with pytest.raises(ValueError, match=r"t is an Iceberg table.*pass pyiceberg's table"):
        evaluate(iceberg.location())
