"""Rules against published figures and against exact fractions, in every form of baskets."""

import itertools
import json
from collections import Counter
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import containers
import metricore as mc

MEASURES = ["support", "confidence", "lift", "leverage", "conviction"]
FIVE = [list(basket) for basket in ("ab", "ab", "abc", "b", "c")]


def values_of(table):
    return np.column_stack([table[name] for name in MEASURES])


def sides_of(table):
    return list(zip(table["antecedent"], table["consequent"], strict=True))


def exact_measures(matrix, antecedent, consequent):
    before, after, both = (
        Fraction(int(matrix[:, list(items)].all(axis=1).sum()), len(matrix))
        for items in (antecedent, consequent, [*antecedent, *consequent])
    )

    def ratio(top, bottom):
        return float(top / bottom) if bottom else np.inf if top else np.nan

    conviction = ratio(1 - after, 1 - both / before) if before else np.nan
    lift, leverage = ratio(both, before * after), float(both - before * after)
    return [float(both), ratio(both, before), lift, leverage, conviction]


def random_matrix(baskets, items):
    """From common items down to ones that are kept as lists, which also tend to come together."""
    rng = np.random.default_rng(baskets)
    is_large = rng.random((baskets, 1)) < 0.004
    matrix = rng.random((baskets, items)) < np.geomspace(0.7, 1e-4, items) + 0.3 * is_large
    matrix[-1] = True
    return matrix


def as_lists(matrix):
    """In falling order, and with repeats."""
    lists = [[] for _ in matrix]
    for row, item in np.argwhere(matrix)[::-1].tolist():
        lists[row] += [item] * (1 + (row % 3 == 0))
    return lists


def test_the_five_baskets():
    table = mc.association.rule_metrics(FIVE, [(["a"], ["b"]), ("b", {"a"})])
    assert table.columns == ["antecedent", "consequent", *MEASURES]
    assert sides_of(table) == [(("a",), ("b",)), (("b",), ("a",))]
    expected = [[3 / 5, 1, 5 / 4, 3 / 25, np.inf], [3 / 5, 3 / 4, 5 / 4, 3 / 25, 8 / 5]]
    assert values_of(table).tolist() == expected
    assert mc.association.pair_rules(FIVE, min_confidence=0.75).to_dicts() == table.to_dicts()


@pytest.mark.parametrize(
    ("count", "baskets", "share"),
    [(7, 100, 0.07), (7, 100, np.float32(0.07)), (5, 6, 5 / 6), (1, 3, Fraction(1, 3))],
)
def test_a_threshold_that_is_met_exactly(count, baskets, share):
    lists = [["a", "b"]] * count + [["a"]] * (baskets - count)
    assert len(mc.association.pair_rules(lists, min_support=share, min_confidence=share)) == 2
    assert len(mc.association.pair_rules(lists, min_confidence=float(share) + 1e-7)) == 1
    assert len(mc.association.pair_rules(lists, min_support=float(share) + 1e-7)) == 0


@pytest.mark.parametrize("baskets", [FIVE, [[], []], np.zeros((3, 0)), sparse.csr_array((3, 4))])
def test_the_table_is_empty_when_no_rule_qualifies(baskets):
    for table in (
        mc.association.pair_rules(baskets, min_support=0.9),
        mc.association.rule_metrics(baskets, []),
    ):
        assert (len(table), table.columns[2:]) == (0, MEASURES)


@pytest.mark.parametrize(("baskets", "items"), [(1, 5), (63, 64), (2049, 131), (34_000, 24)])
def test_rules_match_exact_fractions(baskets, items, every_runtime):
    matrix, rng = random_matrix(baskets, items), np.random.default_rng(0)
    chosen = [rng.choice(items, rng.integers(2, 6), replace=False).tolist() for _ in range(60)]
    rules = [(row[: len(row) // 2], row[len(row) // 2 :]) for row in chosen]
    expected = [exact_measures(matrix, *rule) for rule in rules]
    np.testing.assert_array_equal(
        values_of(mc.association.rule_metrics(as_lists(matrix), rules)), expected
    )
    for form in (matrix, np.asfortranarray(matrix), sparse.csr_array(matrix)):
        for table in every_runtime(lambda form=form: mc.association.rule_metrics(form, rules)):
            np.testing.assert_array_equal(values_of(table), expected)


@pytest.mark.parametrize(("baskets", "items"), [(20_000, 12), (3000, 400), (400, 2100)])
def test_all_pairs_match_a_matrix_product(baskets, items):
    matrix = (
        random_matrix(baskets, items)
        if items < 100
        else sparse.random_array((baskets, items), density=4 / items, random_state=0).toarray() > 0
    )
    matrix[np.arange(items) % baskets, np.arange(items)] = True
    rows = sparse.csr_array(matrix, dtype=int)
    both = (rows.T @ rows).toarray()
    qualifies = (both > 0) & (10 * both >= (1 if items < 1000 else 10) * np.diag(both)[:, None])
    expected = {((a,), (b,)): both[a, b] / baskets for a, b in np.argwhere(qualifies) if a != b}
    for form in (matrix, rows, as_lists(matrix)):
        confidence = 0.1 if items < 1000 else 1
        table = mc.association.pair_rules(form, min_support=0, min_confidence=confidence)
        assert len(table) == len(expected) > 0
        assert dict(zip(sides_of(table), table["support"], strict=True)) == expected
        assert np.all(np.diff(table["support"]) <= 0)


@containers.each(containers.MATRICES)
@pytest.mark.parametrize("dtype", [np.int16, np.float32])
def test_a_matrix_in_any_container(convert, dtype):
    matrix = random_matrix(200, 5)
    baskets = convert(matrix.astype(dtype))
    if isinstance(baskets, list):
        with pytest.raises(ValueError, match="looks like a 0/1 matrix"):
            mc.association.pair_rules(baskets)
    else:
        expected = values_of(mc.association.pair_rules(matrix))
        np.testing.assert_array_equal(values_of(mc.association.pair_rules(baskets)), expected)


@pytest.mark.parametrize("make_table", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_tables_long_and_wide(make_table):
    expected = mc.association.pair_rules(FIVE).to_dicts()
    rows = sorted((item, f"order {row}") for row, basket in enumerate(FIVE) for item in basket * 2)
    long = make_table({"sku": [row[0] for row in rows], "order": [row[1] for row in rows]})
    assert mc.association.pair_rules(long, basket="order", item="sku").to_dicts() == expected
    wide = make_table({item: [item in basket for basket in FIVE] for item in "abc"})
    assert mc.association.pair_rules(wide).to_dicts() == expected
    with pytest.raises(ValueError, match="name its columns in basket and item"):
        mc.association.pair_rules(long)
    with pytest.raises(ValueError, match="item is None"):
        mc.association.pair_rules(long, basket="order")


@pytest.mark.parametrize("convert", [iter, pd.Series, pl.Series, pa.array, lambda x: map(set, x)])
def test_lists_in_any_container(convert):
    table = mc.association.rule_metrics(convert(FIVE), [("a", "b")])
    assert table["support"].tolist() == [0.6]


def test_a_sparse_matrix_with_stored_zeros_and_a_trillion_columns():
    last = 10**12 - 1
    rows = sparse.csr_array(([1, 1, 1, 0], [5, last, 5, last], [0, 2, 4]), shape=(2, last + 1))
    assert mc.association.rule_metrics(rows, [(5, last)])["confidence"].tolist() == [0.5]


def test_an_item_that_no_basket_has():
    with pytest.warns(mc.UndefinedMetricWarning, match="'z'"):
        table = mc.association.rule_metrics(FIVE, [(["a", "z"], "b"), ("a", "z")])
    np.testing.assert_array_equal(
        values_of(table), [[0, np.nan, np.nan, 0, np.nan], [0, 0, np.nan, 0, 1]]
    )
    assert "lift is 0/0, so nan, for 2 of 2 rules." in table.notes


@pytest.mark.parametrize(
    ("baskets", "rules", "message"),
    [
        ([], [], "empty"),
        (["ab", "c"], [], "'ab' at row 0"),
        ([["a"], [], ["b", None]], [], "missing item at row 2"),
        ([["a"], [np.nan]], [], "missing item at row 1"),
        ([[["a"]]], [], "unusable item"),
        (np.array([[0, 1], [2, 0]]), [(0, 1)], "non-binary value, at row 1, column 0"),
        (np.array([[0, np.nan], [1, 0]], order="F"), [(0, 1)], "NaN value, at row 0, column 1"),
        (sparse.csr_array([[0, 1], [3, 0]]), [], "value 3 at row 1"),
        (sparse.csr_array(([1, 1], [0, 7], [0, 2]), shape=(1, 2)), [(0, 1)], "broken"),
        (FIVE, ("a", "b"), "position 0"),
        (FIVE, [("a", "b"), ([], "b")], "position 1"),
        (FIVE, [(["a", "b"], "b")], "none on both"),
    ],
)
def test_bad_input_is_named(baskets, rules, message):
    with pytest.raises(ValueError, match=message):
        mc.association.rule_metrics(baskets, rules)


def test_groceries(shared_data):
    folder = shared_data / "groceries"
    baskets = [line.split(",") for line in (folder / "baskets.csv").read_text().splitlines()]
    rules = json.loads((folder / "expected.json").read_text())["rules"]
    table = mc.association.rule_metrics(
        baskets, [(r["antecedent"], r["consequent"]) for r in rules]
    )
    expected = [[rule[name] for name in MEASURES] for rule in rules]
    np.testing.assert_allclose(values_of(table), expected, rtol=1e-12)


def test_all_pairs_of_groceries(shared_data):
    lines = (shared_data / "groceries" / "baskets.csv").read_text().splitlines()
    baskets = [line.split(",") for line in lines]
    items = Counter(itertools.chain.from_iterable(baskets))
    pairs = Counter(pair for basket in baskets for pair in itertools.permutations(basket, 2))
    expected = {
        ((a,), (b,)) for (a, b), n in pairs.items() if 100 * n >= len(lines) and 10 * n >= items[a]
    }
    table = mc.association.pair_rules(baskets, min_support=0.01, min_confidence=0.1)
    assert set(sides_of(table)) == expected


@pytest.mark.parametrize(
    ("baskets", "message"),
    [
        ({"a": 1, "b": 1}, r"baskets\['a'\] is of type int"),
        ({"a": [[1], [0]], "b": [[1], [1]]}, "not of equally long columns"),
        ({"a": np.ma.array([1, 1], mask=[0, 1]), "b": [1, 0]}, "masked"),
        ({"first": {"a", "b"}, "second": {"b"}}, r"pass its values\(\)"),
        ({"first": ["a", "b"], "second": ["b", "c"]}, r"pass its values\(\)"),
        (pl.DataFrame({"a": np.eye(2, dtype=int)}), "column of lists|containers"),
        ([[True, False], [False, True]], "looks like a 0/1 matrix"),
    ],
)
def test_what_only_resembles_a_table_of_flags(baskets, message):
    with pytest.raises(ValueError, match=message):
        mc.association.rule_metrics(baskets, [("a", "b")])


def test_one_column_cannot_be_both_basket_and_item():
    with pytest.raises(ValueError, match="both 'sku'"):
        mc.association.pair_rules({"sku": [1, 2]}, basket="sku", item="sku")


def test_an_item_may_come_in_two_types():
    day = np.datetime64("2020-01-01")
    table = mc.association.pair_rules([[day, "a"], [day.item(), "a"]])
    assert table["support"].tolist() == [1, 1]


@pytest.mark.parametrize(("item", "known"), [("1", 1), ("Milk", "milk"), (" milk", "milk")])
def test_an_item_of_a_rule_in_another_spelling_is_refused(item, known):
    with pytest.raises(ValueError, match=f"the item {item!r} where baskets has {known!r}"):
        mc.association.rule_metrics([[known, 5], [5]], [([item], [5])])


def test_an_item_that_the_baskets_spell_in_two_ways_is_refused():
    with pytest.raises(ValueError, match="both 7 and '7'"):
        mc.association.pair_rules([[7, 8], ["7", 8]])
    rows = {"order": [1, 1, 2], "sku": ["milk", "tea", " milk"]}
    with pytest.raises(ValueError, match="both ' milk' and 'milk'"):
        mc.association.pair_rules(rows, basket="order", item="sku")
