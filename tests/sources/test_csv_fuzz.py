"""Random tables in random dialects come back as they were, and damage is never a crash."""

import csv
import datetime as dt
import io
import random
import re

import pytest

from metricore._sources.files import decoding
from metricore._sources.files.records import end_of_whole_records, split_records
from metricore._sources.opening import open_source

WORDS = ["north", "Köln", "a, b", "a;b", "x|y", "a\tb", 'the "best"', "two\nlines", "€ é", "5' 3\""]
TITLES = ["Loans", "Loans, March", "Source: a;b", "# export 2025-01-31", "Rows:,100", ""]
KINDS = {"id": "id", "city": "key", "day": "date", "bad": "label", "score": "number"}


def random_file(rng):
    """Its bytes, and the columns that they stand for."""
    rows, mark = rng.choice([1, 2, 5, 40]), rng.choice(".,")
    columns = {
        "id": [f"0{rng.randrange(99)}" for _ in range(rows)],
        "city": rng.choices(WORDS, k=rows),
        "day": [dt.date(2025, rng.randint(1, 12), rng.randint(13, 28)) for _ in range(rows)],
        "bad": rng.choices([0, 1], k=rows),
        "score": [rng.choice([None, 1, rng.random(), rng.random()]) for _ in range(rows)],
    }
    names = ["bad", *rng.sample(["id", "city", "day", "score"], rng.randint(1, 4))]
    rng.shuffle(names)
    labels = rng.choice([("0", "1"), ("FALSE", "TRUE"), ("no", "yes")])
    date_form, missing = rng.choice(["%F", "%d/%m/%Y", "%b %d, %Y"]), rng.choice(["", "NA", "-"])
    spell = {
        "day": lambda day: day.strftime(date_form),
        "bad": labels.__getitem__,
        "score": lambda score: missing if score is None else str(score).replace(".", mark),
    }
    text, ending = io.StringIO(newline=""), rng.choice(["\n", "\r\n"])
    writer = csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=ending,
    )
    text.writelines(title + ending for title in rng.sample(TITLES, rng.choice([0, 0, 1, 2])))
    writer.writerow(rng.choice([name, name.upper(), f" {name} "]) for name in names)
    for row in range(rows):
        writer.writerow(spell.get(name, str)(columns[name][row]) for name in names)
        if rng.random() < 0.1:
            writer.writerow([""] * rng.choice([0, len(names)]))
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    return text.getvalue().encode(encoding), {name: columns[name] for name in names}


def read(content, names, path, rng, monkeypatch):
    monkeypatch.setattr(decoding, "CHUNK_BYTES", rng.choice([128, 1 << 20]))
    path.write_bytes(content)
    return open_source(path).load(names, kinds=KINDS).to_pydict()


@pytest.mark.sampled(traits=lambda seed: ["any seed"])
@pytest.mark.parametrize("seed", range(4))
def test_a_table_comes_back_from_any_dialect(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    for _ in range(40):
        content, columns = random_file(rng)
        assert read(content, columns, tmp_path / "x.csv", rng, monkeypatch) == columns, content


@pytest.mark.parametrize("seed", range(2))
def test_a_damaged_file_is_read_or_refused_by_name(seed, tmp_path, monkeypatch):
    rng, refusals = random.Random(seed), []
    for _ in range(60):
        content, columns = random_file(rng)
        damaged = bytearray(content)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(damaged) + 1)
            damaged[at : at + rng.randrange(4)] = rng.choices(
                b'",;\t\r\n\0\xff 0.e-%', k=rng.randrange(3)
            )
        try:
            read(damaged, columns, tmp_path / "x.csv", rng, monkeypatch)
        except ValueError as error:
            refusals.append(str(error))
    assert refusals
    assert [message for message in refusals if not re.search(r"x\.csv", message)] == []


def test_text_is_cut_where_pythons_parser_ends_a_record():
    def parse(text):
        return list(csv.reader(io.StringIO(text, newline="")))

    rng = random.Random(0)
    for _ in range(3000):
        text = "".join(rng.choices(['"', '"', ",", "a", "\n", "\r\n", "\r"], k=rng.randrange(16)))
        end = end_of_whole_records(text.encode(), ",")
        records = parse(text)
        assert parse(text[:end]) + parse(text[end:]) == records
        assert len(parse(text[end:])) <= 1
        if end == len(text):
            filled = [[cell.strip() for cell in r] for r in records if "".join(r).strip()]
            assert [record.cells for record in split_records(text.encode(), ",")] == filled
