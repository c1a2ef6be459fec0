"""Read dates and amounts out of English and Spanish prose, for the tests of `inbox` and `policy`."""

import re
from datetime import date
from decimal import Decimal
from functools import cache
from pathlib import Path

import families
from families import ReadOptions, read_family, read_toml
from families.generators.registry import generate

SEEDS = (1, 2, 90_210)
_MONTHS = re.split(
    r"\s+",
    """january february march april may june july august september october november december
    enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre""",
)
_MONTH = "|".join(_MONTHS)
DATE = rf"(?:\d{{4}}-\d\d-\d\d|\d\d? (?:de )?(?:{_MONTH}) (?:de )?\d{{4}}|(?:{_MONTH}) \d\d?, \d{{4}})"
MONEY = r"(?:[£$€][\d,]+\.\d\d|[\d.]+,\d\d €)"


@cache
def cases_of(name, seed):
    return read_family(name, reading=ReadOptions(seed=seed)).cases


def rows_of(name):
    """As generated, with the tags that a family does not keep."""
    folder = Path(families.__file__).parent / "bundled" / name
    return list(generate(folder, read_toml(folder / "family.toml"), None, ReadOptions().fetch)[1])


def read_date(text):
    """The first date in a text, which is in lower case like everything here."""
    written = re.search(DATE, text)[0]
    if "-" in written:
        return date.fromisoformat(written)
    day, year = map(int, re.findall(r"\d+", written))
    return date(year, _MONTHS.index(re.search(_MONTH, written)[0]) % 12 + 1, day)


def read_money(text):
    return Decimal(re.sub(r"\D", "", re.search(MONEY, text)[0])) / 100


def is_spanish(case):
    return " que " in case.material["prompt"]


def twenties(items):
    """Every run of twenty in a row."""
    return [items[start : start + 20] for start in range(len(items) - 19)]
