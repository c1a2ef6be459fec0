"""Give a family's practice cases in the form that a model learns from."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from families.family import Family, Lesson
from families.kinds.field_values import labelled_in_lists
from families.kinds.registry import kind_of
from families.kinds.variants import prompt_of
from families.leaks import wording_of
from families.prompts import text_of


def lessons_of(family: Family) -> list[Lesson]:
    """Give one for each wording, with its commonest answer. Neither the table's order nor its ids matter.

    A practice case that is a scored one in other letters is left out.
    """
    kind = kind_of(family.terms.kind)
    scored = {wording_of(text_of(prompt_of(case))) for case in family.cases} if family.practice else set()
    copies: defaultdict[str, list[Lesson]] = defaultdict(list)
    for case in family.practice:
        if example := kind.example(case):
            copies[wording_of(example[0])].append(Lesson(*example, kind.fields.values(case)))
    return [_commonest(lessons) for wording, lessons in sorted(copies.items()) if wording not in scored]


def _commonest(copies: Sequence[Lesson]) -> Lesson:
    answers = Counter(lesson.answer for lesson in copies)
    return min(copies, key=lambda lesson: (-answers[lesson.answer], lesson.answer, lesson.prompt))


def is_closed_list(family: Family) -> bool:
    """Tell whether each field of every answer holds a label, or a list of labels."""
    fields, cases = kind_of(family.terms.kind).fields, family.all_cases
    answers = [fields.values(case) for case in cases]
    if not all(answers) or any(answer.keys() != answers[0].keys() for answer in answers):
        return False
    single, several = fields.labelled(cases), labelled_in_lists(cases)
    return all(
        value is None or name in (several if isinstance(value, list) else single)
        for answer in answers
        for name, value in answer.items()
    )
