"""Find what to say about a `fields` family before a freeze or an amendment."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from families.family import Case, Family
from families.kinds.schemas import fits_schema, is_within
from families.kinds.variants import instructions_of
from judges import AnswerKey, exact_json
from judges.checks.dates import date_readings
from judges.checks.text_rules import count_words

_FEWEST_ALIKE = 5
_FEWEST_WORDS_OF_A_SENTENCE, _MOST_WORDS_OF_A_VALUE = 5, 25
_AMOUNT = re.compile(r"-?[0-9][0-9.,]*[.,][0-9]+")


def doubts_about(family: Family) -> list[str]:
    terms, cases, doubts = family.terms, family.cases, []
    if terms.depths:
        return []
    answers = [
        exact_json.dumps([case.key["expected"], case.key["check"]] if "check" in case.key else case.key["expected"])
        for case in cases
    ]
    ((commonest, times),) = Counter(answers).most_common(1)
    if "check" not in cases[0].key and times >= _FEWEST_ALIKE and 100 * times >= terms.threshold * len(cases):
        doubts.append(
            f"{times:,} of the {len(cases):,} cases of {family.name} expect {commonest[:60]}, so a model that always "
            "says that would do. Add cases with other answers, or make the rare ones a family of their own."
        )
    if compares_prose(family):
        doubts.append(
            f"The answers of {family.name} are free text, which no other model writes word for word, so its score "
            "gives no advice. Give the cases rules under check, name such fields as semantic_fields, or add a judge."
        )
    return doubts


def is_prose(text: str) -> bool:
    """Tell whether it is a text that no two writers would word alike. A name or an address is none."""
    words = count_words(text)
    ends_a_sentence = re.search(r"(?:\b[^\W\dA-Z]{2,}[.!?]|[。！？])[\"”)]?$", text) is not None
    return words > _MOST_WORDS_OF_A_VALUE or (ends_a_sentence and words >= _FEWEST_WORDS_OF_A_SENTENCE)


def compares_prose(family: Family) -> bool:
    """Tell whether so many keys are another model's free text that no model could reach the threshold."""
    if not family.terms.answered_by or family.terms.kind != "fields":
        return False

    def compared_texts(case: Case) -> set[str]:
        free = {*case.key.get("semantic_fields", ()), *case.key.get("check", ()), *case.key.get("similar", ())}
        leaves = () if "*" in free else AnswerKey(case.key["expected"]).leaves()
        return {value for path, value in leaves if isinstance(value, str) and path not in free}

    texts = list(map(compared_texts, family.cases))
    # A stock reply is a label, however long it is.
    uses = Counter(text for own in texts for text in own)
    lost = sum(any(uses[text] == 1 and is_prose(text) for text in own) for own in texts)
    return 100 * lost > (100 - family.terms.threshold) * len(texts)


def texts_that_look_typed(family: Family) -> list[str]:
    """Make one remark for each field. JSON states its types, so nothing is converted."""
    remarks: dict[str, str] = {}
    for case in family.cases:
        expected = case.key["expected"]
        for name, value in expected.items() if isinstance(expected, dict) else ():
            if isinstance(value, str) and name not in (*remarks, *case.key.get("date_fields", ())):
                said = f"{case.origin}: {name} is the text {value!r}, so only that spelling matches."
                if date_readings(value):
                    remarks[name] = f'{said} For a date, write YYYY-MM-DD and add "date_fields": ["{name}"].'
                elif _AMOUNT.fullmatch(value):
                    remarks[name] = f"{said} For a number, write it without quotes."
    return list(remarks.values())


def changes(pairs: Sequence[tuple[Case, Case]]) -> Iterator[tuple[Case, str]]:
    def suspicion(pair: tuple[Case, Case]) -> tuple[bool, bool]:
        """An edited answer can change the form that every case asks for, and the message should name that one."""
        old, new = (version.key["expected"] for version in pair)
        is_edited = exact_json.dumps(old) != exact_json.dumps(new)
        return not is_edited, is_edited and fits_schema(new, pair[0].material.get("schema"))

    for old, new in sorted(pairs, key=suspicion):
        if change := _change_in(old, new):
            yield new, change


def dropped_fields(old: Any, new: Any, prefix: str = "") -> list[str]:
    """Name the fields that the first answer has, and the second lacks in the same place."""
    if isinstance(old, list) and isinstance(new, list):
        objects = [item for item in old if isinstance(item, dict)]
        shared = (
            {name: value for name, value in objects[0].items() if all(name in other for other in objects)}
            if objects
            else {}
        )
        return list(dict.fromkeys(name for item in new for name in dropped_fields(shared, item, prefix)))
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return []
    inner = (
        dropped for name in old if name in new for dropped in dropped_fields(old[name], new[name], f"{prefix}{name}.")
    )
    return [*(prefix + name for name in old if name not in new), *inner]


def _change_in(case: Case, now: Case) -> str | None:
    if dropped := dropped_fields(case.key["expected"], now.key["expected"]):
        return f"the answer of {case.id!r} leaves out {', '.join(dropped)}, which would no longer be judged."
    differing = case.material_differences(now)
    if "prompt" in differing:
        return f"the prompt of {case.id!r} has changed."
    if "system" in differing and instructions_of(case) != instructions_of(now):
        return f"the instructions of {case.id!r} have changed. If an option gave the instructions, give it again."
    new, old = now.material.get("schema"), case.material.get("schema")
    if "schema" in differing and new and old and is_within(new, old):
        # A slip or a blank had widened the form. The models' replies are as good for the narrower one.
        differing = [name for name in differing if name not in ("schema", "system")]
    elif "schema" in differing:
        before, after = (str(version.material.get("system", "")).rpartition("\n")[2] for version in (case, now))
        return (
            f"the answer of {case.id!r} has other fields and types than before, and models are told those. They were "
            f"asked for {before}, and would now be asked for {after}."
        )
    return f"the {differing[0]} part of {case.id!r} has changed, which the model sees." if differing else None
