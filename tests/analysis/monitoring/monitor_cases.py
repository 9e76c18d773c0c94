import numpy as np

TABLES = ("distributions", "lift", "confusion", "reference", "bins")


def figures_of(result, variable):
    rows = [row for row in result.to_dicts() if row["variable"] == variable]
    return {(row[result.by], row["metric"]): row["value"] for row in rows}


def counts_of(result, variable):
    counts = {}
    for row in result.distributions.to_dicts():
        if row["variable"] == variable:
            counts.setdefault(row[result.by], []).append(row["rows"])
    return counts


def assert_same(result, other):
    for table, expected in [(result, other)] + [
        (getattr(result, name), getattr(other, name)) for name in TABLES
    ]:
        assert table.columns == expected.columns
        for name in table.columns:
            np.testing.assert_array_equal(table[name], expected[name], err_msg=name)
    assert result.findings == other.findings


def with_gaps(values, rng, share=0.1):
    return [None if rng.random() < share else value for value in np.asarray(values).tolist()]


def loans(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    score = rng.random(rows).round(2)
    return {
        "month": rng.integers(1, 5, rows).tolist(),
        "score": with_gaps(score, rng, 0.03),
        "bad": with_gaps((rng.random(rows) < score).astype(int), rng, 0.2),
        "approved": with_gaps(score < 0.7, rng),
        "income": with_gaps(rng.lognormal(10, 1, rows).round(2), rng),
        "children": with_gaps(rng.poisson(1, rows), rng),
        "owner": with_gaps(rng.random(rows) < 0.4, rng),
        "region": with_gaps(rng.choice(["north", "süd", "007"], rows), rng),
        "insured": with_gaps(rng.choice(["yes", "no"], rows), rng),
    }
