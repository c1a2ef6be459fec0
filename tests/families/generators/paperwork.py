"""Read figures, dates and names out of office paperwork, knowing nothing of how it was made."""

import csv
import re
from collections import Counter
from datetime import date
from decimal import Decimal
from functools import cache
from pathlib import Path

import families
from families import ReadOptions, read_family, read_toml
from families.generators.registry import generate
from families.kinds.fields import answer_key
from judges import Outcome, exact_json, judge_fields

SEEDS = (1, 2, 20_271)
AMOUNT = r"(?<![\w.,])-?[£€$]?\d[\d.,]*[.,]\d\d(?!\d| ?%)"
DAY = r"\d{4}-\d\d-\d\d"
COMPANY = r"(?i)(\w+ \w+),? (?:Ltd\b|Limited|DAC\b|LLC|Inc\.|S\.L\.|S\.A\.(?: de C\.V\.)?)"

_MONTHS = ("jan ene", "feb", "mar", "apr abr", "may", "jun", "jul", "aug ago", "sep", "oct", "nov", "dec dic")
_MONTH = rf"(?P<m>(?:{'|'.join(' '.join(_MONTHS).split())})[a-z]*)"


@cache
def family_of(name, seed):
    return read_family(name, reading=ReadOptions(seed=seed))


def with_iso_dates(text, month_first):
    def iso(found):
        month = found["m"].lower()
        number = int(month) if month.isdigit() else next(n for n, names in enumerate(_MONTHS, 1) if month[:3] in names)
        return date(int(found["y"]), number, int(found["d"])).isoformat()

    figures = r"(?P<m>\d\d?)/(?P<d>\d\d?)/" if month_first else r"(?P<d>\d\d)[/.](?P<m>\d\d)[/.]"
    for form in (figures, rf"(?P<d>\d\d?)(?: de | |-){_MONTH}(?: de | |-)", rf"{_MONTH} (?P<d>\d\d?), "):
        text = re.sub(rf"(?i)\b{form}(?P<y>20\d\d)\b", iso, text)
    return text


def with_zeros(text):
    """Undo a scanner's O in amounts."""
    return re.sub(r"\b\d[\dO.,]*[.,][\dO]{2}\b", lambda found: found[0].replace("O", "0"), text)


def from_csv(text, mark):
    return "\n".join(" | ".join(row) for row in csv.reader(text.splitlines(), delimiter=mark))


def amounts(text):
    return [Decimal(re.sub(r"[^-\d]", "", figure)) / 100 for figure in re.findall(AMOUNT, text)]


def score(family, answer_to):
    verdicts = [judge_fields(answer_key(case), exact_json.dumps(answer_to(case))) for case in family.cases]
    return sum(verdict.outcome is Outcome.CORRECT for verdict in verdicts)


def rows_of(name, **changes):
    """As the generator gives them, with the tags that freezing drops."""
    folder = Path(families.__file__).parent / "bundled" / name
    return list(generate(folder, read_toml(folder / "family.toml") | changes, None, ReadOptions().fetch)[1])


def assert_balanced(name, traps, layouts):
    tags = [row["tags"] for row in rows_of(name)]
    assert len(tags) == 100
    for start in range(len(tags) - 19):
        window = tags[start : start + 20]
        for language in ("en", "es"):
            seen = Counter(tag for each in window if language in each for tag in each)
            assert [seen[tag] for tag in (language, "routine", "medium", "hard")] == [10, 3, 4, 3]
            assert traps <= set(seen)
        assert len({tag for each in window for tag in each if tag.startswith("layout:")}) == layouts


def outline(prompt):
    """A case's material without its names and figures, which a mere template would leave all alike."""
    return re.sub(r"[\d\s.,]+", "", re.sub(COMPANY, "", prompt[prompt.index("===") :]))
