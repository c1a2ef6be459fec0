from datetime import date, timedelta

import pytest
from babel.dates import format_date

from judges import AnswerKey, Outcome, judge_fields
from judges.checks.dates import date_readings

LOCALES = "ar ar_SY bg ca cs da de el es fa fi fr he hi hr hu id it ja ko lt lv nb nl pl pt ro ru sv sw th tr uk vi zh"


def passes(day, reply, **rules):
    return judge_fields(AnswerKey(day.isoformat(), date_fields=[""], **rules), reply).outcome is Outcome.CORRECT


@pytest.mark.parametrize("locale", LOCALES.split())
def test_a_date_in_words_passes_for_its_own_day_only(locale):
    for day in (date(2026, month, month % 12 + 1) for month in range(1, 13)):
        others = [day + timedelta(1), day.replace(year=2025), day.replace(month=day.day, day=day.month)]
        others += [day.replace(month=day.month % 12 + 1), day.replace(month=(day.month - 2) % 12 + 1)]
        for reply in (format_date(day, length, locale) for length in ("long", "full")):
            assert passes(day, reply), reply
            assert not any(passes(other, reply) for other in others), reply


LOCAL_FORMS = [
    *("令和8年7月14日(火)", "民國115年7月14日", "二〇二六年七月十四日", "14 กรกฎาคม 2569", "١٤/٠٧/٢٠٢٦", "20260714"),
    *("2026. 07. 14.", "14.07.2026 г.", "14-го июля 2026 года", "14JUL2026", "le 14 juillet 2026", "14 lipca 2026 r."),
]
NO_DATES = [
    *("2026年7月", "2026年7月14日以前", "8年7月14日", "2026年2月30日", "do 14 lipca 2026", "14-15 lipca 2026"),
    *("14. listopada 2026", "14 lipca 26", "14.07.2026 bis", "2024-PRO-15", "12-KOL-2024", "Pro 15 2019"),
]


@pytest.mark.parametrize("reply", LOCAL_FORMS)
def test_a_local_form_is_a_fix_that_an_exact_family_lacks(reply):
    assert passes(date(2026, 7, 14), reply)
    assert not passes(date(2026, 7, 14), reply, exact=True)


@pytest.mark.parametrize("text", NO_DATES)
def test_what_is_not_one_sure_day_is_no_date(text):
    assert date_readings(text) == {}
