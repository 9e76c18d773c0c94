"""The core's CSV cells, numbers and word search, beside Python's own."""

import csv
import decimal
import io
import math
import random
import re
import struct

import pyarrow as pa
import pytest

from metricore._metricore.files import CsvCells, lines_with_words
from metricore._sources.files.readings import DECIMALS, EXACT_INTEGERS

pytestmark = pytest.mark.usefixtures("simd_level")


def column(cells, place, nulls=()):
    null_count, *buffers = cells.column(place, nulls)
    array = pa.Array.from_buffers(
        pa.string(), cells.rows, [*map(pa.py_buffer, buffers)], null_count
    )
    array.validate(full=True)
    return array.to_pylist()


def test_any_text_is_split_as_pythons_parser_splits_it():
    rng, pieces = random.Random(0), ['"', '"', ",", ",", "a", "é", "b" * 33, "\n", "\r\n", "\r"]
    compared = 0
    for _ in range(4000):
        text, width = "".join(rng.choices(pieces, k=rng.randrange(24))) + "\n", rng.randint(1, 3)
        cells = CsvCells(text.encode(), ",", width)
        found = [column(cells, place) for place in range(width)]
        if cells.stray_quote is not None:
            assert text.encode()[cells.stray_quote] == ord('"')
            continue
        records = list(csv.reader(io.StringIO(text, newline="")))
        even = [[cell or None for cell in record] for record in records if len(record) == width]
        assert [*map(list, zip(*found, strict=True))] == even, text
        if any(len(record) != width and re.search("[abé]", "".join(record)) for record in records):
            assert cells.has_uneven_rows, text
        compared += 1
    assert compared > 2000


@pytest.mark.parametrize(
    ("text", "at"),
    [
        (b'1,"a\n2,b\n', 2),
        (b'1,"a\n2,"b"\n', 2),
        (b'1,"a\n2" \n3,"b\n', 11),
        (b'1,"a"b\n2,5"\n', None),
    ],
)
def test_a_quote_that_swallows_lines_is_found(text, at):
    assert CsvCells(text, ",", 2).stray_quote == at


def test_spellings_of_null_count_with_and_without_quotes():
    cells = CsvCells(b'NA,1\n"NA",2\nNAB,3\n"",4\n', ",", 2)
    assert column(cells, 0, ["NA"]) == [None, None, "NAB", None]


def random_decimal(rng):
    def digits(most):
        return "".join(rng.choices("0123456789", k=rng.randint(1, most)))

    near = rng.random() * 10 ** rng.randint(-6, 17)
    halfway = (decimal.Decimal(near) + decimal.Decimal(math.nextafter(near, math.inf))) / 2
    forms = [
        repr(near),
        repr(near * 10.0 ** rng.randint(-300, 280)),
        f"{halfway:f}"[: rng.randint(17, 27)],
        f"0.{'0' * rng.randrange(8)}{digits(22)}",
        f"{digits(20)}.{digits(20)}",
        f"{2**53 + rng.randrange(9)}{rng.choice(['', '.', '.0', '.5'])}",
        f".{digits(3)}",
        "0.0",
    ]
    return rng.choice(["", "-"]) + rng.choice(forms)


@pytest.mark.parametrize("mark", ".,")
def test_decimals_are_correctly_rounded(mark):
    rng = random.Random(0)
    texts = [random_decimal(rng) for _ in range(20_000)]
    values = DECIMALS[mark].shortcut(pa.array([text.replace(".", mark) for text in texts]))
    for text, value in zip(texts, values.to_pylist(), strict=True):
        assert struct.pack("d", value) == struct.pack("d", float(text)), text


def test_integers_of_every_length():
    numbers = [
        sign * (10**power + step) for power in range(19) for step in (-1, 0, 7) for sign in (1, -1)
    ]
    numbers += [2**63 - 1, -(2**63)]
    cells = pa.array(["x", *map(str, numbers), None, " 12 "])[1:]
    assert EXACT_INTEGERS.shortcut(cells).to_pylist() == [*numbers, None, 12]


@pytest.mark.parametrize("rows_before", [0, 30])
@pytest.mark.parametrize(
    ("reading", "texts"),
    [
        (
            EXACT_INTEGERS,
            ["007", "-0", "+7", "0x7", "-", " ", "1 2", "1.0", "1:", "/1", str(2**63)],
        ),
        (DECIMALS["."], ["1,5", "1.2.3", "-", ".", "1e", "0.5%", "0.12345678é", "1. 5", "0x1p3"]),
        (DECIMALS[","], ["1.5", "1.234,5", "1,2,3", ","]),
    ],
)
def test_any_other_cell_is_left_to_the_full_reading(reading, texts, rows_before):
    for text in texts:
        with pytest.raises(pa.ArrowInvalid):
            reading.shortcut(pa.array(["1"] * rows_before + [text]))


@pytest.mark.parametrize("words", [["y"], ["sum", "total"], ["sub-total", "итог", "合计", "all"]])
def test_the_lines_with_a_word_are_those_that_a_regex_finds(words):
    rng = random.Random(0)
    pieces = [*words, *(word.title() for word in words if word.isascii()), *'a1é, "\n\r', "." * 29]
    ends = ("(?![a-z0-9])" * word.isascii() for word in words)
    either = "|".join(word + end for word, end in zip(words, ends, strict=True))
    pattern = re.compile(f"(?<![a-z0-9])(?:{either})", re.IGNORECASE | re.ASCII)
    for _ in range(500):
        text = "".join(rng.choices(pieces, k=rng.randrange(30)))
        expected = "".join(f"{line}\n" for line in text.splitlines() if pattern.search(line))
        assert lines_with_words(text.encode(), words).decode() == expected
