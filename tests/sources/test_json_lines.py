"""JSON Lines as programs write them and people save them."""

import datetime as dt
import gzip
from pathlib import Path

import pytest
from source_cases import auc, evaluate, json_lines, load, scored, true_auc

import metricore as mc
from metricore._sources.files import decoding
from metricore._sources.opening import open_source

pytestmark = pytest.mark.usefixtures("scratch_folder")

TABLE = scored(30)
TEXT = json_lines(TABLE.to_pylist())


@pytest.fixture(autouse=True, params=[24, 1 << 20], ids=["tiny blocks", "one block"])
def _any_blocks(request, monkeypatch):
    monkeypatch.setattr(decoding, "CHUNK_BYTES", request.param)


def saved(content, name="a.jsonl"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


FORMS = {
    "plain": TEXT,
    "BOM and CRLF": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "CR": TEXT.replace("\n", "\r"),
    "UTF-16": TEXT.encode("utf-16"),
    "gzip": gzip.compress(TEXT.encode()),
    "blank lines": "\n \n" + TEXT.replace("\n", "\n\n") + "\t\n",
    "no last line end": TEXT.rstrip(),
    "joined files with a BOM": TEXT.replace("{", "\ufeff{"),
    "quoted numbers": json_lines({k: str(v) for k, v in r.items()} for r in TABLE.to_pylist()),
    "true and false": TEXT.replace('"y": 0', '"y": false').replace('"y": 1', '"y": true'),
    "an unused mess": json_lines(
        {"x": [1, "a", {"y": 2}, [None]][row % 4], **record}
        for row, record in enumerate(TABLE.to_pylist())
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_it_is_saved_gives_the_clean_result(form):
    table = evaluate(saved(FORMS[form]))
    assert (table["value"][0], table["rows"][0]) == (pytest.approx(true_auc(TABLE)), 30)
    assert auc("a.jsonl", memory_limit=100) == table["value"][0]


@pytest.mark.parametrize(
    ("kind", "values", "expected"),
    [
        ("number", [None, None, None, 1, 0.1 + 0.2, 1e-300], None),
        ("number", [1, 2, 3, 4, 1.234, float("inf")], None),
        ("number", [0.5, float("nan"), "NA", "0.25"], [0.5, None, None, 0.25]),
        ("id", [1.0, 2**53 + 1, 2**53], [1, 2**53 + 1, 2**53]),
        ("id", [2**64, 2**64 + 1], [str(2**64), str(2**64 + 1)]),
        ("id", [7, 7.0, 7, "007", "x"], ["7", "7", "7", "007", "x"]),
        ("id", ["cut \ud83d", "a"], ["cut \\ud83d", "a"]),
        ("key", ["2025-03-04", None], [dt.date(2025, 3, 4), None]),
        ("number", [None, None, [], [1, 0], [0.25, 0.75]], None),
        ("text", [[0.25, 0.75], None], None),
    ],
)
def test_a_column_may_change_its_type(kind, values, expected):
    assert load(saved(json_lines({"x": v} for v in values)), "x", kind) == (expected or values)


def test_a_key_that_a_record_or_a_file_lacks_is_missing():
    saved(json_lines([{"p": 0.5}] * 3), "d/k=1/a.jsonl")
    saved('{"p": 0.5}\n' * 3 + TEXT, "d/k=1/b.jsonl")
    assert auc("d", missing="drop", by="k") == pytest.approx(true_auc(TABLE))
    with pytest.raises(ValueError, match=r"at line 1 of d/k=1/a.jsonl"):
        evaluate("d")
    with pytest.raises(ValueError, match="no such column"):
        evaluate("d", y_true="label")


def test_lists_count_with_all_their_entries():
    source = open_source(saved(json_lines({"p": [0.5] * 100} for _ in range(50))))
    assert source.estimated_bytes(["p"]) == pytest.approx(50 * 800, rel=0.1)
    assert max(map(len, source.batches(["p"], batch_bytes=8000))) <= 15


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"y": 1, "p": 0.', "is no JSON object"),
        ("null", "is no JSON object"),
        ("[1, 0.5]", "is no JSON object"),
        ("Done.", "is no JSON object"),
        ('{"y": 1, "p": 0.5, "p": 0.6}', "is no JSON object: it has two values for 'p'"),
        ('{"y": 1, "p": "high"}', "has 'high' in the column 'p', which is not a number"),
        ('{"y": 1, "p": [0.5]}', r"has '\[0.5\]' in the column 'p'"),
    ],
)
def test_a_bad_line_is_named(line, message):
    with pytest.raises(ValueError, match=f"Line 32 of a.jsonl {message}"):
        evaluate(saved(f"{TEXT}\n{line}\n{TEXT}"))


def test_a_comment_above_the_objects_is_named():
    with pytest.raises(ValueError, match=r"Line 1 of a.jsonl is no JSON object"):
        evaluate(saved(f"# Scores\n{TEXT}"))


def test_a_number_among_lists_is_named():
    with pytest.raises(ValueError, match=r"Line 2 of a.jsonl has 0.5 .* not a list of numbers"):
        load(saved('{"p": [0.5, 0.5]}\n{"p": 0.5}\n'), "p")


def test_the_decimal_mark_is_that_of_text_only():
    path = saved('{"p": 1.234}\n{"p": "0,5"}\n')
    assert load(mc.Files(path, decimal=","), "p") == [1.234, 0.5]


def test_commas_in_text_do_not_make_thousands_of_a_number():
    with pytest.raises(ValueError, match=r"Line 3 .* has '0,5'.* set decimal"):
        load(saved('{"p": 1.234}\n{"p": 2.345}\n{"p": "0,5"}\n'), "p", "number")
    assert load(saved('{"p": "1,234"}\n{"p": "0,5"}\n'), "p") == [1.234, 0.5]
    with pytest.raises(ValueError, match=r"may be 1234.0 or 1.234"):
        load(saved('{"p": "1,234"}\n'), "p")


def test_a_summary_in_json_beside_csv_is_left_out():
    saved("y,p\n0,0.2\n1,0.9\n", "d/a.csv"), saved('{"y": 0.5, "p": 0.55}', "d/means.txt")
    assert evaluate("d").notes == ["Left out, as no part of the table: d/means.txt."]


def test_a_json_array_is_refused():
    with pytest.raises(ValueError, match=r"a.json is one JSON array. Save it as JSON Lines"):
        evaluate(saved('[\n {"y": 1, "p": 0.5}\n]', "a.json"))
