"""Text in every container is told apart, ordered and matched exactly as Python's strings are."""

import hashlib
import itertools
import pickle
import signal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import metricore as mc
from metricore._core.inputs import as_labels
from metricore._statistics.grouped.ids import digested_by_row, group_ids
from processes import needs_signals


def chunked(array):
    return pa.chunked_array([array[:7], array[7:7], array[7:-3], array[-3:]])


CONTAINERS = {
    "list": list,
    "tuple": tuple,
    "NumPy scalars": lambda texts: list(np.array(texts)),
    "U": np.array,
    "U, strided": lambda texts: np.repeat(texts[::-1], 2)[::-2],
    "U, big-endian": lambda texts: (own := np.array(texts)).astype(own.dtype.newbyteorder(">")),
    "object": lambda texts: np.array(texts, object),
    "StringDType": lambda texts: np.array(texts, np.dtypes.StringDType()),
    "pandas str": lambda texts: pd.Series(texts, dtype="string[pyarrow]"),
    "pandas object": lambda texts: pd.Series(texts, dtype=object),
    "pandas categories": pd.Categorical,
    "pandas categories, mostly unused": lambda texts: pd.Categorical(
        texts, sorted({*texts, *map(str, range(2 * len(texts)))})
    ),
    "polars": pl.Series,
    "polars categories": lambda texts: pl.Series(texts, dtype=pl.Categorical),
    "string": lambda texts: chunked(pa.array(texts)),
    "large_string": lambda texts: pa.array(["?", *texts], pa.large_string())[1:],
    "string_view": lambda texts: chunked(pa.array(texts, pa.string_view())),
    "dictionary": lambda texts: chunked(pa.array(texts).dictionary_encode()),
}
each_container = pytest.mark.parametrize("contain", CONTAINERS.values(), ids=CONTAINERS)


def near_twins():
    """Of every length up to 40 and around a digest's block, and different in one place each."""
    lengths = [*range(41), 122, 123, 124, 251, 252]
    texts = {"x" * length for length in lengths}
    for length in lengths:
        for place in range(0, length, 1 if length < 41 else 11):
            texts |= {"x" * place + odd + "x" * (length - place - 1) for odd in "yé語😀"}
    return sorted({*texts, "a\0b", "a\0\0b", "\0a"})


def drawn(texts, rows):
    return [texts[at] for at in np.random.default_rng(0).integers(0, len(texts), rows)]


@each_container
def test_strings_that_differ_anywhere_are_different_values(contain):
    texts = drawn(near_twins(), 20_000)
    coded = as_labels(contain(texts), "x")
    assert coded.decode().tolist() == texts
    assert len({*coded.values}) == len(coded.values)


@pytest.mark.parametrize("width", range(1, 36))
def test_padded_strings_keep_their_inner_zeros_at_any_width(width):
    texts = ["", *("\0" * gap + "a" for gap in range(width)), *("b" * n for n in range(width))]
    for given in (texts, [text.encode() for text in texts]):
        assert as_labels(np.array(given), "x").decode().tolist() == given
        assert as_labels(np.array(given)[::-1], "x").decode().tolist() == given[::-1]


@pytest.mark.parametrize("contain", [list, pa.array, pl.Series, CONTAINERS["StringDType"]])
def test_zeros_at_the_end_count_where_there_is_no_padding(contain):
    texts = ["a" + "\0" * zeros for zeros in range(100)][::-1]
    data = {"y": np.zeros(100), "p": np.arange(100), "by": contain(texts)}
    table = mc.evaluate(data, "mae", y_true="y", y_pred="p", by="by")
    assert list(table["value"]) == [*range(100)][::-1]


@pytest.mark.parametrize("contain", [list, np.array])
def test_lone_surrogates_are_kept(contain):
    texts = ["\ud83d", "\ude00", "\ud83d\ude00", "😀"]
    assert as_labels(contain(texts), "x").values == texts


def test_arrow_text_that_is_not_utf8_is_rejected():
    broken = pa.array([b"ok", b"\xed\xa0\xbd"]).view(pa.string())
    with pytest.raises(UnicodeDecodeError):
        mc.group_auc_score([0, 1], [0, 1], group=broken)
    for limit in (None, "1MB"):
        with mc.Accumulator("group_auc", memory_limit=limit) as accumulator:
            for _ in range(2):
                with pytest.raises(UnicodeDecodeError):
                    accumulator.update([0, 1], [1, 0], group=broken)
                accumulator.update([0, 1], [0, 1], group=pa.array(["ok", "ok"]))
            assert accumulator.result() == {"group_auc": 1}


@pytest.mark.sampled
@pytest.mark.parametrize("order", [list, sorted])
@pytest.mark.parametrize("contain", [list, np.array, pl.Series])
def test_codes_follow_first_appearance_with_any_number_of_threads(contain, order):
    texts = order(drawn([f"user {number}" for number in range(150_000)], 400_000))
    column, code_of = contain(texts), {}
    expected = [code_of.setdefault(text, len(code_of)) for text in texts]
    for threads in (1, 2, 5):
        mc.set_num_threads(threads)
        assert as_labels(column, "x").codes.tolist() == expected


@pytest.mark.parametrize("contain", [list, CONTAINERS["object"]])
@pytest.mark.parametrize(("odd", "fault"), [(None, "missing"), (np.nan, "NaN"), (1, "non-text")])
def test_one_entry_that_is_no_text_is_found_far_down(contain, odd, fault):
    texts = ["a", "b"] * 50_000
    with pytest.raises(ValueError, match=f"1 {fault}.*row 99998"):
        mc.accuracy_score(contain([*texts[:-2], odd, "a"]), texts)


def test_a_null_in_numpys_strings_is_missing():
    texts = np.array(["a", None, "b"], np.dtypes.StringDType(na_object=None))
    with pytest.raises(ValueError, match=r"1 missing.*row 1"):
        mc.accuracy_score(texts, ["a", "a", "b"])


def test_a_subclass_of_str_keeps_its_own_equality():
    class Caseless(str):
        def __hash__(self):
            return hash(self.lower())

        def __eq__(self, other):
            return self.lower() == other.lower()

    assert mc.group_auc_score([0, 1], [0, 1], group=["a", Caseless("A")]) == 1


@needs_signals
def test_a_signal_handler_that_empties_the_list_does_no_harm():
    texts = [str(number) for number in range(1000)] * 5000
    before = signal.signal(signal.SIGALRM, lambda *_: texts.clear())
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.002)
        assert len(as_labels(texts, "x")) in (0, 5_000_000)
    except ValueError as error:
        assert "changed" in str(error)  # noqa: PT017
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


@each_container
def test_slices_are_in_the_order_of_pythons_strings(contain):
    texts = drawn([*near_twins(), *(f"user {n}" for n in range(3000))], 20_000)
    data = {"y": np.zeros(len(texts)), "by": contain(texts)}
    table = mc.evaluate(data, "mae", y_true="y", y_pred="y", by="by")
    found, sizes = np.unique(np.array(texts, object), return_counts=True)
    assert (list(table["by"]), list(table["rows"])) == (found.tolist(), sizes.tolist())


@each_container
def test_text_ids_give_what_their_numbers_give(contain):
    rng = np.random.default_rng(0)
    user, y, score = rng.integers(0, 500, 5000), rng.integers(0, 2, 5000), rng.random(5000)
    ids = contain([f"user {number:03}" for number in user])
    metrics = ["group_auc", "ndcg@3"]
    assert mc.group_auc_score(y, score, group=ids) == mc.group_auc_score(y, score, group=user)
    by_text, by_number = (
        mc.evaluate(
            {"y": y, "p": score, "id": own}, metrics, y_true="y", y_pred="p", group="id",
            cluster="id", confidence=0.9, method="bootstrap", resamples=100,
        )
        for own in (ids, user)
    )  # fmt: skip
    assert all(list(by_text[name]) == list(by_number[name]) for name in ("value", "low", "high"))
    with mc.Accumulator(metrics) as accumulator:
        accumulator.update(y[:900], score[:900], group=ids[:900])
        accumulator.update(y[900:], score[900:], group=[f"user {n:03}" for n in user[900:]])
        assert [*accumulator.result().values()] == pytest.approx(by_number["value"], rel=1e-14)


@pytest.mark.usefixtures("simd_level")
@pytest.mark.parametrize("as_bytes", [False, True])
def test_streamed_ids_have_the_digests_that_stored_states_hold(as_bytes):
    texts = drawn(near_twins(), 3001)
    spelled = [f"bytes {text.encode().hex()}" if as_bytes else f"text {text}" for text in texts]
    ids = group_ids(as_labels(pa.array([t.encode() for t in texts] if as_bytes else texts), "x"))
    expected = b"".join(hashlib.blake2b(s.encode(), digest_size=16).digest() for s in spelled)
    assert np.stack(ids, axis=1).tobytes() == expected


@pytest.mark.usefixtures("simd_level")
@pytest.mark.parametrize("longest", [16, 17, 300])
@pytest.mark.parametrize("name", ["polars", "string", "large_string", "string_view"])
def test_ids_that_seldom_repeat_have_the_same_digests(name, longest):
    letters = np.random.default_rng(0).integers(33, 127, (5001, longest), np.uint8)
    texts = [own[: row % (longest + 1)].tobytes().decode() for row, own in enumerate(letters)]
    ids = digested_by_row(as_labels(CONTAINERS[name](texts), "x"))
    digests = (hashlib.blake2b(f"text {text}".encode(), digest_size=16) for text in texts)
    assert np.stack(ids, axis=1).tobytes() == b"".join(each.digest() for each in digests)


@pytest.mark.parametrize("twins", [("a", " a"), ("a" * 30, "a" * 30 + "\t"), ("é", "e\u0301")])
def test_ids_in_a_file_that_look_the_same_are_one_group_among_distinct_ones(twins, tmp_path):
    ids = [*map(str, range(9998)), *twins]
    path = tmp_path / "ids.parquet"
    pl.DataFrame({"id": ids, "y": np.arange(10_000) % 2}).write_parquet(path)
    table = mc.evaluate(path, "group_auc", y_true="y", y_pred="y", group="id", memory_limit="50KB")
    assert list(table["value"]) == [1]


@pytest.mark.parametrize("order", [np.arange(4000), np.random.default_rng(0).permutation(4000)])
def test_ids_that_share_one_word_are_two_groups(order):
    """-1 and 2**64 - 1 differ in the second word alone, as two digests might."""
    user, y = np.arange(4000) // 4 - 1, np.arange(4000) % 2
    with mc.Accumulator("group_auc") as accumulator:
        accumulator.update(y[order], y[order], group=user[order])
        accumulator.update([0, 1] * 2, [3, 2] * 2, group=np.full(4, 2**64 - 1, np.uint64))
        assert accumulator.result()["group_auc"] == pytest.approx(1000 / 1001, rel=1e-14)


@pytest.mark.parametrize("limits", [*itertools.product([None, "100KB"], repeat=2)], ids=str)
def test_groups_stay_whole_through_updates_merges_and_pickles(limits):
    rng = np.random.default_rng(0)
    user, y, score = rng.integers(0, 900, 6000), rng.integers(0, 2, 6000), rng.integers(0, 4, 6000)
    names = np.array([f"us{'eé'[number % 7 == 0]}r {number}" for number in user.tolist()])
    first, second = (mc.Accumulator("group_auc", memory_limit=limit) for limit in limits)

    def add(accumulator, start, contain):
        rows = slice(start, start + 1000)
        accumulator.update(y[rows], score[rows], group=contain(names[rows].tolist()))

    def assert_has(accumulator, end):
        expected = mc.group_auc_score(y[:end], score[:end], group=user[:end])
        assert accumulator.result()["group_auc"] == pytest.approx(expected, rel=1e-14)

    add(first, 0, pl.Series)
    add(first, 1000, list)
    assert_has(first, 2000)
    add(second, 2000, pd.Categorical)
    add(second, 3000, pa.array)
    assert_has(first.merge(second), 4000)
    add(first, 4000, np.array)
    assert_has(first, 5000)
    first = pickle.loads(pickle.dumps(first))
    add(first, 5000, pl.Series)
    assert_has(first, 6000)


def test_rows_that_a_merge_left_on_disk_count_beside_later_ones():
    rng, rows = np.random.default_rng(0), 50_000
    columns = rng.integers(3, size=rows), rng.random(rows), None, (np.arange(rows) // 9).astype(str)
    worker, total = mc.Accumulator("ndcg@5", memory_limit="1MB"), mc.Accumulator("ndcg@5")
    with worker, total:
        worker.update(*(None if column is None else column[:-20] for column in columns))
        total.merge(worker)
        total.update(*(None if column is None else column[-20:] for column in columns))
        expected = mc.metric("ndcg@5")(*columns[:2], group=np.arange(rows) // 9)
        assert total.result() == {"ndcg@5": pytest.approx(expected, rel=1e-12)}


def test_a_metric_bound_to_text_pickles():
    bound = pickle.loads(pickle.dumps(mc.metric("accuracy").bind(["a", "b", "b", "c"])))
    assert bound(["a", "b", "c", "c"]) == 0.75
