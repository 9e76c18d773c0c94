"""CSV files as people save them give the values of the clean file."""

import bz2
import datetime as dt
import gzip
import io
import math

import pyarrow as pa
import pytest

import metricore as mc
from metricore._sources.files import decoding
from metricore._sources.opening import open_source
from processes import open_files_in

KINDS = {"id": "id", "day": "key", "city": "key", "bad": "label", "score": "number"}
CLEAN = """id,day,city,bad,score
007,2025-03-04,Köln,0,0.125
7,2025-03-14,Zürich,1,0.5
12,2025-12-01,Köln,0,
"""
EXPECTED = {
    "id": ["007", "7", "12"],
    "day": [dt.date(2025, 3, 4), dt.date(2025, 3, 14), dt.date(2025, 12, 1)],
    "city": ["Köln", "Zürich", "Köln"],
    "bad": [0, 1, 0],
    "score": [0.125, 0.5, None],
}
HEADER, *ROWS = CLEAN.splitlines()
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def lines(*texts):
    return "\n".join(texts) + "\n"


def quoted(text, gap=""):
    return lines(*(f",{gap}".join(f'"{c}"' for c in row.split(",")) for row in text.splitlines()))


FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "quoted decimal commas": quoted(CLEAN).replace(".", ","),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "UTF-32": CLEAN.encode("utf-32"),
    "UTF-16 without a BOM": CLEAN.encode("utf-16-le"),
    "UTF-16 big-endian without a BOM": CLEAN.encode("utf-16-be"),
    "Windows-1252": GERMAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR CR LF": CLEAN.replace("\n", "\r\r\n"),
    "mixed line ends": f"{HEADER}\r\n{ROWS[0]}\r{ROWS[1]}\n{ROWS[2]}",
    "title": "Scored loans\n\n" + CLEAN,
    "title with commas": "Loans, scored in March, 2025\n" + GERMAN,
    "padded title": "Scored loans,,,,\nExported:,2025-04-01,,,\n,,,,\n" + CLEAN,
    "long title": "# a remark\n" * 20 + CLEAN,
    "Excel's sep line": "sep=;\n" + GERMAN,
    "empty rows": lines("", HEADER, "", ROWS[0], ",,,,", ROWS[1], "  ", ROWS[2], ' , ,"",,', ",,"),
    "spaces and case in the header": lines(" ID , Day,CITY ,Bad,\xa0Score", *ROWS),
    "spaces around cells": CLEAN.replace(",", " , "),
    "quotes": quoted(CLEAN),
    "quotes after spaces": quoted(CLEAN, " "),
    "pandas' index": lines("," + HEADER, *(f"{n},{row}" for n, row in enumerate(ROWS))),
    "R's row names": lines(HEADER, *(f'"{n}",{row}' for n, row in enumerate(ROWS, 1))),
    "trailing delimiters": CLEAN.replace("\n", ",,\n"),
    "trailing delimiters on the rows": lines(HEADER, *(row + "," for row in ROWS)),
    "trailing delimiter on the header": lines(HEADER + ",", *ROWS),
    "a remark of two lines": lines("note," + HEADER, *(f'"a,\n""b""",{row}' for row in ROWS)),
    "a quote within a cell": lines("size," + HEADER, *(f'5" disk,{row}' for row in ROWS)),
    "a row of totals": lines(HEADER, *ROWS, "Total,,,1,0.625", *[",,,,"] * 9),
    "padding with NUL": CLEAN.replace("Köln", "Köln\0\0", 1),
    "TRUE and FALSE": CLEAN.replace(",0,", ",FALSE,").replace(",1,", ",TRUE,"),
    "yes and no": CLEAN.replace(",0,", ",no,").replace(",1,", ",Yes,"),
    "labels as decimals": CLEAN.replace(",0,", ",0.0,").replace(",1,", ",1.0,"),
    "percentages": CLEAN.replace("0.125", "12.5%").replace("0.5", "50 %"),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in two members": gzip.compress(CLEAN[:30].encode()) + gzip.compress(CLEAN[30:].encode()),
    "gzip of UTF-16": gzip.compress(CLEAN.encode("utf-16")),
    "bzip2": bz2.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
}


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(content, name="x.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return save


@pytest.fixture(params=[16, 1 << 20], ids=["tiny blocks", "one block"])
def any_blocks(request, monkeypatch):
    monkeypatch.setattr(decoding, "CHUNK_BYTES", request.param)


@pytest.fixture
def column(save):
    """Reads back cells that stand beside a column of row numbers."""

    def column(cells, kind, delimiter="\t", **options):
        rows = (f"{n}{delimiter}{cell}" for n, cell in enumerate(cells))
        source = open_source(mc.Files(save(lines(f"n{delimiter}x", *rows)), **options))
        return source.load(["x"], kinds={"x": kind})["x"].to_pylist()

    return column


def load(data, kinds=KINDS):
    return open_source(data).load(kinds, kinds=kinds).to_pydict()


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_clean_values(form, save, any_blocks):
    assert load(save(FORMS[form])) == EXPECTED


def test_the_standard_input_is_copied_and_the_copy_removed(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(FORMS["gzip"])))
    source = open_source("-")
    assert source.load(KINDS, kinds=KINDS).to_pydict() == EXPECTED
    assert source.locate(1) == "line 3 of the standard input"
    assert len(open_files_in(tmp_path)) == 1
    del source
    assert not open_files_in(tmp_path)


@pytest.mark.parametrize(
    "spelling", ["", " ", "NA", "N/A", "#N/A", "NaN", "null", "NULL", "None", "-", ".", "?", "\\N"]
)
def test_spellings_of_a_missing_number(spelling, column):
    assert column(["0.5", spelling, "2"], "number") == [0.5, None, 2]


def test_none_and_a_dash_may_name_categories(column):
    assert column(["car", "None", "-", "NA", ""], "key") == ["car", "None", "-", None, None]


def test_missing_values_replace_the_usual_ones(column):
    assert column(["EU", "NA", ""], "key", missing_values=[]) == ["EU", "NA", None]
    assert column(["1.5", "-999", " -999"], "number", missing_values=["-999"]) == [1.5, None, None]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12,345,678", "7"], [1234.5, 12345678, 7]),
        (["1.234,5", "1.234", "7"], [1234.5, 1234, 7]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1 234,5", "1\u202f234", "1'234"], [1234.5, 1234, 1234]),
        (["12,34,567.5"], [1234567.5]),
        (["12.3%", "0.07%", "100%"], [0.123, 0.0007, 1]),
        (["$1,200.50", "-$3", "($4.5)", "$-1"], [1200.5, -3, -4.5, -1]),
        (["1,5 €", "\N{MINUS SIGN}2"], [1.5, -2]),
        (["1E-3", "+.5", "5.", "-inf"], [0.001, 0.5, 5, -math.inf]),
        (["1,5E-03"], [0.0015]),
        (["007", "+7"], [7, 7]),
        (["9007199254740993", "9007199254740992"], [2**53 + 1, 2**53]),
        (["1", "99999999999999999999"], [1, 1e20]),
    ],
)
def test_spellings_of_numbers(cells, values, column, any_blocks):
    assert column(cells, "number") == values


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y"),
        *("%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%d%b%Y"),
        *("%A, %B %d, %Y", "%Y-%m-%d 00:00:00", "%Y-%m-%dT00:00:00+01:00", "%m/%d/%Y 12:00 AM"),
    ],
)
def test_spellings_of_dates(spelling, column, any_blocks):
    days = [dt.date(2025, 1, 1), dt.date(2025, 3, 4), dt.date(2024, 2, 29), dt.date(1999, 12, 31)]
    assert column([day.strftime(spelling) for day in days], "date") == days


def test_times_for_periods_are_kept_as_written(column, any_blocks):
    cells = ["2025-03-04", "2025-03-04 2:05 PM", "2025-03-04T23:59:58.25-05:00"]
    clocks = [dt.time(), dt.time(14, 5), dt.time(23, 59, 58, 250_000)]
    assert column(cells, "date") == [dt.datetime.combine(dt.date(2025, 3, 4), c) for c in clocks]


def test_a_month_is_text_as_a_key_and_is_no_day(column):
    assert column(["2025-03"], "key") == ["2025-03"]
    assert column(["2025-03", "Apr 2025"], "month") == [dt.date(2025, 3, 1), dt.date(2025, 4, 1)]
    with pytest.raises(ValueError, match=r"'2025-03'.* not a date.*leave out period"):
        column(["2025-03"], "date")


def test_a_spreadsheets_numbers_for_days_are_dates_with_a_note(save, any_blocks):
    source = open_source(save("x\n36526\n45658.75\n45716\n54788\n"))
    days = source.load(["x"], kinds={"x": "date"})["x"].to_pylist()
    assert [*map(str, days)] == ["2000-01-01", "2025-01-01", "2025-02-28", "2049-12-31"]
    assert "45658 is 2025-01-01" in source.notes[0]


@pytest.mark.parametrize(
    "cells",
    [["23742"], ["20089"], ["250101"], ["45658", "2025-01-13"]],
    ids=["SAS", "Unix", "yymmdd", "half converted"],
)
def test_other_numbers_are_no_dates(cells, column):
    with pytest.raises(ValueError, match="not a date"):
        column(cells, "month")


def test_an_ambiguous_date_names_its_option(column, any_blocks):
    cells = ["01/01/2025"] * 5 + ["03/04/2025"]
    with pytest.raises(ValueError, match=r"Line 7 .*2025-04-03 or 2025-03-04.*date_order"):
        column(cells, "key")
    assert column(cells, "key", date_order="dmy")[-1] == dt.date(2025, 4, 3)
    assert column(cells, "key", date_order="mdy")[-1] == dt.date(2025, 3, 4)
    assert column(["25/03/04"], "key", date_order="ymd") == [dt.date(2025, 3, 4)]


@pytest.mark.parametrize(("cell", "delimiter"), [("1,234", "\t"), ("1,234", ";"), ("1.234", ";")])
def test_an_ambiguous_number_names_its_option(cell, delimiter, column, any_blocks):
    cells = ["5"] * 9 + [cell]
    with pytest.raises(ValueError, match=rf"Line 11 of x.csv has '{cell}'.*Set decimal"):
        column(cells, "number", delimiter)
    values = {column(cells, "number", delimiter, decimal=mark)[-1] for mark in ".,"}
    assert values == {1.234, 1234}


def test_another_column_settles_the_decimal_mark(save):
    kinds = {"amount": "number"}
    assert load(save("amount;rate\n1.234;0,5\n"), kinds) == {"amount": [1234]}
    assert load(save('amount,rate\n"1,234",0.5\n'), kinds) == {"amount": [1234]}


@pytest.mark.parametrize(
    ("kind", "first", "late", "values"),
    [
        ("number", "1", "2.5", (1, 2.5)),
        ("number", "1", "2,5", (1, 2.5)),
        ("number", "", "0.5", (None, 0.5)),
        ("any", "1", "2.5", (1, 2.5)),
        ("any", "10115", "01067", ("10115", "01067")),
        ("label", "0", "yes", (False, True)),
        ("id", "7", "007", ("7", "007")),
        ("id", "7", "0x7", ("7", "0x7")),
        ("id", "7", "1e3", ("7", "1e3")),
        ("id", "7", "9007199254740993", (7, 2**53 + 1)),
        ("id", "7", "18446744073709551617", ("7", "18446744073709551617")),
        ("key", "7", "A7", ("7", "A7")),
        ("key", "1.1", "1.10", ("1.1", "1.10")),
        ("key", "03/04/2025", "13/04/2025", (dt.date(2025, 4, 3), dt.date(2025, 4, 13))),
        ("key", "03/04/2025", "04/13/2025", (dt.date(2025, 3, 4), dt.date(2025, 4, 13))),
    ],
)
def test_a_late_cell_decides_for_the_whole_column(kind, first, late, values, column, any_blocks):
    assert column([first] * 20 + [late], kind) == [values[0]] * 20 + [values[1]]


def test_a_late_change_in_a_large_file(save):
    text = "city,x\n" + "Bonn,1\n" * 400_000 + "Köln,2.5\n"
    source = open_source(save(text.encode("cp1252")))
    table = source.load(["city", "x"])
    assert table.slice(399_999).to_pydict() == {"city": ["Bonn", "Köln"], "x": [1, 2.5]}
    assert source.notes == ["x.csv is not UTF-8, and is read as Windows-1252."]
    assert source.locate(400_000) == "line 400,002 of x.csv"


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("number", "0.5", "oops"),
        ("number", "0.5", "0,5"),
        ("number", "0.5", "1,23.4"),
        ("number", "1", "#DIV/0!"),
        ("label", "1", "l"),
        ("any", "0.5", "O.5"),
        ("any", "12", "l2"),
        ("date", "2025-02-28", "2025-02-30"),
        ("date", "2025-02-28", "2025-02-28 24:30"),
        ("key", "13/01/2025", "01/13/2025"),
    ],
)
def test_a_bad_cell_is_reported_with_its_line_and_column(kind, good, bad, column, any_blocks):
    with pytest.raises(ValueError, match=f"Line 12 of x.csv has '{bad}' in the column 'x'"):
        column([good] * 10 + [bad, good], kind)


def test_integers_with_much_text_are_categories(save):
    source = open_source(save("children\n" + "0\n1\n2\n3+\n" * 5))
    assert source.load(["children"])["children"].to_pylist() == ["0", "1", "2", "3+"] * 5
    assert "Line 5 of x.csv has '3+'" in source.notes[0]


def test_a_row_of_totals_is_noted_and_a_customer_of_that_name_is_kept(save):
    source = open_source(save("k,x\na,1\nb,2\nTotal,3\n"))
    assert source.load(["x"])["x"].to_pylist() == [1, 2]
    assert source.notes == ["x.csv ends with a row of totals, which is skipped."]
    assert load(save("k,x\nTotal,1\nb,2\nTotal,3\n"), {"x": "any"}) == {"x": [1, 2, 3]}


AMOUNTS = [n % 7 + 0.25 for n in range(40)]


@pytest.mark.parametrize(
    "last", ["Total,0.5,7", *(f"{start},{sum(AMOUNTS)},7" for start in ("", "Yhteensä", "40"))]
)
@pytest.mark.parametrize("spell", [str, lambda text: text.replace(",", ";").replace(".", ",")])
def test_a_last_row_with_one_sign_of_totals_is_left_to_the_user(last, spell, save, any_blocks):
    rows = (f"a,{amount},{n}" for n, amount in enumerate(AMOUNTS))
    path = save(spell(lines("k,x,n", *rows, last, ",,")))
    with pytest.raises(ValueError, match=r"Line 42 of x\.csv, the last, .* set totals"):
        load(path, {"n": "any"})
    assert load(mc.Files(path, totals="keep"), {"n": "any"}) == {"n": [*range(40), 7]}
    source = open_source(mc.Files(path, totals="skip"))
    assert source.load(["n"])["n"].to_pylist() == list(range(40))
    assert source.notes == ["x.csv ends with a row of totals, which is skipped."]


@pytest.mark.parametrize(
    "values", [[*AMOUNTS, sum(AMOUNTS) + 1], [1, 2, 3], [1, 1, 1, 3], [0] * 40 + [1, 1], [0, 0, 5]]
)
def test_a_last_row_that_is_large_or_a_sum_by_chance_is_kept(values, column, any_blocks):
    assert column(values, "number") == column(values, "number", totals="skip") == values


@pytest.mark.parametrize("month", ["03.2025", "12.2024", "2025.03"])
def test_a_month_with_a_dot_does_not_settle_the_decimal_mark(month, save):
    with pytest.raises(ValueError, match="Set decimal"):
        load(save(f"month;x\n{month};850\n{month};1.200\n"), {"x": "number"})


def test_text_columns_stay_text(column):
    assert column(["1", "2", "other"], "label", text_columns=["X"]) == ["1", "2", "other"]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_lines_count_titles_empty_rows_and_breaks_within_cells(ending, save, any_blocks):
    text = 'Title\n\nnote,x\n"a\nb",1\n\n,\nc,2\nd,oops\n'.replace("\n", ending)
    source = open_source(save(text))
    assert [source.locate(row) for row in range(3)] == [f"line {n} of x.csv" for n in (4, 8, 9)]
    with pytest.raises(ValueError, match=r"Line 9 of x\.csv has 'oops'"):
        source.load(["x"], kinds={"x": "number"})


def test_a_row_is_missing_rather_than_empty_if_another_column_has_a_cell(save):
    assert load(save("n,x\n1,5\n2,\n,\n3,NA\n"), {"x": "number"}) == {"x": [5, None, None]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "x.csv is empty"),
        ("\n \n;;\n", "x.csv is empty"),
        ("1,0.5\n0,0.25\n", "has no header"),
        ("n,x\n1,2\n3\n4,5\n", "Line 3 of x.csv has 1 cell where 2 are expected"),
        ("n,x\n1,2\n3,4,5\n4,5\n", "Line 3 of x.csv has 3 cells"),
        ("n,x\n1,0,5\n0,0,25\n", "Line 2 of x.csv has 3 cells"),
        ("n,x\n" + "1,2,\n" * 200 + "1,2,3\n", "Line 202 of x.csv has 3 cells"),
        ('n,x\n1,2\n"a,3\n4,5\n', "Line 3 of x.csv opens a quote"),
        ('n,x\n1,2\n"a,3\n4,5\n"b,6\n', "Line 3 of x.csv opens a quote"),
        ('n,x\n1,2\n3,"4', "Line 3 of x.csv opens a quote"),
        ("n,x\n1,2\n(1 row affected)\n", "Line 3 of x.csv has 1 cell"),
        ("n,x,x\n1,2,3\n", "2 columns named 'x'"),
        ("n,y\n1,2\n", "x.csv has no such column"),
        (b"\0\1\2\3" * 9, "set encoding"),
        (gzip.compress(b"n,x\n" + b"1,2\n" * 99, mtime=0)[:-9], "cut or damaged"),
        (b"PK\x03\x04 and so on", "workbook"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_broken_file_is_refused(content, message, save, any_blocks):
    with pytest.raises(ValueError, match=message):
        load(save(content), {"x": "number"})


@pytest.mark.parametrize("before", ["", "n,x\n", "n,x\n" + "1,2\n" * 100_000], ids=len)
def test_a_line_past_the_limit_is_refused(before, save):
    line = before.count("\n") + 1
    with pytest.raises(ValueError, match=f"Line {line:,} of x.csv is longer than 1,048,576 bytes"):
        load(save(before + "a" * (2**20 - 1) + ",1\n"), {"x": "number"})


def test_bytes_of_another_encoding_are_refused_with_their_line(save, any_blocks):
    with pytest.raises(ValueError, match=r"Line 3 of x\.csv is not valid utf-8"):
        load(mc.Files(save(b"n,x\na,1\n\x81,2\n"), encoding="utf-8"), {"x": "number"})


def test_a_header_past_the_limit_is_refused(save):
    with pytest.raises(ValueError, match="no header in its first 1,048,576 bytes"):
        open_source(save("\n" * 3_000_000 + "n,x\n1,2\n"))


def test_evaluate_starts_again_where_a_late_row_changes_the_types(save):
    path = save("y;p;k\n" + "no;1;7\nyes;2;7\n" * 100_000 + "no;2,5;007\nyes;1,5;007\n")
    table = mc.evaluate(path, "auc", y_true="y", y_pred="p", by="k", memory_limit="4MB")
    found = [(row["k"], row["value"], row["rows"]) for row in table.to_dicts()]
    assert found == [("007", 0, 2), ("7", 1, 200_000)]


def test_a_line_at_the_limit_is_read(save):
    assert load(save("n,x\n" + "a" * (2**20 - 2) + ",1\nb,2\n"), {"x": "number"}) == {"x": [1, 2]}


def test_options_settle_the_layout(save):
    path = save("a:b\nx:y\n1:ő\n".encode("cp1250"))
    files = mc.Files(path, delimiter=":", header_line=2, encoding="cp1250")
    assert load(files, {"x": "any", "y": "any"}) == {"x": [1], "y": ["ő"]}


def test_files_of_a_folder_may_be_saved_differently(save):
    save("id,x\n1,2\n", "a.csv")
    save("Title\nX;extra;ID\n0,5;;007\n", "b.csv")
    save("", "c.csv")
    save("x\tid\n", "d.tsv")
    assert load(".", {"id": "id", "x": "number"}) == {"id": ["1", "007"], "x": [2, 0.5]}
    with pytest.raises(ValueError, match=r"a\.csv has no column 'extra'"):
        load(".", {"extra": "any"})


def test_a_later_file_settles_the_dates_of_an_earlier_one(save):
    save("day,x\n03/04/2025,1\n", "a.csv")
    save("day,x\n13/04/2025,1\n", "b.csv")
    assert load("*.csv", {"day": "key"}) == {"day": [dt.date(2025, 4, 3), dt.date(2025, 4, 13)]}


@pytest.mark.parametrize(
    "options",
    [
        {"delimiter": ";;"},
        {"decimal": ";"},
        {"encoding": "zip"},
        {"date_order": "dym"},
        {"header_line": 0},
        {"missing_values": "NA"},
        {"text_columns": [1]},
    ],
)
def test_a_bad_option_is_refused_by_name(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} is"):
        mc.Files("x.csv", **options)
