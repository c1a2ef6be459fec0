"""The `quality` kind: the model delivers files, and a rubric gives them points by category."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from decimal import Decimal

from families.code import delivery_in, unrepaired_delivery
from families.family import Answer, Case, Conversation, Kind, Request, Specimen, Terms
from families.quality_reading import read_quality_family
from judges import Outcome, Verdict, Workshop
from judges.delivery import Order, write_delivery
from judges.rubric import RUBRIC_VERSION, Check, Rubric, by_category, mark


def _categories(case: Case) -> dict[str, Decimal]:
    return {name: case.weight * most for name, most in by_category(_checks(case)).items()}


def _converse(terms: Terms, case: Case) -> Conversation:
    yield Request([{"role": "user", "content": case.material["prompt"]}], terms.max_output_tokens)


def _judge(terms: Terms, case: Case, answers: Sequence[Answer], workshop: Workshop) -> Verdict:
    files, base = case.material["files"], case.material["base"]
    unasked = {path: text for path, text in base.items() if path not in files}
    delivery = delivery_in(answers[0], Order(files, unasked, list(case.key["hidden"])))
    if isinstance(delivery, Verdict):
        return delivery
    rubric = Rubric(base=base, **{name: value for name, value in case.key.items() if name in Rubric.model_fields})
    marking = mark(rubric, delivery.files, workshop)
    lost, possible = by_category(marking.findings), by_category(rubric.checks)
    detail = {
        "toolchain": workshop.versions(terms.toolchain),
        "confined": workshop.is_confined,
        "categories": {
            name: {"earned": float(case.weight * (most - lost[name])), "max": float(case.weight * most)}
            for name, most in possible.items()
        },
        "findings": [asdict(each) | {"points": float(case.weight * each.points)} for each in marking.findings],
    }
    total = _parts(case)
    earned = total - sum(lost.values())
    if marking.failed:
        first = marking.findings[0]
        reason = f"{first.file}, line {first.line}: {first.message}"
        return Verdict(Outcome.INCORRECT, reason, earned, marking.failed, delivery.fixes, detail)
    if 100 * earned < terms.threshold * total:
        reason = f"it works, but earns {float(earned):g} of {float(total):g} points, under {terms.threshold:f}%"
        return Verdict(Outcome.INCORRECT, reason, earned, None, delivery.fixes, detail)
    return Verdict(Outcome.CORRECT, "", earned, None, delivery.fixes, detail)


def _checks(case: Case) -> list[Check]:
    return [Check(**check) for check in case.key["checks"]]


def _parts(case: Case) -> Decimal:
    return sum((check.points for check in _checks(case)), Decimal(0))


def _specimens(case: Case) -> Iterator[Specimen]:
    for stop, files in case.key["wrong"].items():
        yield Specimen(stop, [Answer(write_delivery(case.key["reference"] | files))])


KIND = Kind(
    read=read_quality_family,
    converse=_converse,
    deepest=lambda terms, case: next(_converse(terms, case)),
    judge=_judge,
    judge_version=RUBRIC_VERSION,
    reference=lambda case: [Answer(write_delivery(case.key["reference"]))],
    expected=lambda case: write_delivery(case.key["reference"]),
    judges_inline=False,
    parts=_parts,
    categories=_categories,
    unrepaired=unrepaired_delivery,
    specimens=_specimens,
)
