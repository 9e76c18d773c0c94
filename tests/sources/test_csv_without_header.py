"""A file without a header never loses its first row unnoticed."""

from pathlib import Path

import pytest
from source_cases import evaluate, load, workbook

import metricore as mc
from metricore._cli import main

pytestmark = pytest.mark.usefixtures("scratch_folder")

NAMES = ["k", "y", "p"]


def saved(text, name="a.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return name


@pytest.mark.parametrize(
    "text",
    [
        "a,0,0.25\nb,1,0.5\n",
        "\ufeff\r\na;0;0,25\r\n\r\nb;1;0,5",
        "a, b, c\t0\t0.25\nd, e, f\t1\t0.5\n",
        "1,0,0.25,\n2,1,0.5,\n",
        ",,0.25\nb,1,0.5\n",
        "sep=;\na;0;0,25\nb;1;0,5\n",
        "K,Y,P\na,0,0.25\nb,1,0.5\n",
    ],
)
def test_with_names_every_row_is_read(text):
    assert load(mc.Files(saved(text), column_names=NAMES), "p") == [0.25, 0.5]


def test_names_replace_a_header_and_serve_a_workbook():
    path = saved("Title\nshop,bad,score\na,0,0.25\n")
    assert load(mc.Files(path, column_names=NAMES, header_line=2), "p") == [0.25]
    assert load(mc.Files(workbook(S=[["a", 0, 0.25]]), column_names=NAMES), "p") == [0.25]


@pytest.mark.parametrize("names", [NAMES[:2], [*NAMES, "w"], NAMES[:1]])
def test_the_names_must_be_as_many_as_the_columns(names):
    with pytest.raises(ValueError, match=f"has 3 columns, and column_names has {len(names)}"):
        load(mc.Files(saved("1,0,0.25\n2,1,0.5\n"), column_names=names), "k")


@pytest.mark.parametrize(
    "text",
    ["0,0.25\n1,0.5\n", "ann,0,0.25\nbob,1,0.5\n", "0,1\n1,1\n", "cat,dog\ndog,dog\n", "a,0,0.5\n"],
)
def test_without_names_the_error_has_the_option(text):
    with pytest.raises(ValueError, match=r"column_names in mc.Files"):
        evaluate(saved(text))
    with pytest.raises(ValueError, match=r"column_names in mc.Files"):
        evaluate([saved("y,p\n0,0.1\n1,0.9\n", "b.csv"), "a.csv"])


def test_numbers_that_are_taken_for_names_get_a_note():
    table = evaluate(saved("0,1\n1,1\n0,0\n"), "accuracy", y_true="0", y_pred="1")
    assert "If they are a row, set column_names in mc.Files." in table.notes[0]


def test_the_command_takes_the_names(capsys):
    command = ["evaluate", saved("0,0.25\n1,0.5\n"), "--y-true", "y", "--y-pred", "p"]
    assert (main(command), main([*command, "--column-names", "y", "p"])) == (2, 0)
    assert "--column-names" in capsys.readouterr().err
