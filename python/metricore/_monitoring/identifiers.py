"""The columns that a baseline leaves out unless they are named: dates and ids.

Their drift tells nothing, and a baseline would spell out ids: as categories, edges and extremes.
"""

from __future__ import annotations

import re

import numpy as np

from metricore._inputs.arrays import Array
from metricore._monitoring.bins import MOST_CATEGORIES, as_category
from metricore._monitoring.columns import Values

# Fewer rows than this may all differ, or rise, by chance.
_FEWEST_UNIQUE = 50
# Up to this many values are a list of kinds, such as the yes and no of a column "phone".
_FEW_VALUES = 10
_SAMPLE = 10_000

_ISO_DATE = re.compile(r"\d{4}-(0[1-9]|1[0-2])(-\d\d([T ]\d.*)?)?")

# One value with any of these is reason enough: an e-mail address, a UUID, a card number, an IBAN.
_SURE_ID = re.compile(
    r"[^\s@]@[^\s@.]+\.[^\W\d]"
    r"|[\da-fA-F]{8}(-[\da-fA-F]{4}){3}-[\da-fA-F]{12}"
    r"|(?<![\d.])([2-6]\d{12,18}|[2-6]\d{3}([ -]\d{4,6}){2,3})(?![\d.])"
    r"|\b[A-Z]{2}\d\d ?[A-Z\d]{4}( ?\d{4}){2}"
)
# These are ids where most of a column's values have one.
_LIKELY_ID = re.compile(
    r"(?<![\d.,])\d{7,}(?<!000)(?<!999)(?![\d.,])"  # A long number, but not a band's limit.
    r"|^\+?\(?(?!\d+\.\d+$)(\d[ ()./-]{0,2}){9,}(x\d+)?$(?<![09]{2})"  # Digits in groups.
    r"|^\d{3}-\d{4}$(?<![09]{2})"  # A local phone number.
    r"|(?=[a-fA-F]*\d)[\da-fA-F]{16}"  # A hash.
    r"|^(?=(\D*\d+[A-Za-z]){3})[A-Za-z\d_=+/-]{20,}$"  # A token.
    r"|[*xX•]{4}[ -]?\d{4}$"  # A masked card number.
    r"|^(\d{1,3}\.){3}\d{1,3}$|^([\da-fA-F]{0,4}:){5,7}[\da-fA-F]{1,4}$"  # A network address.
)

_OWNER = (
    "customer|cust|client|user|member|applicant|borrower|patient|employee|person|contact|account"
    "|acct|card|loan|policy|order|transaction|application|device|session|tax|national"
)
# Column names, in lower case and without separators.
_ID_NAME = re.compile(
    rf"({_OWNER})?(id|uuid|guid)|({_OWNER})(number|num|no|nr|key|ref)"
    rf"|({_OWNER}|home|work|bank|credit|debit)?"
    r"(email|phone|telephone|mobile|msisdn|ssn|iban|pan|passport|account|acct|card|ip)"
    r"(address|number|num|no|nr)?"
    rf"|({_OWNER}|first|last|full|sur)name|({_OWNER}|home|street|billing|shipping)?address"
)
_AMOUNT_NAME = re.compile(
    r"amount|amt|balance|price|income|salary|revenue|sales|cost|value|limit|total|exposure|assets"
    r"|debt|payment|spend|turnover|profit|cents|bytes|population|volume"
)


def dates_or_ids(name: str, values: Values) -> str | None:
    """Which of the two a column holds, if either."""
    if values.are_times:
        return "dates"
    letters = re.sub(r"[\W_]", "", name.lower())
    filled = values.filled()
    rows = len(values.data) if filled is None else int(filled.sum())
    if values.are_numbers:
        numbers = np.asarray(values.as_numbers("").data)
        numbers = numbers if filled is None else numbers[filled]
        sample = numbers[:: max(1, rows // _SAMPLE)]
        if not rows or not _are_whole(sample) or _AMOUNT_NAME.search(letters):
            return None
        distinct = len(np.unique(sample))
        are_ids = _are_row_numbers(numbers) or _are_long_ids(sample, distinct)
    else:
        texts = [value for value in values.distinct().values if isinstance(value, str | bytes)]
        sampled = [*map(as_category, texts[:: max(1, len(texts) // _SAMPLE)])]
        if sampled and all(map(_ISO_DATE.fullmatch, sampled)):
            return "dates"
        distinct = len(texts)
        are_ids = (
            _FEWEST_UNIQUE <= rows == distinct
            or any(map(_SURE_ID.search, sampled))
            or 2 * sum(map(looks_like_id, sampled)) >= len(sampled) > 0
        )
    if distinct > _FEW_VALUES and _ID_NAME.fullmatch(letters):
        return "ids"
    ends_in_id = re.search(r"([\W_](id|Id|ID)|[a-z]I[dD])$", name)
    return "ids" if are_ids or (ends_in_id and distinct > MOST_CATEGORIES) else None


def looks_like_id(text: str) -> bool:
    return bool(_SURE_ID.search(text) or _LIKELY_ID.search(text))


def _are_whole(numbers: Array) -> bool:
    """One missing value is enough for pandas to turn integers into floats."""
    if numbers.dtype.kind == "f":
        return bool((abs(numbers.astype(float)) <= 2**64).all() and (numbers % 1 == 0).all())
    return numbers.dtype.kind in "iu"


def _are_row_numbers(numbers: Array) -> bool:
    """Integers that only rise, or that fill a range once each."""
    if numbers.dtype.kind == "f" or len(numbers) < _FEWEST_UNIQUE:
        return False
    if int(numbers.max()) - int(numbers.min()) + 1 == len(numbers):
        numbers = np.sort(numbers)
    return bool((numbers[1:] > numbers[:-1]).all())


def _are_long_ids(sample: Array, distinct: int) -> bool:
    """Amounts of eight digits and more are round, or differ in length and seldom repeat."""
    numbers = [abs(int(number)) for number in sample.tolist()]
    long = [number for number in numbers if number >= 10**7]
    # Placeholders such as 0 or -1 stand for a missing id.
    others = {number for number in numbers if number < 10**7}
    if not long or (len(others) > 3 and len(long) < 0.85 * len(numbers)):
        return False
    lengths = np.array([len(str(number)) for number in long])
    if lengths.min() >= 13 and all(map(_has_check_digit, long[:20])):
        return True
    if len(long) < _FEW_VALUES or 2 * sum(number % 100 in (0, 99) for number in long) > len(long):
        return False
    are_alike = np.mean(lengths == lengths.max()) >= 0.85 or np.median(lengths) >= 15
    return bool(are_alike or 2 * distinct <= len(long))


def _has_check_digit(number: int) -> bool:
    """Luhn's, as a card number has."""
    digits = [*map(int, reversed(str(number)))]
    return (sum(digits[::2]) + sum(sum(divmod(2 * d, 10)) for d in digits[1::2])) % 10 == 0
