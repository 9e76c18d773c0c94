"""Excel workbooks as people save them."""

import datetime as dt
import zipfile
from pathlib import Path

import pytest
from source_cases import evaluate, load, workbook

import metricore as mc
from metricore._cli import main

pytestmark = pytest.mark.usefixtures("scratch_folder")

ROWS = [["shop", "y", "p"], ["a", 10, 13], ["b", 20, 19], ["c", 30, 28]]


def mae(data):
    table = evaluate(data, "mae")
    return table["value"][0], table["rows"][0]


def test_titles_margins_and_totals_are_skipped():
    rows = [["Scores, March"], [], *ROWS[:2], [], *ROWS[2:], ["Total", 60, 60]]
    path = workbook(Scores=[[], *([None, *row] for row in rows)])
    assert mae(path) == mae(mc.Files(path, header_line=4)) == (2, 3)
    assert evaluate(path, "mae").notes == [
        "a.xlsx has lines above its header, which are skipped.",
        "a.xlsx ends with a row of totals, which is skipped.",
    ]


@pytest.mark.parametrize(
    ("kind", "cells", "expected"),
    [
        ("number", [0.1234567890123456, 1e-12, -2.5e-300, 1.234, 1e300, 3], None),
        ("number", ["0.5", 0.25, "12.5%", "#N/A"], [0.5, 0.25, 0.125, None]),
        ("id", ["007", 7, "7", 'a "b",\nc'], ["007", "7", "7", 'a "b",\nc']),
        ("id", [123456789012345, "9007199254740993"], [123456789012345, 9007199254740993]),
        ("label", [True, False], None),
        ("key", [dt.date(2025, 3, 4), dt.date(2025, 4, 3)], None),
        ("key", [dt.datetime(2025, 3, 4, 5, 6, 7), dt.datetime(2025, 3, 4)], None),
    ],
)
def test_cells_keep_their_values(kind, cells, expected):
    path = workbook(S=[["k", "x"], *(["row", cell] for cell in cells)])
    assert load(mc.Files(path, totals="keep"), "x", kind) == (expected or cells)


def test_the_decimal_mark_is_that_of_text_only():
    path = workbook(S=[["x"], [1.234], ["0,5"], ["1.000"]])
    assert load(mc.Files(path, decimal=","), "x") == [1.234, 0.5, 1000]


def test_commas_in_text_do_not_make_thousands_of_a_number():
    path = workbook(S=[["x", "text"], [1.234, "0,5"], [2.345, "1.000,25"]])
    assert (load(path, "x"), load(path, "text")) == ([1.234, 2.345], [0.5, 1000.25])
    with pytest.raises(ValueError, match=r"Row 4 .* has '0,5'.* set decimal"):
        load(workbook(S=[["x"], [1.234], [2.345], ["0,5"]]), "x", "number")


def test_formulas_that_were_never_calculated_get_a_note():
    assert evaluate(workbook(S=ROWS), "mae").notes == []
    (note,) = evaluate(workbook(S=[*ROWS, ["d", 1, "=B5*2"]]), "mae").notes
    assert note.startswith("a.xlsx has formulas that no spreadsheet program has calculated")


@pytest.mark.parametrize("error", ["#DIV/0!", "#REF!", "#VALUE!"])
def test_a_formulas_error_is_named_with_its_row(error):
    rows = [[], [], *ROWS, ["two\nlines", 1, 2], [], ["d", 1, error]]
    path = workbook(Scores=[[None, *row] for row in rows])
    with pytest.raises(ValueError, match=f"Row 9 of the sheet 'Scores' of a.xlsx has '{error}'"):
        evaluate(path, "mae", missing="drop")


def test_an_empty_cell_is_named_with_its_row():
    with pytest.raises(ValueError, match=r"at row 5 of the sheet 'S' of a.xlsx"):
        mae(workbook(S=[*ROWS, ["d", None, 1]]))


def test_several_sheets_need_a_choice(capsys):
    path = workbook(Train=ROWS[:2], Empty=[], Test=ROWS)
    with pytest.raises(ValueError, match=r"sheets \['Train', 'Test'\]. Set sheet in mc.Files"):
        mae(path)
    with pytest.raises(ValueError, match=r"no such sheet. It has \['Train', 'Empty', 'Test'\]"):
        mae(mc.Files(path, sheet="Valid"))
    assert mae(mc.Files(path, sheet="test")) == (2, 3)
    command = ["evaluate", path, "--y-true", "y", "--y-pred", "p", "-m", "mae"]
    assert (main(command), main([*command, "--sheet", "Test"])) == (2, 0)
    assert "Set --sheet" in capsys.readouterr().err
    assert mae(workbook(Test=ROWS, Empty=[], Lists=ROWS[:2], hidden=["Lists"])) == (2, 3)


def test_what_is_no_workbook_is_refused():
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("a.csv", "y,p\n")
    with pytest.raises(ValueError, match=r"a.zip is a zip archive"):
        mae("a.zip")
    with pytest.raises(ValueError, match=r"a.xlsx is empty"):
        mae(workbook(S=[]))


def test_a_workbook_beside_its_export_is_not_counted_twice():
    workbook(S=ROWS)
    Path("a.csv").write_text("shop,y,p\na,1,2\n")
    with pytest.raises(ValueError, match=r"mixes ./a.csv \(CSV\) with ./a.xlsx"):
        mae(".")
