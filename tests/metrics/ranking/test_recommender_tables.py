"""What the three functions for recommenders share: users, models, coverage and intervals."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import metricore as mc
from metricore.ranking import evaluate_embeddings, evaluate_scores, evaluate_top_k

USERS, ITEMS = 60, 30
RNG = np.random.default_rng(0)
GRADES = RNG.integers(1, 4, (USERS, ITEMS)) * (RNG.random((USERS, ITEMS)) < 0.08)
SEEN = (RNG.random((USERS, ITEMS)) < 0.2) & (GRADES == 0)
TRAITS = RNG.normal(size=(ITEMS, 8))
TASTES = {name: GRADES @ TRAITS + RNG.normal(0, 3, (USERS, 8)) for name in ("old", "new", "next")}
WEIGHTS = RNG.uniform(1, 3, USERS)
IDS = [f"user {number}" for number in RNG.permutation(USERS)]
RELEVANT = [{item: row[item] for item in np.flatnonzero(row)} for row in GRADES]
EXCLUDE = [*map(np.flatnonzero, SEEN)]
METRICS = ["ndcg@5", "hit_rate@3", "dcg", "map"]

#: For each function: its input for a model's embeddings, and the call.
ROUTES = {
    "lists": (lambda tastes: np.argsort(-tastes @ TRAITS.T), evaluate_top_k),
    "scores": (lambda tastes: tastes @ TRAITS.T, evaluate_scores),
    "embeddings": (
        lambda tastes: tastes,
        lambda relevant, users, *metrics, **options: evaluate_embeddings(
            relevant, users, TRAITS, *metrics, **options
        ),
    ),
}


@pytest.fixture(params=ROUTES)
def route(request):
    make, evaluate = ROUTES[request.param]
    return {name: make(tastes) for name, tastes in TASTES.items()}, evaluate


def shuffled(values, seed, container=dict):
    order = np.random.default_rng(seed).permutation(USERS)
    return container({IDS[user]: values[user] for user in order})


def long_table():
    users, _ = np.nonzero(~SEEN)
    scores = {name: (tastes @ TRAITS.T)[~SEEN] for name, tastes in TASTES.items()}
    return {"user": np.array(IDS)[users], "y": GRADES[~SEEN], "weight": WEIGHTS[users], **scores}


def by_user(model):
    data = long_table()
    table = mc.ranking.evaluate_queries(
        data["y"], data[model], "ndcg@5", group=data["user"], per_query=True
    )
    values = dict(zip(table["query"], table["value"], strict=True))
    return np.array([values[user] for user in IDS])


def assert_same_table(found, expected):
    pd.testing.assert_frame_equal(found.to_pandas(), expected.to_pandas(), rtol=1e-11)


@pytest.mark.parametrize("container", [dict, pd.Series])
def test_every_input_is_paired_by_user(route, container):
    models, evaluate = route
    found = evaluate(
        shuffled(RELEVANT, 1, container),
        shuffled(models["new"], 2, container),
        METRICS,
        exclude=shuffled(EXCLUDE, 3, container),
        sample_weight=shuffled(WEIGHTS, 4, container),
        per_query=True,
    )
    data = long_table()
    roles = {"group": data["user"], "sample_weight": data["weight"], "per_query": True}
    assert_same_table(found, mc.ranking.evaluate_queries(data["y"], data["new"], METRICS, **roles))


def test_integer_keys_are_the_rows_of_matrices(route):
    models, evaluate = route
    tested = [41, 7, 19]
    arguments = {user: RELEVANT[user] for user in tested}, models["new"], "ndcg@5"
    with pytest.raises(ValueError, match=r"Row i of .* is taken as user i. 57 of 60 users"):
        evaluate(*arguments)
    for exclude in (sparse.csr_array(SEEN), dict(reversed([*enumerate(EXCLUDE)]))):
        table = evaluate(*arguments, exclude=exclude, absent="skip", per_query=True)
        assert table["query"].tolist() == sorted(tested)
        assert table["value"] == pytest.approx(by_user("new")[sorted(tested)])


def test_keys_that_could_be_rows_or_their_order_are_an_error(route):
    models, evaluate = route
    with pytest.raises(ValueError, match=r"0 to 59 in another order.* sort relevant by user"):
        evaluate(dict(reversed([*enumerate(RELEVANT)])), models["new"], "mrr")


def test_models_are_scored_on_the_same_users(route):
    models, evaluate = route
    old, new = shuffled(models["old"], 1), shuffled(models["new"], 2)
    lacking = by_user("new").argmax()
    del new[IDS[lacking]]
    arguments = shuffled(RELEVANT, 3), {"old": old, "new": new}, "ndcg@5"
    exclude, values = shuffled(EXCLUDE, 4), np.array([by_user("old"), by_user("new")])
    with pytest.raises(ValueError, match="1 of 60 users are on one side only"):
        evaluate(*arguments)
    skipped = evaluate(*arguments, exclude=exclude, absent="skip")
    assert skipped["value"] == pytest.approx(np.delete(values, lacking, 1).mean(1))
    values[1, lacking] = 0
    filled = evaluate(*arguments, exclude=exclude, absent="zero")
    assert filled["value"] == pytest.approx(values.mean(1))


@pytest.mark.parametrize("container", [np.array, np.ndarray.tolist, pd.DataFrame, enumerate])
def test_a_dict_whose_entries_have_rows_goes_by_model(route, container):
    models, evaluate = route
    given = {name: container(own) for name, own in models.items()}
    given = {name: dict(own) if container is enumerate else own for name, own in given.items()}
    relevant = dict(enumerate(RELEVANT)) if container is enumerate else RELEVANT
    table = evaluate(relevant, given, "mrr")
    assert table["model"].tolist() == [*models]
    assert table["value"].tolist() == [
        evaluate(relevant, own, "mrr")["value"][0] for own in given.values()
    ]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"al": {7: 0.9}}, "dict of single values"),
        ({"al": [(7, 0.9)]}, "pairs of an id and a score"),
        ({3: [[7]]}, r"\[3\] is no model"),
        ({"old": [[7]], "al": [7]}, r"\['al'\] is no model"),
    ],
)
def test_a_dict_that_is_neither_by_user_nor_by_model_is_refused(given, words):
    with pytest.raises(ValueError, match=words):
        evaluate_top_k({"al": [7]}, given, "mrr")


@pytest.mark.parametrize("empty", ["zero", "skip"])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(
    ("function", "settings"),
    [
        (mc.evaluate, {"confidence": 0.9}),
        (mc.evaluate, {"confidence": 0.9, "method": "bootstrap", "resamples": 200, "seed": 3}),
        (mc.compare, {"correction": "holm"}),
        (mc.compare, {"method": "permutation", "resamples": 200, "confidence": 0.8}),
        (mc.compare, {"method": "bootstrap", "resamples": 200}),
    ],
)
def test_intervals_and_tests_are_those_of_a_table(route, function, settings, is_weighted, empty):
    models, evaluate = route
    metrics = {name: mc.metric(name, empty=empty) for name in METRICS}
    roles = {"y_true": "y", "y_pred": [*models], "sample_weight": "weight" if is_weighted else None}
    expected = function(long_table(), metrics, group="user", **roles, **settings)
    found = evaluate(
        shuffled(RELEVANT, 1),
        {name: shuffled(own, len(name)) for name, own in models.items()},
        metrics,
        exclude=shuffled(EXCLUDE, 2),
        sample_weight=shuffled(WEIGHTS, 5) if is_weighted else None,
        compare=function is mc.compare,
        **settings,
    )
    assert_same_table(found, expected)
    assert {note for note in expected.notes if "ntervals" in note} <= {*found.notes}


def test_the_paired_test_is_scipys_and_coverage_has_none(route):
    models, evaluate = route
    arguments = RELEVANT, {"old": models["old"], "new": models["new"]}, ["coverage@1", "ndcg@5"]
    exclude = sparse.csr_array(SEEN)
    table = evaluate(*arguments, exclude=exclude, compare=True)
    tops = (np.where(SEEN, -np.inf, TASTES[name] @ TRAITS.T).argmax(1) for name in ("old", "new"))
    old, new = (len({*own}) / ITEMS for own in tops)
    p_value = stats.ttest_rel(by_user("new"), by_user("old")).pvalue
    assert table["difference"][0] == pytest.approx(new - old)
    assert table["p_value"] == pytest.approx([np.nan, p_value], nan_ok=True)
    assert "coverage@1 has no interval (nan), because it is no mean over queries." in table.notes


def test_the_interval_of_a_hit_rate_counts_a_tie_by_its_chance():
    scores, relevant = np.zeros((100, 10)), [[0]] * 100
    scores[:50, 0] = 1
    row = evaluate_scores(relevant, scores, "hit_rate@1", confidence=0.95).to_dicts()[0]
    assert 0.4 < row["low"] < row["value"] == pytest.approx(0.55)
    assert row["value"] < row["high"] < 0.7


def test_models_may_have_items_of_their_own():
    users, items = {"a": TASTES["old"], "b": TASTES["new"]}, {"b": TRAITS, "a": -TRAITS}
    scores = {"a": -TASTES["old"] @ TRAITS.T, "b": TASTES["new"] @ TRAITS.T}
    expected = evaluate_scores(RELEVANT, scores, METRICS)
    assert_same_table(evaluate_embeddings(RELEVANT, users, items, METRICS), expected)
    with pytest.raises(ValueError, match="Name them alike"):
        evaluate_embeddings(RELEVANT, users, {"a": TRAITS}, METRICS)
    with pytest.raises(ValueError, match="differ in their items"):
        evaluate_embeddings(RELEVANT, users, {"a": TRAITS, "b": TRAITS[1:]}, METRICS)


@pytest.mark.parametrize("name", [str, lambda item: ITEMS - 1 - item, lambda item: 7 * item + 100])
def test_items_with_ids_of_their_own(name):
    ids, tastes = [*map(name, range(ITEMS))], TASTES["new"]
    relevant = [{ids[item]: grade for item, grade in own.items()} for own in RELEVANT]
    options = {"metrics": "ndcg@5", "exclude": [{ids[item] for item in own} for own in EXCLUDE]}
    for table in (
        evaluate_top_k(relevant, np.array(ids)[np.argsort(-tastes @ TRAITS.T)], **options),
        evaluate_scores(relevant, pd.DataFrame(tastes @ TRAITS.T, columns=ids), **options),
        evaluate_embeddings(relevant, tastes, pd.DataFrame(TRAITS, ids), **options),
        evaluate_embeddings(relevant, tastes, dict(zip(ids, TRAITS, strict=True)), **options),
    ):
        assert table["value"][0] == pytest.approx(by_user("new").mean())


def test_exclude_may_lack_users_but_not_all():
    arguments = {"al": [2], "bo": [2]}, {"bo": [1, 2], "al": [1, 2]}, "recall@2"
    assert evaluate_top_k(*arguments, exclude={"al": [1], "cy": [2]}).notes == [
        "1 of 2 users are not in exclude, so they lose no item.",
        "recall@2: 1 of 2 lists end before the cut-off, once excluded items are out. Pass longer "
        "lists.",
    ]
    with pytest.raises(ValueError, match="relevant and exclude share no user"):
        evaluate_top_k(*arguments, exclude={0: [1]})


def test_coverage_of_lists():
    shown = [["a", "b", "c"], ["a"], ["d", "a", "b"]]
    metrics = {"first": "coverage@1", "hits": "hit_rate@1", "both": "Coverage@2"}
    table = evaluate_top_k([["a"]] * 3, shown, metrics, catalogue_size=10, exclude=[["b"], [], []])
    assert dict(zip(table["metric"], table["value"], strict=True)) == {
        "first": 0.2,
        "hits": 2 / 3,
        "both": 0.3,
    }
    with pytest.raises(ValueError, match="no metric named"):
        mc.metric("coverage@10")  # A metric of that name would be hidden here.


@pytest.mark.parametrize(
    ("metrics", "options", "message"),
    [
        ("coverage@1", {}, "Pass catalogue_size"),
        ("coverage@2", {"catalogue_size": 2}, "has 3 items, and catalogue_size is 2"),
        ("coverage@3", {"catalogue_size": 9}, "looks past the 2 columns"),
        ("coverage", {}, "as in 'coverage@10'"),
        (["coverage@1"] * 2, {}, "2 times"),
        (["mrr", "coverage@1"], {"per_query": True}, "one value for all users"),
        ("coverage@1", {"confidence": 0.9}, "one value for all users"),
        ("mrr", {"compare": True}, "two models or more"),
        ("mrr", {"confidence": 0.9, "per_query": True}, "One query has no interval"),
        ("mrr", {"confidence": 95}, "confidence is 95"),
        ("mrr", {"confidence": 0.9, "method": "delong"}, "cannot serve mrr"),
        ("mrr", {"correction": "holm"}, "compare=True"),
    ],
)
def test_requests_that_cannot_be_met(metrics, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate_top_k([[1], [2]], [[1, 2], [3, 2]], metrics, **options)


@pytest.mark.parametrize("form", ["dok", "lil", "csc"])
def test_a_sparse_matrix_of_any_format_goes_by_position(form):
    relevant, nothing = (
        sparse.csr_array(own).asformat(form) for own in (np.eye(2), np.zeros((2, 2)))
    )
    assert evaluate_top_k(relevant, [[0, 1], [0, 1]], "mrr", exclude=nothing)["value"] == [0.75]
    assert evaluate_scores(relevant, [[2, 1], [2, 1]], "mrr")["value"] == [0.75]


def test_a_dense_matrix_of_counts_does_not_pass_for_excluded_ids():
    plays = np.zeros((2, 30), int)
    plays[0, 7], plays[1, 8] = 200, 1
    with pytest.raises(ValueError, match="looks like a dense matrix"):
        evaluate_top_k([[5], [6]], [[7, 5], [8, 6]], "mrr", exclude=plays)


def test_rows_of_any_container_may_differ_in_length():
    shown = {"al": pd.Index([0, 1]), "bo": pd.Index([2])}
    assert evaluate_top_k({"al": pd.Index([1]), "bo": [2]}, shown, "mrr")["value"] == [0.75]
