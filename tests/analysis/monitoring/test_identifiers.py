import re
import uuid

import numpy as np
import pandas as pd
import pytest

import metricore as mc

ROWS = 1000


def card(rng):
    digits = [4, *rng.integers(0, 10, 14).tolist()]
    doubled = sum(sum(divmod(2 * d, 10)) for d in digits[::2]) + sum(digits[1::2])
    return int("".join(map(str, [*digits, -doubled % 10])))


def digits(rng, form):
    return re.sub("#", lambda _: str(rng.integers(10)), form)


IDS = {
    "e-mail": lambda rng: digits(rng, "ann.lee##@example.com"),
    "e-mail with a name": lambda rng: digits(rng, "Ann <ann##@example.org>"),
    "e-mail under a numbered host": lambda rng: digits(rng, "li##@mail.163.com"),
    "e-mail from a URL": lambda rng: digits(rng, "ann##%40example.com"),
    "UUID": lambda rng: str(uuid.UUID(bytes=rng.bytes(16))),
    "hash": lambda rng: rng.bytes(16).hex(),
    "card": card,
    "card as a float": lambda rng: float(card(rng)),
    "card as text": lambda rng: str(card(rng)),
    "card in groups": lambda rng: digits(rng, "5### #### #### ####"),
    "masked card": lambda rng: digits(rng, "**** **** **** ####"),
    "IBAN": lambda rng: digits(rng, "GB## WEST #### #### #### ##"),
    "phone": lambda rng: digits(rng, "(555) ###-####"),
    "international phone": lambda rng: digits(rng, "+44 7700 9#####"),
    "phone with one dash": lambda rng: digits(rng, "0171-#######"),
    "mobile in two halves": lambda rng: digits(rng, "9####-#####"),
    "local phone": lambda rng: digits(rng, "555-####"),
    "phone as an integer": lambda rng: int(digits(rng, "555#######")),
    "social security": lambda rng: digits(rng, "###-##-####"),
    "account": lambda rng: int(rng.integers(10**7, 10**8)),
    "account without its zeros": lambda rng: int(rng.integers(0, 10**10)),
    "account with a prefix": lambda rng: digits(rng, "ACC-########"),
    "64-bit hash": lambda rng: int(rng.integers(-(2**63), 2**63)),
    "network address": lambda rng: digits(rng, "192.0.2.1##"),
}


@pytest.mark.sampled
@pytest.mark.parametrize("distinct", [20, 80, ROWS])
@pytest.mark.parametrize("kind", IDS)
def test_ids_are_left_out_however_often_they_repeat(kind, distinct, tmp_path):
    rng = np.random.default_rng(0)
    pool = [IDS[kind](rng) for _ in range(distinct)]
    column = [None if row % 50 == 7 else pool[row % distinct] for row in range(ROWS)]
    frame = pd.DataFrame({"x": column, "score": rng.random(ROWS)})
    frame.convert_dtypes().to_csv(tmp_path / "a.csv", index=False)
    for data in (frame, frame.convert_dtypes(), tmp_path / "a.csv"):
        baseline = mc.Baseline.fit(data)
        assert baseline.columns == ["score"]
        assert "The baseline leaves out 'x', which holds ids." in baseline.notes
    assert mc.Baseline.fit(frame, ["x"]).columns == ["x"]


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("customer_id", lambda number: 1000 + number),
        ("Account No.", lambda number: f"A{number}"),
        ("userID", lambda number: f"user {number}"),
        ("last_name", lambda number: f"Lee{'e' * number}"),
    ],
)
def test_short_ids_are_known_by_their_name(name, make):
    data = {name: [make(row % 80) for row in range(ROWS)], "score": np.linspace(0, 1, ROWS)}
    assert mc.Baseline.fit(data).columns == ["score"]


def kept(name, pool):
    column = pd.Series([pool[row % len(pool)] for row in range(ROWS)])
    return name in mc.Baseline.fit({name: column, "score": np.linspace(0, 1, ROWS)}).columns


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *[
            (name, "card")
            for name in ("payment_card", "payment_card_number", "card_value", "total")
        ],
        *[(name, "account") for name in ("payment_account", "salesforce_id", "paymentRef")],
        *[(name, "phone as an integer") for name in ("salesperson_phone", "costumer")],
    ],
)
def test_a_word_for_an_amount_in_the_name_hides_no_id(name, kind):
    rng = np.random.default_rng(0)
    assert not kept(name, [IDS[kind](rng) for _ in range(40)])
    assert not kept("payment_id", range(10**6, 10**6 + ROWS))


@pytest.mark.parametrize(
    "make",
    [card, IDS["account"], lambda rng: uuid.UUID(bytes=rng.bytes(16)), lambda r: r.bytes(16)],
)
@pytest.mark.parametrize("others", [[], ["unknown"]])
def test_ids_are_known_in_any_type(make, others):
    rng = np.random.default_rng(0)
    assert not kept("x", [make(rng) for _ in range(40)] + others)


LARGE = np.random.default_rng(0).integers(2 * 10**7, 9 * 10**7, ROWS).tolist()


@pytest.mark.parametrize(
    ("name", "pool"),
    [
        *[(name, LARGE) for name in ("loan_size", "LoanAmount", "revenue_per_customer", "gdp_usd")],
        ("income", [*LARGE[:40], "unknown"]),
        ("share", [*np.random.default_rng(0).random(40).tolist(), "unknown"]),
        ("band", ["1000001-2500000", "2500001-5000000"]),
        ("band", pd.qcut(LARGE, 4, precision=0).categories.tolist()),
        ("band", ["(1234567, 2345678]", "(2345678, 3456789]"]),
        ("x", ["120.0.1.71", "121.0.6167.85"]),
        ("app_version", [f"120.0.{number}.71" for number in range(40)]),
        ("address", range(35)),
    ],
)
def test_features_that_resemble_ids_stay(name, pool):
    assert kept(name, pool)


def test_a_few_network_addresses_are_known_by_their_name():
    assert not kept("client_ip", ["192.0.2.1", "192.0.2.2"])


def test_a_few_rows_or_a_few_addresses_are_enough():
    rng = np.random.default_rng(0)
    data = {"a": ["none", "post", "ann@example.com"], "b": [card(rng) for _ in range(3)]}
    assert mc.Baseline.fit(data | {"score": [0.1, 0.2, 0.3]}).columns == ["score"]


def test_categories_and_amounts_stay():
    rng = np.random.default_rng(0)

    def among(values):
        return rng.choice(list(values), ROWS)

    data = {
        "area": among(f"area {number}" for number in range(60)),
        "area_id": among(range(60)),
        "zip": among(f"{number:05}" for number in rng.integers(0, 10**5, 60)),
        "postcode": among(["SW1A 1AA", "EC2R 8AH", "M1 1AE"]),
        "band": among(["10000-20000", "20000-50000", "1000000-4999999", "100,000-250,000"]),
        "season": among(["2019-2020", "2020-2021"]),
        "version": among(["1.2.3", "10.15.7", "2024.01.15"]),
        "day": among(["13/01/2024", "01.02.2024"]),
        "product": among(["PersonalLoanUnsecured36Months", "home_improvement_2nd_lien"]),
        "phone": among(["yes", "no"]),
        "card": among(["visa", "amex"]),
        "months_at_address": rng.integers(0, 300, ROWS),
        "wide": rng.lognormal(18, 2, ROWS).astype(int),
        "large": rng.lognormal(20, 0.7, ROWS).astype(int),
        "round": rng.integers(10**4, 10**5, ROWS) * 1000,
        "six digits": rng.integers(10**5, 10**6, ROWS),
        "amount": rng.integers(10**8, 10**9, ROWS),
        "income": np.sort(rng.choice(10**6, ROWS, replace=False)),
        "fractions": rng.uniform(1e9, 9e9, ROWS),
        "with a code": np.where(rng.random(ROWS) < 0.2, 123456789, rng.integers(0, 500, ROWS)),
    }
    assert mc.Baseline.fit(data).columns == list(data)


def test_no_id_reaches_a_result_or_its_report():
    rng = np.random.default_rng(0)
    cards = rng.choice([card(rng) for _ in range(80)], ROWS)
    before = {"score": rng.random(ROWS), "x": cards, "channel": ["web", "app"] * (ROWS // 2)}
    before["y"] = [f"user{row % 80}@example.com" for row in range(ROWS)]
    now = before | {"month": [1] * ROWS, "channel": before["y"]}
    result = mc.monitor(now, before, by="month", y_pred="score")
    assert result.findings[0].variable == "channel"
    for text in (result.to_html(), result.to_json()):
        assert "@example" not in text
        assert not any(str(number) in text.replace(",", "") for number in set(cards))
