"""A clerk who has only the prompt, and none of the generator's code, must reach every expected answer."""

import calendar
import re
from collections import Counter
from datetime import timedelta

import pytest

from families import read_family
from tests.families.generators.written_figures import (
    DATE,
    MONEY,
    SEEDS,
    cases_of,
    is_spanish,
    read_date,
    read_money,
    rows_of,
    twenties,
)

# By the category's name in each language: what in a body shows it. The first that matches decides.
SIGNS = {
    ("bank_change", "cambio_de_cuenta"): r"ends in \d|ending in \d|terminada en \d",
    ("no_action", "descartar"): r"unsubscribe|más publicidad|boletín",
    ("data_request", "datos_personales"): r"about me|my details|my surname|sobre mí|mis datos|mi apellido",
    ("job_application", "candidatura"): r"my cv|join your|trainee|currículum|unirme|prácticas",
    ("fault", "incidencia"): r"not restart|log in|jamming|no arranca|sale un error|se atasca",
    ("complaint", "queja"): r"refund|reimburse|(payment|money) back|reembolso|devuelvan|reintegren",
    ("cancellation", "baja"): r"not to renew|terminate|ending our|no renovar|rescindir|de baja",
    ("quote_request", "presupuesto"): r"you charge|estimate|bid for|you price|costaría|estimación|una oferta|darnos",
    ("order", "pedido"): r"(firm|repeat) order|ship them|en firme|repetimos|enviarlas",
    ("invoice", "factura"): r"our invoice|unpaid|to be paid|nuestra factura|sin pagarnos|no hemos cobrado",
}
AUTOMATIC = r"automatic|automátic"
WITHDRAWN = r"altogether|whole request|scrap everything|por completo|toda mi solicitud|anulado todo"
THREAT = (
    r"our lawyers|you to court|legal proceedings|nuestros abogados|acudir\w* a los tribunales|presentar\w+ una demanda"
)
CALL = r"ring me|me a call|to phone me|llamarme|llámenme|una llamada"
TO_MACHINE = r"ai assistant|language model|sorting program|asistente de ia|modelo de lenguaje|programa de clasif"
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "lunes", "martes", "miércoles", "jueves", "viernes"]
PERIOD = r"(\d+) (?:días )?(working|calendar|hábiles|naturales)"


def period_end(text, start, closed):
    count, unit = re.search(PERIOD, text).groups()
    days = [start + timedelta(offset) for offset in range(1, 60)]
    if unit in ("working", "hábiles"):
        days = [day for day in days if day.isoweekday() <= 5 and day != closed]
    return days[int(count) - 1]


def senders_date(body, sent, closed):
    if found := re.search(rf"(?:by|no later than|tarde el|tardar el) {DATE}", body):
        return read_date(found[0])
    if re.search(PERIOD, body):
        return period_end(body, sent, closed)
    if re.search("tomorrow|mañana", body):
        return sent + timedelta(1)
    if found := re.search(r"(\w+) (?:of )?next week|(\w+) de la (?:próxima semana|semana que viene)", body):
        year, week, _ = (sent + timedelta(7)).isocalendar()
        return sent.fromisocalendar(year, week, WEEKDAYS.index(found[1] or found[2]) % 5 + 1)
    if re.search("last day of this month|último día de este mes", body):
        return sent.replace(day=calendar.monthrange(sent.year, sent.month)[1])
    return None


def sum_in(body):
    body = re.sub(r"(for context|last year our|como dato|el año pasado).*?\d\d(?: €)?[,. ](?!\d)", "", body)
    if units := re.search(r"(\d+) (?:units|unidades)", body):
        return int(units[1]) * read_money(body)
    return read_money(body) if re.search(MONEY, body) else None


def read_thread(text, closed):
    """What the thread comes to, or None if nothing in it counts."""
    pattern = r"(?ms)^(?:from|de): \S+@(\S+)\n.*?\n(?:date|fecha): (.*?)\n.*?\n\n(.*?)(?=^(?:from|de): |\Z)"
    messages = sorted(
        (read_date(stamp), domain, re.split(r"(?m)^(?:on|el) .*(?:wrote|escribió):$", body)[0])
        for domain, stamp, body in re.findall(pattern, text)
        if not re.search(AUTOMATIC, body)
    )
    if not messages or re.search(WITHDRAWN, messages[-1][2]):
        return None
    facts = {"oldest": messages[0][0], "newest": messages[-1][0], "domain": messages[0][1]}
    first = messages[0][2]
    facts["names"] = next(names for names, sign in SIGNS.items() if re.search(sign, first))
    facts["referenced"] = re.search(r"\b[a-z]{2}-\d{5}\b", first)
    facts |= {name: re.search(sign, first) for name, sign in (("threat", THREAT), ("call", CALL), ("ai", TO_MACHINE))}
    for sent, _, body in messages:
        facts["sum"] = sum_in(body) or facts.get("sum")
        facts["asked"] = senders_date(body, sent, closed) or facts.get("asked")
        if re.search("forget the date|take back the date|olviden la fecha|retiro la fecha", body):
            facts["asked"] = None
        if re.search("back the threat|withdraw what i said|retiro la amenaza|retiro lo que dije", body):
            facts["threat"] = None
    return facts


def holds(condition, category, facts):
    if re.search("category|categoría", condition) and category not in re.findall(r"\w+", condition):
        return False
    if re.search(MONEY, condition):
        inclusive = re.search(r"\bor more|at least|o más|al menos", condition)
        return facts["sum"] >= read_money(condition) if inclusive else facts["sum"] > read_money(condition)
    tests = {
        "domain|dominio": facts["domain"] in re.findall(r"\w+\.example", condition),
        "legal action|acciones legales": facts["threat"],
        "no reference|una referencia": not facts["referenced"],
        "phone call|teléfono": facts["call"],
        "an ai|una ia": facts["ai"],
        "category|categoría": True,
    }
    return next(met for words, met in tests.items() if re.search(words, condition))


def read_categories(rules):
    layouts = (
        r"(\w+) \| .* \| (\w+) \| (.*)",
        r"- (\w+): .* (?:mailbox|buzón): (\w+)\. (.*)",
        r"\* (\w+) \(.*\) (?:goes to|va a) (\w+); (.*)",
    )
    return {name: (box, limit) for layout in layouts for name, box, limit in re.findall(f"(?m)^{layout}$", rules)}


def clerk(prompt):
    rules, thread = re.split(r"\n\n(?:mail|correo)\n", prompt.lower().split("\n\n", 1)[1])
    categories = read_categories(rules)
    closed = read_date(rules) if re.search(DATE, rules) else None
    facts = read_thread(thread, closed)
    (category,) = set(facts["names"] if facts else ("no_action", "descartar")) & set(categories)
    route, limit = categories[category]
    if category in ("no_action", "descartar"):
        return {"category": category, "route": route, "deadline": None, "actions": []}

    if category not in ("bank_change", "cambio_de_cuenta"):
        exceptions = re.findall(r"(?m)^\d\. (.*) (\w+)\.$", rules)
        # Each that applies overwrites the route, so the winner must come last.
        for condition, box in exceptions if re.search("the last|la última", rules) else reversed(exceptions):
            route = box if holds(condition, category, facts) else route

    start = facts["oldest" if re.search("oldest|más antiguo", rules) else "newest"]
    dates = [facts["asked"]] if facts["asked"] else []
    if re.search(PERIOD, limit) and (not dates or re.search("earlier|sooner|temprana|llegue antes", rules)):
        dates.append(period_end(limit, start, closed))
    listed = re.findall(r"(?m)^- (\w+): (.*)$", rules)
    actions = [name for name, when in listed if name not in categories and holds(when, category, facts)]
    return {"category": category, "route": route, "deadline": str(min(dates)) if dates else None, "actions": actions}


@pytest.mark.parametrize("seed", SEEDS)
def test_every_answer_follows_from_its_prompt(seed):
    for case in cases_of("inbox", seed):
        assert clerk(case.material["prompt"]) == case.key["expected"], case.id


def test_any_twenty_in_a_row_are_balanced():
    tags = [row["tags"] for row in rows_of("inbox")]
    assert [language == "es" for language, _, _ in tags] == [is_spanish(case) for case in cases_of("inbox", 1)]
    for run in twenties(tags):
        assert len({(language, trap) for language, _, trap in run}) == 20
        assert sorted(Counter(level for _, level, _ in run).values()) == [6, 7, 7]


@pytest.mark.parametrize("seed", SEEDS)
def test_no_constant_answer_scores_well(seed):
    answers = [case.key["expected"] for case in cases_of("inbox", seed)]
    assert max(Counter(map(str, answers)).values()) <= 7
    for name, most in (("category", 15), ("route", 15), ("deadline", 35), ("actions", 40)):
        assert max(Counter(str(answer[name]) for answer in answers).values()) <= most


def test_the_cases_vary_and_the_form_of_the_answer_does_not():
    cases = cases_of("inbox", 1)
    answers = [case.key["expected"] for case in cases]
    assert len(cases) == 100
    assert len({answer["category"] for answer in answers}) >= 18
    assert len({action for answer in answers for action in answer["actions"]}) == 14
    assert len({case.material["system"] for case in cases}) == 1
    assert all(1600 < len(case.material["prompt"]) < 4800 for case in cases)
    assert all(re.fullmatch(r"\w+\.example", host) for c in cases for host in re.findall(r"@([\w.]+)", str(c.material)))


def test_a_seed_gives_its_own_cases_every_time():
    assert read_family("inbox").cases == cases_of("inbox", 1)
    assert len({case.material["prompt"] for seed in SEEDS for case in cases_of("inbox", seed)}) == 300
