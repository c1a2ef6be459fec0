"""A clerk who has only the prompt, and none of the generator's code, must reach every expected answer."""

import re
from collections import Counter
from decimal import Decimal

import pytest

from families import read_family
from families.kinds.fields import answer_key
from judges import Outcome, judge_fields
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

# The words that show what a question or a clause is about. The first that matches decides.
SUBJECTS = (
    r"marri|wedding|matrimonio|se casa|boda",
    r"mov\w+ (house|home|to a new)|mudanza|se muda|domicilio",
    r"resign|quit|dimit|dejar la empresa",
    r"dismiss|despid|despedir",
    r"language|german|idiomas|alemán",
    r"gym|gimnasio",
    r"overtime|extraordinaria",
    r"on call|guardia",
    r"lunch|midday|almuerzo|mediodía",
    r"dinner|evening meal|\bcen[aó]\b",
    r"expense claim|nota de gastos",
    r"approved claim|been approved|gastos aprobados|aprobarse",
    r"hotel",
    r"apartment|apartamento",
    r"(private|own) car|coche",
    r"motorcycle|\bmoto\b",
    r"overpayment|too much|en exceso|pagó de más",
    r"invoice|\bfacturas?\b",
    r"transport damage|dented|daños|abolló",
    r"missing items|fewer items|artículos",
    r"return(ed|ing goods)|them back|devolver",
    r"cancel|anula",
    r"collect|recog",
    r"late delivery|delivered|retraso",
    r"first respon|primera (respuesta|vez)",
    r"restor|running again|restablec|volver a funcionar",
    r"backups|copias",
    r"access logs|registros de acceso",
    r"\bimport(ing|ed|ar)\b",
    r"export",
    r"programming|programación",
    r"training (for|the)|of training|formación",
)
QUANTITY = rf"{MONEY}|\d+(?= ?%| (?:calendar|working|hours|years|users|km|días|horas|años|usuarios))"
POINTER = r"(?:clause|cláusula) (\d+(?:\.\d+)?)"
GROUP = (
    r"warehouse|a shop|head office|trade fair|customer's site|training course|spare parts|packaging|for machinery"
    r"|the \w+ plan|el plan \w+"
    r"|almacén|una tienda|sede central|feria|visitar|un curso|recambios|embalajes|de maquinaria"
)
FLAG = (
    r"permanent|fixed-term|abroad|within the country|web shop|by email|billing is \w+"
    r"|indefinido|temporal|extranjero|dentro del país|tienda web|correo electrónico|facturación es \w+"
)
TERM = r"core employee|major trip|preferred order|key account|consolidado|viaje especial|preferente|cuenta clave"
AMENDS = r"amend|modifica"
CAPS = r"capped|a maximum|un tope|un máximo"
DEDUCTS = r"the first \d|franquicia|exceda"


def quantities(text):
    return [read_money(each) if re.match(MONEY, each) else Decimal(each) for each in re.findall(QUANTITY, text)]


def subject_of(text):
    return next((subject for subject in SUBJECTS if re.search(subject, text)), None)


def read_prompt(prompt):
    text = prompt.lower().split("\n\n", 1)[1].replace("\n    ", " ")
    document, situation, question = re.split(r"\n\n(?:situation|situación|question|pregunta)\n", text)
    return dict(re.findall(r"(?m)^(?:clause |cláusula )?(\d+(?:\.\d+)?)\.? (.*)$", document)), situation, question


class Clerk:
    def __init__(self, prompt):
        self.clauses, self.situation, self.question = read_prompt(prompt)
        (self.measure,) = quantities(self.situation)

    def answer(self):
        subject = subject_of(self.question)
        assert subject, self.question
        general = [
            n for n, text in self.clauses.items() if subject_of(text) == subject and not re.search(POINTER, text)
        ]
        assert len(general) <= 1
        if not general or re.search("annex|anexo", self.clauses[general[0]]):
            return {"value": None, "clause": None}
        value, clause = self.follow(general[0])
        if "total" in self.question:
            riders = self.about(general[0])
            free = sum(quantities(text)[0] for text in riders.values() if re.search(DEDUCTS, text))
            value *= quantities(self.question)[0] - free
            for number, text in riders.items():
                if re.search(CAPS, text) and read_money(text) < value:
                    value, clause = read_money(text), number
        return {"value": value, "clause": clause}

    def about(self, number):
        """The clauses whose first pointer is to this one."""
        return {n: text for n, text in self.clauses.items() if re.findall(POINTER, text)[:1] == [number]}

    def follow(self, number):
        others = self.about(number)
        for other, text in others.items():
            if not re.search(f"{AMENDS}|{CAPS}|{DEDUCTS}", text) and self.applies(other):
                pointers = re.findall(POINTER, text)
                return self.follow(pointers[1]) if len(pointers) == 2 else self.amended(other)
        return self.amended(number)

    def applies(self, number):
        text = self.clauses[number]
        if re.search(TERM, text):
            (definition,) = (t for t in self.clauses.values() if re.search(TERM, t) and not re.search(POINTER, t))
            return self.shares(FLAG, definition) and self.measure >= quantities(definition)[0]
        provisos = [t for t in self.about(number).values() if not re.search(AMENDS, t)]
        return self.shares(GROUP, text) and not any(self.shares(FLAG, proviso) for proviso in provisos)

    def shares(self, attribute, text):
        return re.search(attribute, text)[0] == re.search(attribute, self.situation)[0]

    def amended(self, number):
        starts = {
            read_date(re.search(f"(?:on or after|a partir del) {DATE}", text)[0]): other
            for other, text in self.about(number).items()
            if re.search(AMENDS, text)
        }
        in_force = [start for start in starts if start <= read_date(self.situation)]
        number = starts[max(in_force)] if in_force else number
        return self.figure(self.clauses[number]), number

    def figure(self, text):
        if "b) " not in text:
            (only,) = quantities(text)
            return only
        for tier in re.split(r"[ab]\) |c\) ", text)[1:]:
            *bounds, value = quantities(tier)
            includes = re.search("including|inclusive", tier)
            if re.search("or more|o más", tier) or (tier.startswith(("above", "más de")) and len(bounds) == 1):
                return value
            if self.measure < bounds[-1] or (includes and self.measure == bounds[-1]):
                return value
        raise AssertionError(text)


@pytest.mark.parametrize("seed", SEEDS)
def test_every_answer_follows_from_its_prompt(seed):
    for case in cases_of("policy", seed):
        assert Clerk(case.material["prompt"]).answer() == case.key["expected"], case.id


def test_any_twenty_in_a_row_are_balanced():
    rows = rows_of("policy")
    assert [row["tags"][0] == "es" for row in rows] == [is_spanish(case) for case in cases_of("policy", 1)]
    for run in twenties(rows):
        languages, levels, traps, kinds = (Counter(row["tags"][place] for row in run) for place in range(4))
        assert languages == {"en": 10, "es": 10}
        assert sorted(levels.values()) == [6, 7, 7]
        assert sorted(traps.values()) == [2] * 8 + [4]
        assert len(kinds) == 4
        assert min(kinds.values()) >= 4
        assert sum(row["expected"]["value"] is None for row in run) == 4


@pytest.mark.parametrize("seed", SEEDS)
def test_no_constant_answer_scores_above_the_share_of_silent_texts(seed):
    counts = Counter(tuple(case.key["expected"].values()) for case in cases_of("policy", seed))
    assert counts.pop((None, None)) == 20
    assert max(counts.values()) <= 3


@pytest.mark.parametrize("seed", SEEDS)
def test_a_silent_text_has_a_near_miss(seed):
    for case in cases_of("policy", seed):
        if case.key["expected"]["value"] is None:
            clauses, _, question = read_prompt(case.material["prompt"])
            neighbour = SUBJECTS[SUBJECTS.index(subject_of(question)) ^ 1]
            assert neighbour in map(subject_of, clauses.values()), case.id


def test_the_cases_vary_and_the_form_of_the_answer_does_not():
    cases = cases_of("policy", 1)
    read = [read_prompt(case.material["prompt"]) for case in cases]
    assert len(cases) == 100
    assert len({subject_of(question) for _, _, question in read}) >= 28
    assert min(len(clauses) for clauses, _, _ in read) >= 12
    assert len({case.material["system"] for case in cases}) == 1
    assert all(1600 < len(case.material["prompt"]) < 4800 for case in cases)


def test_a_clause_may_be_given_as_a_number():
    case = cases_of("policy", 1)[0]
    reply = '{{"value": {value}, "clause": {clause}}}'.format(**case.key["expected"])
    assert judge_fields(answer_key(case), reply).outcome == Outcome.CORRECT


def test_a_seed_gives_its_own_cases_every_time():
    assert read_family("policy").cases == cases_of("policy", 1)
    assert len({case.material["prompt"] for seed in SEEDS for case in cases_of("policy", seed)}) == 300
