import datetime
import json
from html.parser import HTMLParser

import numpy as np
import pytest

import metricore as mc


@pytest.fixture
def table():
    columns = {"model": ["a", "b"], "value": np.array([0.5, np.nan]), "rows": np.array([3, 4])}
    return mc.Table(columns, ["One is undefined."])


def test_rows_hold_plain_python_values(table):
    assert table.to_dicts()[0] == {"model": "a", "value": 0.5, "rows": 3}
    assert [type(value) for value in table.to_dicts()[0].values()] == [str, float, int]
    assert (len(table), table.columns) == (2, ["model", "value", "rows"])


def test_data_frames_have_the_same_columns(table):
    for frame in (table.to_pandas(), table.to_polars()):
        assert list(frame.columns) == table.columns
        for name in table.columns:
            np.testing.assert_array_equal(frame[name].to_list(), table[name])


def test_json_is_strict(table):
    parsed = json.loads(table.to_json(), parse_constant=pytest.fail)
    assert parsed["rows"][1] == {"model": "b", "value": None, "rows": 4}
    assert parsed["notes"] == ["One is undefined."]


def test_times_stay_times():
    table = mc.Table({"day": np.array(["2024-01-02"], "M8[ns]")})
    assert table.to_dicts() == [{"day": datetime.datetime(2024, 1, 2)}]
    assert "2024-01-02" in table.to_json()


def test_a_column_keeps_tuples_and_mixed_values():
    table = mc.Table({"items": [("a",), ("a", "b")], "mixed": [1, "one"]})
    assert table["items"].tolist() == [("a",), ("a", "b")]
    assert table["mixed"].tolist() == [1, "one"]


def test_it_prints_aligned_with_its_notes(table):
    lines = ["model  value  rows", "    a    0.5     3", "    b    nan     4"]
    assert str(table).splitlines() == [*lines, "Note: One is undefined."]


def test_a_long_table_prints_both_ends():
    lines = str(mc.Table({"n": range(1000)})).split()
    assert lines == ["n", *map(str, range(30)), "...", *map(str, range(970, 1000))]


def test_text_cannot_drive_a_terminal_or_a_browser(tmp_path):
    text = "<b>\x1b[2J"
    table = mc.Table({text: [text]}, [text])
    assert "\x1b" not in str(table)
    table.to_html(tmp_path / "table.html")
    for page in (table._repr_html_(), (tmp_path / "table.html").read_text(encoding="utf-8")):
        tags, parser = [], HTMLParser()
        parser.handle_starttag = lambda tag, attributes, tags=tags: tags.append(tag)
        parser.feed(page)
        assert "td" in tags
        assert "b" not in tags


def test_a_table_may_be_empty():
    table = mc.Table({"a": []})
    assert (len(table), table.to_dicts(), str(table)) == (0, [], "a")


def test_misuse_is_refused(table):
    with pytest.raises(ValueError, match="one length"):
        mc.Table({"a": [1], "b": []})
    with pytest.raises(KeyError, match="no column 'valeu'"):
        table["valeu"]


def test_lift_and_calibration_are_tables():
    y_true, y_proba = [0, 1, 0, 1], [0.1, 0.4, 0.6, 0.9]
    assert isinstance(mc.Sweep(y_true, y_proba).lift_table(2), mc.Table)
    assert isinstance(mc.calibration_table(y_true, y_proba, bins=2), mc.Table)
