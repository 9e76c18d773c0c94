"""Files of every version load, and no other bytes do worse than raise ValueError."""

import contextlib
import datetime
import decimal
import fractions
import json
import os
import pickle
import random
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import metricore as mc
from engine.accumulators.accumulator_cases import CASES
from engine.accumulators.stored_cases import (
    FOLDER,
    STORED,
    STORED_ROWS,
    accumulator_of,
    metrics_in,
    packed,
    rows_of,
    unpacked,
)
from metricore._engine.accumulators.states import need_of
from metricore._statistics.stored.container import VERSION
from metricore._statistics.stored.values import from_json, to_json
from processes import open_files_in

FUZZ_ROUNDS = int(os.environ.get("METRICORE_FUZZ_ROUNDS", "120"))


@pytest.fixture
def load(tmp_path):
    def load_bytes(content, **settings):
        (tmp_path / "state").write_bytes(content)
        return mc.Accumulator.load(tmp_path / "state", **settings)

    return load_bytes


def file_of(name):
    return (FOLDER / f"version-{VERSION}" / f"{name}.state").read_bytes()


def members_of(metrics):
    objects = [mc.metric(metric) if isinstance(metric, str) else metric for metric in metrics]
    return objects, [member for metric in objects for member in metric.members]


@pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*/*")), ids=lambda p: f"{p.parent.name}/{p.stem}"
)
def test_a_file_of_any_version_loads_and_takes_more_rows(path):
    metrics, columns = metrics_in(path), STORED[path.stem][1]
    with mc.Accumulator.load(path) as accumulator:
        assert accumulator.rows == STORED_ROWS
        accumulator.update(*rows_of(path.stem, slice(STORED_ROWS, None)))
        if path.stem == "from-logits":
            y_true, shares = columns[0], softmax(columns[1], axis=1)
            expected = [mc.metric(name)(y_true, shares) for name in metrics[:2]]
            expected.append(mc.f1_score(y_true, shares.argmax(axis=1), average="macro"))
        else:
            expected = [metric(*columns) for metric in members_of(metrics)[0]]
        assert list(accumulator.result().values()) == pytest.approx(expected, rel=1e-12)


def test_version_1_keeps_the_alphabets_order_for_weighted_kappa():
    y_true, y_pred = map(list, STORED["labels"][1])
    with mc.Accumulator.load(FOLDER / "version-1" / "labels.state") as accumulator:
        accumulator.update(y_true[STORED_ROWS:], y_pred[STORED_ROWS:])
        kappa = pickle.loads(pickle.dumps(accumulator)).result()["kappa"]
    assert kappa == pytest.approx(mc.cohen_kappa_score(y_true, y_pred, weights="linear"))


def test_every_version_and_every_kind_of_state_has_a_file():
    assert {path.name for path in FOLDER.iterdir()} == {f"version-{v + 1}" for v in range(VERSION)}
    stored = {
        need_of(member, exact).statistic
        for metrics, _, exact in STORED.values()
        for member in members_of(metrics)[1]
    }
    members = members_of([case.metric for case in CASES])[1]
    assert stored >= {need_of(m, exact).statistic for m in members for exact in (True, False)}


@pytest.mark.parametrize("name", STORED)
def test_the_format_changes_only_with_its_version(name, tmp_path):
    accumulator_of(name).save(tmp_path / "state")
    assert unpacked((tmp_path / "state").read_bytes())[0] == unpacked(file_of(name))[0]


def test_an_empty_accumulator_keeps_its_metrics_and_settings(tmp_path):
    metrics = {7: mc.metric("recall_macro", labels=np.array([2, 0]), zero_division=np.nan)}
    mc.Accumulator(metrics, memory_limit="1MB", exact=False).save(tmp_path / "state")
    loaded = mc.Accumulator.load(str(tmp_path / "state"))
    assert repr(loaded) == "<Accumulator([7], memory_limit=1000000, exact=False): 0 rows>"
    loaded.merge(mc.Accumulator(metrics, exact=False)).update([0, 0, 1], [0, 1, 1])
    assert loaded.result() == {7: 0.5}
    assert "memory_limit=50," in repr(mc.Accumulator.load(tmp_path / "state", memory_limit=50))


@pytest.mark.parametrize(
    "value",
    [
        *(None, True, 3, -(2**70), 0.1, np.inf, "é\0\ud800", b"\xff", [1, [2.0]], {"a": 1}),
        *(decimal.Decimal("1.10"), fractions.Fraction(1, 3), datetime.timedelta(3, 2, 1)),
        *(datetime.date(2024, 2, 29), datetime.time(1, 2)),
        datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC),
        *(pd.Period("2024Q1", "Q-MAR"), pd.Interval(-np.inf, 2, "left")),
        pd.Interval(pd.Timedelta(1, "h"), pd.Timedelta(2, "h")),
        pd.Interval(*pd.to_datetime(["2024-01-01", "2024-07-01"]).tz_localize("Europe/Paris")),
    ],
    ids=ascii,
)
def test_a_label_comes_back_with_its_type(value):
    back = from_json(json.loads(json.dumps(to_json(value), allow_nan=False)))
    assert (back, type(back)) == (value, type(value))


@pytest.mark.parametrize(
    "labels", [pd.period_range("2024-01", "2024-03", freq="M"), pd.cut([1, 5, 9], 3)]
)
def test_periods_intervals_and_tuples_as_names_come_back(labels):
    accumulator = mc.Accumulator({("test", (1, 2)): "recall_macro"})
    accumulator.update(labels[[0, 1]], labels[[0, 0]])
    copy = pickle.loads(pickle.dumps(accumulator))
    copy.update(labels[[1, 2]], labels[[1, 2]])
    assert copy.result() == {("test", (1, 2)): pytest.approx((1 + 0.5 + 1) / 3)}


def test_a_value_that_cannot_be_stored_is_refused_and_loses_nothing(tmp_path):
    accumulator = mc.Accumulator({1j: "mae"})
    accumulator.update([1], [3])
    with pytest.raises(TypeError, match="complex, which cannot be stored"):
        accumulator.save(tmp_path / "state")
    assert not list(tmp_path.iterdir())
    assert accumulator.result() == {1j: 2}


def test_a_file_that_is_cut_anywhere_says_so(load):
    content = file_of("quantiles")
    for length in range(len(content)):
        with pytest.raises(ValueError, match="state' is cut short"):
            load(content[:length])


def test_a_changed_bit_anywhere_is_noticed(load):
    content = file_of("quantiles")
    for place in range(len(content)):
        changed = bytearray(content)
        changed[place] ^= 1 << place % 8
        is_newer = int.from_bytes(changed[8:16], "little") > VERSION
        with pytest.raises(ValueError, match="newer" if is_newer else "damaged"):
            load(changed)


def test_a_newer_file_asks_for_an_upgrade(load):
    with pytest.raises(ValueError, match=f"version {VERSION + 1} .* newer .* Upgrade metricore"):
        load(packed(*unpacked(file_of("binary")), VERSION + 1))


def test_a_pickle_is_not_run(load, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    code = pickle.dumps(MakesAFolder())
    with pytest.raises(ValueError, match="is not a saved Accumulator"):
        load(code)
    manifest, _ = unpacked(file_of("values"))
    manifest["arrays"] = [{"name": "0/largest", "type": "object", "shape": [len(code)]}]
    with pytest.raises(ValueError, match="is damaged"):
        load(packed(manifest, code))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "text", [b"", b"[]", b"{}", b"\xff", b"[" * 100_000, b'{"arrays": []}'], ids=len
)
def test_a_manifest_that_is_none_is_damage(load, text):
    with pytest.raises(ValueError, match="is damaged"):
        load(packed(text, b""))


@pytest.mark.parametrize("word", ["group", "group_high"])
def test_group_ids_of_another_type_are_damage(load, word):
    manifest, arrays = unpacked(file_of("groups"))
    for array in manifest["arrays"]:
        if array["name"].endswith(word):
            array["type"] = "float64"
    with pytest.raises(ValueError, match="columns of its groups do not match"):
        load(packed(manifest, arrays))


ODD_VALUES = [
    *(None, True, -1, 0, 1, 2, 3, 7, 2**31, 2**62, 2**64, 0.5, 1e308, "", "x", "roc_auc", "uint8"),
    *([], [0], [1, 0], [0, 1, 2], ["a", 1], [[]], [None], [2**40, 0], {}, {"float": "nan"}),
    *(
        {"decimal": "1e999999999"},
        [{"decimal": "NaN"}],
        {"date": "2024-01-01"},
        {"fraction": [1, 0]},
    ),
]
ODD_NUMBERS = [np.float64(v).tobytes() for v in (np.nan, np.inf, -1, 0, 0.5, 1e308, 2**63)]
ODD_NUMBERS += [np.int64(v).tobytes() for v in (-1, 1, 2**31, 2**62)]


def places_in(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places_in(node[key])


def spoiled(content, rng):
    manifest, arrays = unpacked(content)
    if rng.random() < 0.35:
        arrays = bytearray(arrays)
        for _ in range(rng.choice([1, 1, 4])):
            start = 8 * rng.randrange(len(arrays) // 8)
            arrays[start : start + 8] = rng.choice([*ODD_NUMBERS, rng.randbytes(8)])
        return packed(manifest, bytes(arrays))
    places = list(places_in(manifest[rng.choice(["states"] * 3 + ["metrics", "arrays"])]))
    node, key = rng.choice(places + [(manifest, key) for key in manifest])
    other, other_key = rng.choice(places)
    if rng.random() < 0.15:
        del node[key]
    else:
        node[key] = json.loads(json.dumps(rng.choice([other[other_key], rng.choice(ODD_VALUES)])))
    return packed(manifest, arrays)


@pytest.mark.parametrize("name", STORED)
def test_bad_content_under_a_valid_checksum_raises_at_worst(name, load, tmp_path):
    """What is plausible may load, and then give any number. Files never stay behind."""
    content, rng, refused = file_of(name), random.Random(name), []
    (spill_dir := tmp_path / "spill").mkdir()
    for _ in range(FUZZ_ROUNDS):
        settings = {"memory_limit": rng.choice([None, 200]), "spill_dir": spill_dir}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                accumulator = load(spoiled(content, rng), **settings)
            except ValueError as error:
                refused.append(str(error))
                continue
            with accumulator:
                with contextlib.suppress(ValueError, ArithmeticError):
                    accumulator.result()
                with contextlib.suppress(ValueError, ArithmeticError):
                    accumulator.update(*rows_of(name, slice(STORED_ROWS, None)))
                    accumulator.merge(accumulator_of(name)).result()
    assert len(refused) > FUZZ_ROUNDS / 4
    assert all("state' is damaged: " in message for message in refused)
    assert not open_files_in(spill_dir)
