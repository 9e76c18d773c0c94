import csv
import io
import math

import pytest

import metricore as mc


def cells_of(table, delimiter=","):
    return list(csv.reader(io.StringIO(table.to_csv(), newline=""), delimiter=delimiter))


def shown(table, encoding="utf-8"):
    file = io.TextIOWrapper(io.BytesIO(), encoding)
    table.show(file)
    file.seek(0)
    return file.read()


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "  =1", "\uff1d1", "\tx", "\rx"]
)
def test_csv_has_no_formula_in_a_cell_or_a_header(text):
    assert cells_of(mc.Table({text: [text]})) == [["'" + text]] * 2


@pytest.mark.parametrize("delimiter", [";", "\t"])
def test_csv_has_no_formula_when_split_at_another_delimiter(delimiter):
    table = mc.Table({"n": [1, 2, 3], "text": [f"a{delimiter}=1", "a\n=2", f'a{delimiter}"=3']})
    cells = [cell for row in cells_of(table, delimiter) for cell in row]
    assert not [cell for cell in cells if cell.lstrip('"').startswith("=")]


def test_csv_keeps_numbers_and_ordinary_text():
    texts = ['a,"b"', "two\nlines", "007", "a-b=c", "Zürich"]
    numbers = [-0.1 - 0.2, -3, 2**70, -1e-300, math.inf]
    rows = cells_of(mc.Table({"text": texts, "number": numbers}))[1:]
    assert rows == [[text, repr(number)] for text, number in zip(texts, numbers, strict=True)]


def test_csv_leaves_missing_values_empty_and_spells_out_controls(tmp_path):
    table = mc.Table({"a": [math.nan, None], "b": ["\x1b[2J", "é"]})
    table.to_csv(tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_bytes() == "a,b\r\n,\\x1b[2J\r\n,é\r\n".encode()


def test_wide_and_combining_characters_line_up():
    table = mc.Table({"city": ["東京", "e\u0301", "Paris"]})
    assert str(table).splitlines() == [" city", " 東京", "    e\u0301", "Paris"]


@pytest.mark.parametrize("rows", [2, 600])
def test_a_terminal_gets_every_row_as_text(rows):
    markup = "[bold]x[/] :smile: " + "long " * 100 + "end"
    table = mc.Table({"[/]": [markup] * rows, "b": ["\x1b[2J\x9b\u202e"] * rows}, ["[red]\x07"])
    text = shown(table)
    assert text.count(markup) == text.count(r"\x1b[2J\x9b\u202e") == rows
    assert text.split()[:2] == ["[/]", "b"]
    assert text.endswith("Note: [red]\\x07\n")


def test_a_terminal_without_unicode_gets_escapes():
    assert r"Z\xfcrich" in shown(mc.Table({"city": ["Zürich"]}), "ascii")
