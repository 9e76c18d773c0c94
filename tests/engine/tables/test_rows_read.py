"""Which rows of files and folders are scored."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from table_cases import csv, evaluate, in_scratch_folder, parquet, value

import metricore as mc
from metricore._sources.files import decoding
from processes import HAS_LINKS, WINDOWS

pytestmark = in_scratch_folder

PERFECT, TEXT = {"y": [0, 1], "p": [0.1, 0.9]}, "y,p\n0,0.1\n1,0.9\n"


@pytest.fixture(params=[24, 1 << 20], ids=["tiny blocks", "one block"])
def any_blocks(request, monkeypatch):
    monkeypatch.setattr(decoding, "CHUNK_BYTES", request.param)


@pytest.mark.parametrize(
    ("marker", "kind"),
    [
        ("_delta_log/00000000000000000000.json", "Delta"),
        ("metadata/00001-0a1b.metadata.json", "Iceberg"),
        ("metadata/v2.gz.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
    ],
)
def test_a_lake_table_is_refused_however_its_files_are_reached(marker, kind):
    parts = [parquet(f"lake/t/data/day={day}/part.parquet", PERFECT) for day in (1, 2)]
    csv("{}", name=f"lake/t/{marker}")
    ways = ["lake", ["lake/t"] * 2, "lake/t/data/day=1", "lake/**/*.parquet", parts]
    if HAS_LINKS:
        os.symlink("lake/t/data", "link")
        ways.append("link")
    for data in ways:
        with pytest.raises(ValueError, match=f"t is an? {kind} table.*live rows"):
            evaluate(data, "auc")
    assert value(parts[0], "auc") == 1


def test_a_folder_named_metadata_makes_no_lake():
    parquet("t/a.parquet", PERFECT)
    csv("{}", name="t/metadata/run.json")
    assert value("t", "auc") == 1


def test_typed_parts_count_whatever_their_names():
    for name in ("part-0.parquet", "000000_0", "x.parquet.gzip", "scores.bin", "b/data"):
        parquet(f"t/{name}", PERFECT)
    for name in ("_SUCCESS", ".part-0.parquet.crc", "000001_0"):
        Path("t", name).touch()
    table = evaluate("t", "auc")
    assert (table["rows"][0], table.notes) == (10, [])


def test_text_parts_count_whatever_their_names():
    for name in ("a.csv", "000000_0", "b.txt", "c.dat", "scores", "d.CSV.1"):
        csv(TEXT, name=f"t/{name}")
    Path("t/e.gz").write_bytes(gzip.compress(TEXT.encode()))
    assert evaluate("t", "auc")["rows"][0] == 14
    csv(TEXT, name="u/a.txt"), csv(TEXT, name="u/b.txt")
    assert evaluate("u", "auc")["rows"][0] == 4


def test_what_is_left_out_of_a_folder_is_named():
    others = ["MD5SUMS", "a.csv.bak", "notes.txt", "_000001_0", "_b.csv"]
    for name in ("a.csv", *others):
        csv(TEXT if "csv" in name else "Scores, as of March\n", name=f"t/{name}")
    table = evaluate("t", "auc")
    listed = ", ".join(f"t/{name}" for name in others)
    assert (table["rows"][0], table.notes) == (2, [f"Left out, as no part of the table: {listed}."])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.csv.xz", b"\xfd7zXZ\0", "xz"),
        ("b.xlsx", b"PK\x03\x04", "workbook"),
        ("000000_0", b"ORC\n\x06", "ORC"),
        ("b.jsonl", b'{"y": 1, "p": 0.5}\n', "JSON"),
        ("000001_0", b"0,0.5\n1,0.25\n", "has no header"),
    ],
)
def test_a_part_that_cannot_be_read_is_refused(name, content, message):
    csv(TEXT, name="t/a.csv")
    Path("t", name).write_bytes(content)
    with pytest.raises(ValueError, match=f"t/{name} .*{message}"):
        evaluate("t", "auc")


NORTH, SOUTH = "North,10,13\nNorth,20,19\nNorth,30,28\n", "South,5,7\nSouth,15,13\nSouth,25,27\n"
SUMMARIES = {
    "subtotals": f"{NORTH}North Total,60,60\n{SOUTH}South Total,45,47\n",
    "and a grand total": f"{NORTH}North Total,60,60\n{SOUTH}South Total,45,47\nGrand Total,105,107",
    "one word": f"{NORTH}Subtotal,60,60\n{SOUTH}Subtotal,45,47\nTOTAL:,105,107\n",
    "plain totals": f"{NORTH}Total,60,60\n\n{SOUTH}Total,45,47\n",
    "the word first": f"{NORTH}Total for North,60,60\n{SOUTH}Total - South,45,47\n",
    "other names": f"{NORTH}Q1 total,60,60\n{SOUTH}Q2 total,45,47\n",
    "on top": f"Total,105,107\nNorth Total,60,60\n{NORTH}South Total,45,47\n{SOUTH}",
    "an average": f"{NORTH}{SOUTH}Average,17.5,17.83\n",
    "averages": f"{NORTH}North Average,20,20\n{SOUTH}South Average,15,15.7\n",
    "sum and mean": f"{NORTH}{SOUTH}Sum,105,107\nMean,17.5,17.833\n",
    "margins": f"{NORTH}{SOUTH}All,105,107\n",
    "German": f"{NORTH}North Ergebnis,60,60\n{SOUTH}South Ergebnis,45,47\nGesamtergebnis,105,107\n",
    "Russian": f"{NORTH}Итого,60,60\n{SOUTH}Итого,45,47\n",
    "Chinese": f"{NORTH}华北汇总,60,60\n{SOUTH}华南汇总,45,47\n总计,105,107\n",
    "plural": f"{NORTH}Subtotals,60,60\n{SOUTH}Subtotals,45,47\n",
    "underscores": f"{NORTH}North_Total,60,60\n{SOUTH}South_Total,45,47\n",
    "brackets": f"{NORTH}North (Total),60,60\n{SOUTH}South (Total),45,47\n(all),105,107\n",
    "counts": f"{NORTH}North Count,3,3\n{SOUTH}South Count,3,3\nGrand Count,6,6\n",
    "an average on top": f"Average,17.5,17.83\n{NORTH}{SOUTH}",
    "quoted": f'{NORTH}"North Total","60","60"\n{SOUTH}',
}


@pytest.mark.parametrize("form", SUMMARIES)
def test_rows_that_sum_up_others_are_skipped(form, any_blocks):
    path = csv("region,y,p\n" + SUMMARIES[form])
    for limit in (None, 100):
        table = evaluate(path, "mae", memory_limit=limit)
        assert (table["value"][0], table["rows"][0]) == (2, 6)
        assert "skipped" in table.notes[0]
    assert evaluate(mc.Files(path, totals="keep"), "mae")["rows"][0] > 6


@pytest.mark.parametrize("seed", range(5))
def test_nested_subtotals_among_customers_called_total(seed):
    rng, lines, errors = np.random.default_rng(seed), [], []
    whole = np.zeros(2)
    for region in "ABC":
        regional = np.zeros(2)
        for city in range(3):
            amounts = rng.uniform(1, 99, (rng.integers(1, 5), 2)).round(2)
            names = rng.choice(["Total Wine", "Acme", "Mean Well", "Bolt"], len(amounts))
            lines += [
                f"{region},c{city},{n},{y},{p}" for n, (y, p) in zip(names, amounts, strict=True)
            ]
            lines.append("{},c{} Total,,{:.2f},{:.2f}".format(region, city, *amounts.sum(axis=0)))
            regional += amounts.sum(axis=0)
            errors += [*abs(amounts[:, 0] - amounts[:, 1])]
        lines.append("{} Total,,,{:.2f},{:.2f}".format(region, *regional))
        whole += regional
    lines.append("Grand Total,,,{:.2f},{:.2f}".format(*whole))
    path = csv("region,city,customer,y,p\n" + "\n".join(lines))
    assert value(path, "mae") == pytest.approx(np.mean(errors))


@pytest.mark.parametrize(
    "rows",
    [
        f"{NORTH}North Total,61,70\n{SOUTH}",
        f"{NORTH}Total Wine,60,60\n{SOUTH}",
        f"{NORTH}{SOUTH}ALL,105,9\n",
        f"{NORTH}Subtotal,1,2\n{SOUTH}",
        f"{NORTH}{SOUTH}Average,19,21\n",
        f"{NORTH}{SOUTH}Median,17,16\n",
        f"{NORTH}{SOUTH}Total,105,107\nMax,30,28\n",
        f"{NORTH}Total,60,60\n{SOUTH}Total,1,2\n",
    ],
)
def test_a_summary_that_does_not_add_up_is_left_to_the_user(rows, any_blocks):
    path = csv("region,y,p\n" + rows)
    with pytest.raises(ValueError, match=r"Line \d of a.csv.* is labelled .* set totals"):
        evaluate(path, "mae")
    assert value(mc.Files(path, totals="skip"), "mae") == 2


@pytest.mark.parametrize("rows", [6, 12, 40, 3000])
@pytest.mark.parametrize(
    "names",
    [
        ["Poor", "Average", "Good"],
        ["Total", "Shell", "Total Wine"],
        ["All", "Max", "Above Average"],
    ],
)
def test_categories_that_sound_like_summaries_are_data(rows, names):
    rng = np.random.default_rng(rows)
    for _ in range(1 if rows > 100 else 10):
        cells = zip(np.resize(names, rows), rng.integers(0, 2, rows), rng.random(rows), strict=True)
        path = csv("k,y,p\n" + "".join(f"{k},{y},{p:.2f}\n" for k, y, p in cells))
        assert evaluate(path, "mae")["rows"][0] == rows


@pytest.mark.parametrize(
    "rows",
    [
        "x,vendor,vendor\nx,subtotal,total\nx,date,date\nx,total,Average\n",
        "a,1,2\nb,2,1\nnot good at all,3,3\nc,1,1\n",
        "a,1,2\nSubtotal gastrectomy,2,1\nb,3,3\nc,1,1\n",
    ],
)
def test_text_that_only_has_such_a_word_is_data(rows):
    assert evaluate(csv("k,y,p\n" + rows), "accuracy")["rows"][0] == 4


def test_a_last_row_of_totals_may_be_short(any_blocks):
    assert value(csv("k,y,p,note\na,1,2,x\nb,2,5,x\nTotal,3,7\r\n\r\n"), "mae") == 2


def test_an_error_counts_the_lines_of_skipped_rows(any_blocks):
    path = csv(f"region,y,p\n{NORTH}North Total,60,60\nregion,y,p\nSouth,,7\n")
    with pytest.raises(ValueError, match=r"at line 7 of a.csv"):
        evaluate(path, "mae")


@pytest.mark.parametrize("header", ["y,p", "\ufeffy,p", '"Y","P"', "y , p"])
@pytest.mark.parametrize("rows", ["cat,cat\ndog,dog\n", "0,0\n1,1\n"])
def test_a_repeated_header_is_no_row(header, rows, any_blocks):
    table = evaluate(csv(f"y,p\n{rows}{header}\n{header}\n{rows}{header}\n"), "accuracy")
    assert (table["value"][0], table["rows"][0]) == (1, 4)
    assert table.notes == ["a.csv repeats its header, which is skipped."]


@pytest.mark.parametrize("names", ["Größe,İl", "Обращение,id", 'id,"a\nremark"', "编号,姓名"])
def test_a_repeated_header_of_any_letters_is_no_row(names):
    header = f"{names},y,p\n"
    assert value(csv(f"{header}s,x,a,a\n{header}s,x,b,b\n"), "accuracy") == 1


def test_a_repeated_header_in_another_order_is_refused():
    with pytest.raises(ValueError, match=r"Line 4 of a.csv repeats the header.* another order"):
        evaluate(csv(f"{TEXT}p,y\n0.1,0\n"), "mae")


def test_a_row_like_the_header_is_data_where_the_names_are_classes():
    path = csv("a,b\na,a\na,b\nb,b\nb,a\n")
    assert evaluate(path, "accuracy", y_true="a", y_pred="b")["rows"][0] == 4


def overwrite(path):
    content, times = Path(path).read_bytes(), os.stat(path)
    Path(path).write_bytes(content.replace(b"0,0.1", b"1,0.1"))
    later = 1000 if WINDOWS else 0  # There, os.stat tells of a change only by this time.
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns + later))


def replace(path):
    Path("new").write_bytes(Path(path).read_bytes())
    os.replace("new", path)


@pytest.mark.parametrize("change", [overwrite, replace, os.remove, lambda p: os.truncate(p, 16)])
@pytest.mark.parametrize("limit", [None, 100])
@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_file_that_changes_during_a_call_gives_no_number(form, limit, change, monkeypatch):
    path = csv(TEXT + TEXT[4:] * 50) if form == "csv" else parquet("a.parquet", PERFECT)

    class Screen:
        """A call asks whether to show its progress once it has opened the files."""

        changes = [change]  # noqa: RUF012

        def isatty(self):
            while self.changes:
                self.changes.pop()(path)

    monkeypatch.setattr("sys.stderr", Screen())
    with pytest.raises(ValueError, match=f"{path} was changed or removed while it was read"):
        evaluate(path, "auc", memory_limit=limit)


def test_a_killed_command_leaves_no_copy_of_its_input():
    Path("tmp").mkdir()
    command = [sys.executable, "-m", "metricore", "evaluate", "-", "--y-true", "y", "--y-pred", "p"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, env=os.environ | {"TMPDIR": "tmp"}
    ) as run:
        run.stdin.write(TEXT.encode() * 100_000)  # More than a pipe holds, so it is being copied.
        run.stdin.flush()
        run.kill()
    assert os.listdir("tmp") == []
