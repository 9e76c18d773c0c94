import numpy as np
import polars as pl
import pytest

import metricore as mc
from harness import OURS, READ_ONCE, Case, Floor, each_contender, scratch_folder, time_and_check
from reading import read_once

PYTREC_EVAL = "pytrec_eval"
INTEGER_IDS = "the same with integer ids"
TREC_MEASURES = {"ndcg@10": "ndcg_cut_10", "map": "map", "mrr": "recip_rank"}


def search_results(queries=20_000, rows=2_000_000):
    """Ragged queries. No scores tie and no query is empty, so that all peers agree."""
    rng = np.random.default_rng(0)
    query = np.sort(rng.integers(0, queries, rows))
    grades = rng.choice(5, rows, p=[0.5, 0.3, 0.14, 0.04, 0.02])
    ranks = np.argsort(np.argsort(grades + rng.normal(0, 2, rows)))
    return grades, ranks / 2**21, query


def ndcg_by_sorting(grades, scores, query):
    above = np.arange(len(query)) - np.searchsorted(query, query)
    discounts = (above < 10) / np.log2(above + 2)
    found, ideal = (
        np.bincount(query, grades[np.lexsort((-key, query))] * discounts)
        for key in (scores, grades)
    )
    return np.mean(found / ideal)


def as_dicts(values, query):
    borders = np.flatnonzero(np.diff(query)) + 1
    lists = np.split(values, borders)
    return {str(q): {str(d): v for d, v in enumerate(own.tolist())} for q, own in enumerate(lists)}


def means_of(per_query, measures):
    return [np.mean([values[measure] for values in per_query.values()]) for measure in measures]


def our_ndcg(grades, scores, query):
    return lambda: mc.ranking.ndcg(grades, scores, group=query, k=10)


def pytrec_eval_ndcg(grades, scores, query):
    evaluator = pytest.importorskip("pytrec_eval").RelevanceEvaluator
    qrels, run = as_dicts(grades, query), as_dicts(scores, query)
    return lambda: means_of(evaluator(qrels, ["ndcg_cut_10"]).evaluate(run), ["ndcg_cut_10"])[0]


def catboost_ndcg(grades, scores, query):
    evaluate = pytest.importorskip("catboost.utils").eval_metric
    return lambda: evaluate(grades, scores, "NDCG:top=10", group_id=query)[0]


def ranx_ndcg(grades, scores, query):
    """Compiled, and with its run sorted beforehand."""
    ranx = pytest.importorskip("ranx")
    qrels, run = ranx.Qrels(as_dicts(grades, query)), ranx.Run(as_dicts(scores, query))
    return lambda: ranx.evaluate(qrels, run, "ndcg@10")


def lightgbm_ndcg(grades, scores, query):
    """Its groups and ideal lists are prepared beforehand."""
    lightgbm = pytest.importorskip("lightgbm")
    options = {"objective": "lambdarank", "eval_at": 10, "label_gain": [*range(5)], "verbose": -1}
    features = np.arange(len(grades)).reshape(-1, 1) % 2.0
    data = lightgbm.Dataset(
        features, grades, group=np.bincount(query), init_score=scores, params=options
    )
    booster = lightgbm.Booster(options, data)
    return lambda: booster.eval_train()[0][2]


def impressions(users=200_000, rows=5_000_000):
    rng = np.random.default_rng(0)
    clicks = (rng.random(rows) < 0.15).astype(np.int64)
    return clicks, clicks + rng.normal(0, 1, rows), rng.integers(0, users, rows)


def polars_group_auc(clicks, scores, user):
    frame = pl.DataFrame({"click": clicks, "score": scores, "user": user})
    click, rows, positives = pl.col("click"), pl.col("rows"), pl.col("positives")
    auc = (pl.col("ranks") - positives * (positives + 1) / 2) / (positives * (rows - positives))
    plan = (
        frame.lazy()
        .group_by("user")
        .agg(rows=pl.len(), positives=click.sum(), ranks=(pl.col("score").rank() * click).sum())
        .filter(positives > 0, positives < rows)
        .select((auc * rows).sum() / rows.sum())
    )
    return lambda: plan.collect().item()


def our_group_auc(clicks, scores, user):
    return lambda: mc.group_auc_score(clicks, scores, group=user)


def named_users():
    """The ids both as integers and as text."""
    clicks, scores, user = impressions(1_000_000, 10_000_000)
    return clicks, scores, user, pl.select(pl.format("user_{}", pl.Series(user))).to_series()


def in_batches(clicks, scores, user, rows=100_000):
    def accumulate():
        with mc.Accumulator(["group_auc"]) as accumulator:
            for batch in (slice(first, first + rows) for first in range(0, len(user), rows)):
                accumulator.update(clicks[batch], scores[batch], group=user[batch])
            return accumulator.result()["group_auc"]

    return accumulate


def from_a_file(clicks, scores, user):
    path = scratch_folder() / "clicks.parquet"
    pl.DataFrame({"click": clicks, "score": scores, "user": user}).write_parquet(
        path, compression="snappy"
    )
    columns = {"y_true": "click", "y_pred": "score", "group": "user"}
    return lambda: mc.evaluate(path, "group_auc", **columns, memory_limit="300MB")["value"][0]


def with_text_ids(way, route, most, contain=pl.Series):
    return Case(
        f"group AUC, 1e7 rows of 1e6 users with text ids, {way}",
        named_users,
        expected=lambda clicks, scores, user, _: polars_group_auc(clicks, scores, user)(),
        contenders={OURS: lambda clicks, scores, _, name: route(clicks, scores, contain(name))},
        yardsticks={INTEGER_IDS: lambda clicks, scores, user, _: route(clicks, scores, user)},
        floors=[Floor(INTEGER_IDS, 1 / most, aim=1 / 1.5)],
        fewest_rounds=2,
    )


def trec_files(queries=5000, depth=1000, judged=50):
    rng = np.random.default_rng(0)
    ids = rng.integers(1, 8000, (queries, depth)).cumsum(axis=1)
    lines = pl.DataFrame(
        {
            "query": np.repeat(np.arange(queries), depth),
            "document": rng.permuted(ids, axis=1).ravel(),
            "rank": np.tile(np.arange(depth) + 1, queries),
            "score": (30 - rng.integers(0, 200, ids.shape).cumsum(axis=1) / 1e4).ravel(),
            "grade": rng.integers(0, 4, ids.size),
        }
    ).with_columns(document=pl.format("D{}", "document"), q0=pl.lit("Q0"), tag=pl.lit("bm25"))
    folder = scratch_folder()
    qrels, run = folder / "qrels", folder / "run"
    layout = {"separator": " ", "include_header": False, "float_precision": 4}
    lines.select("query", "q0", "document", "rank", "score", "tag").write_csv(run, **layout)
    pool = lines.filter(rng.random(len(lines)) < judged / depth)
    pool.select("query", "q0", "document", "grade").write_csv(qrels, **layout)
    return qrels, run


def pytrec_eval_files(qrels, run):
    pytrec_eval = pytest.importorskip("pytrec_eval")

    def evaluate():
        with open(qrels) as judged, open(run) as ranked:
            evaluator = pytrec_eval.RelevanceEvaluator(
                pytrec_eval.parse_qrel(judged), TREC_MEASURES.values()
            )
            return means_of(
                evaluator.evaluate(pytrec_eval.parse_run(ranked)), TREC_MEASURES.values()
            )

    return evaluate


def our_files(qrels, run):
    return lambda: mc.ranking.evaluate_trec(qrels, run, list(TREC_MEASURES))["value"]


CASES = [
    Case(
        "NDCG@10, 2e6 rows in 20,000 queries",
        search_results,
        expected=ndcg_by_sorting,
        contenders={
            OURS: our_ndcg,
            PYTREC_EVAL: pytrec_eval_ndcg,
            "CatBoost": catboost_ndcg,
            "ranx": ranx_ndcg,
            "LightGBM": lightgbm_ndcg,
            READ_ONCE: read_once,
        },
        floors=[Floor(PYTREC_EVAL, 50, aim=200), Floor("CatBoost", 50, aim=200)],
    ),
    Case(
        "group AUC, 5e6 shuffled rows of 200,000 users",
        impressions,
        expected=lambda *arguments: polars_group_auc(*arguments)(),
        contenders={OURS: our_group_auc, "polars": polars_group_auc, READ_ONCE: read_once},
        floors=[Floor("polars", 10, aim=40)],
    ),
    with_text_ids("from polars", our_group_auc, 3),
    with_text_ids("as Python's strings", our_group_auc, 3, pl.Series.to_numpy),
    with_text_ids("in an accumulator", in_batches, 2),
    with_text_ids("streamed from Parquet", from_a_file, 2),
    Case(
        "TREC files to three means, 5e6 run lines",
        trec_files,
        expected=lambda *arguments: pytrec_eval_files(*arguments)(),
        contenders={OURS: our_files, PYTREC_EVAL: pytrec_eval_files},
        floors=[Floor(PYTREC_EVAL, 5, aim=20)],
    ),
]


@pytest.mark.filterwarnings("ignore:unsafe cast")  # Numba's, as it compiles ranx.
@each_contender(CASES)
def test_ranking(benchmark, case, contender):
    time_and_check(benchmark, case, contender)
