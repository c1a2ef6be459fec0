"""In the `code` kind the model delivers files, and they go through stages in a sandbox."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from families.family import Answer, Case, Conversation, Request, Terms
from families.kind import Deliveries, Kind, WrongAnswer
from families.kinds.code_exercises import read_code_family
from judges import Outcome, Sandboxes, Verdict
from judges.code.delivery import Delivery, Order, accept_files, read_delivery, write_delivery
from judges.code.stages import STAGES_VERSION, Exercise, Stage, StagedJudge, StageResult

_WRAPPER_TOKENS = 256  # for the lines around the first delivery, when it is shown again
_FUTURE_IMPORT = re.compile(r"^from __future__ import .*\n", re.MULTILINE)


def _converse(terms: Terms, case: Case) -> Conversation:
    messages = [{"role": "user", "content": case.material["prompt"]}]
    answer = yield Request(messages, terms.max_output_tokens)
    # No code may run beside a timed generation, so all that is known yet is whether there are files to build on.
    if terms.second_iteration and isinstance(first := _first_delivery(case, answer), Delivery):
        delivered = {"role": "assistant", "content": write_delivery(first.files)}
        change = {"role": "user", "content": case.material["change"]["prompt"]}
        yield Request([*messages, delivered, change], terms.max_output_tokens)


def _deepest(terms: Terms, case: Case) -> Request:
    if not terms.second_iteration:
        return next(_converse(terms, case))
    both = case.material["prompt"] + case.material["change"]["prompt"]
    return Request([{"role": "user", "content": both}], 2 * terms.max_output_tokens + _WRAPPER_TOKENS)


def _judge(terms: Terms, case: Case, answers: Sequence[Answer], sandboxes: Sandboxes) -> Verdict:
    delivery = _first_delivery(case, answers[0])
    if isinstance(delivery, Verdict):
        return delivery
    exercise = _exercise(terms, case)
    results = StagedJudge(exercise, sandboxes).run(delivery.files)
    last = results[-1]
    detail: dict[str, Any] = {"toolchain": sandboxes.versions(terms.toolchain), "confined": sandboxes.is_confined}
    if last.problem:
        outcome = Outcome.INVALID if last.edited_tests else Outcome.INCORRECT
        return Verdict(outcome, last.problem, 0, last.name, delivery.fixes, detail | {"log": last.log})
    if terms.second_iteration and len(answers) > 1:
        detail["iteration"] = _iterate(exercise, case, delivery.files, results, answers[1], sandboxes)
    if detail.get("iteration", {}).get("outcome") == Outcome.INVALID:
        return Verdict(Outcome.INVALID, f"in the second iteration, {detail['iteration']['reason']}", detail=detail)
    return Verdict(Outcome.CORRECT, "", 1, None, delivery.fixes, detail)


def _iterate(
    exercise: Exercise,
    case: Case,
    first: Mapping[str, str],
    before: Sequence[StageResult],
    answer: Answer,
    sandboxes: Sandboxes,
) -> dict[str, Any]:
    """Run every stage again and then the change's own, without stopping, so that each broken test is counted."""
    change = case.key["change"]
    hidden = exercise.hidden | change["hidden"]
    delivery = delivery_in(answer, Order(case.material["change"]["files"], {**exercise.base, **first}, list(hidden)))
    if isinstance(delivery, Verdict):
        return {"outcome": delivery.outcome.value, "reason": delivery.reason, "stage": None, "regressions": None}
    changed = {
        "stages": [*exercise.stages, Stage(**change["stage"])],
        "hidden": hidden,
        "reference": exercise.reference | change["reference"],
    }
    judge = StagedJudge(exercise.model_copy(update=changed), sandboxes)
    after = judge.run({**first, **delivery.files}, stop_at_failure=False)
    first_problem = next((result for result in after if result.problem), None)
    stop = next((result for result in after if result.edited_tests), first_problem)
    broken = [
        f"{was.name}: {test}"
        for was, now in zip(before, after, strict=False)
        for test in was.passed_tests
        if test not in now.passed_tests
    ]
    if stop is None:
        return {"outcome": Outcome.CORRECT.value, "reason": "", "stage": None, "regressions": broken}
    outcome = Outcome.INVALID if stop.edited_tests else Outcome.INCORRECT
    return {
        "outcome": outcome.value,
        "reason": stop.problem,
        "stage": stop.name,
        "regressions": broken,
        "log": stop.log,
    }


def delivery_in(answer: Answer, order: Order) -> Delivery | Verdict:
    if ended := answer.unfinished():
        return ended
    return read_delivery(answer.content, order) if answer.files is None else accept_files(answer.files, order)


def _unrepaired(case: Case, answers: Sequence[Answer], verdict: Verdict) -> Verdict:
    # The prompt for a single file asks for just one block, so finding it is no repair.
    fixes = set(verdict.fixes) - ({"single_block"} if len(case.material["files"]) == 1 else set())
    return Verdict(Outcome.NO_DELIVERY, "its files are not in the format asked for") if fixes else verdict


def _first_delivery(case: Case, answer: Answer) -> Delivery | Verdict:
    material = case.material
    order = Order(material["files"], material.get("base", {}), list(case.key["hidden"]), case.key.get("function"))
    delivery = delivery_in(answer, order)
    if isinstance(delivery, Verdict) or "stub" not in material or answer.files is not None:
        return delivery
    # The stub's imports and helpers are given, and a body alone completes it.
    ((path, text),) = delivery.files.items()
    whole = "".join(_FUTURE_IMPORT.findall(text)) + material["stub"] + _FUTURE_IMPORT.sub("", text)
    return replace(delivery, files={path: whole})


def _exercise(terms: Terms, case: Case) -> Exercise:
    stated = {name: value for name, value in case.key.items() if name in Exercise.model_fields}
    return Exercise.model_validate(stated | {"toolchain": terms.toolchain, "base": case.material.get("base", {})})


def files_to_deliver(case: Case) -> dict[str, str]:
    material = case.material
    return {path: material.get("base", {}).get(path, material.get("stub", "")) for path in material["files"]}


def stub_of(case: Case) -> str | None:
    """Give the beginning of the one file, which a reply only completes."""
    return case.material.get("stub")


def _reference(case: Case) -> list[Answer]:
    change = [Answer(write_delivery(case.key["change"]["reference"]))] if "change" in case.key else []
    return [Answer(write_delivery(case.key["reference"])), *change]


def _wrong_answers(case: Case) -> Iterator[WrongAnswer]:
    for stage, files in case.key.get("wrong", {}).items():
        yield WrongAnswer(stage, [Answer(write_delivery(case.key["reference"] | files))])


KIND = Kind(
    read=read_code_family,
    converse=_converse,
    deepest=_deepest,
    judge=_judge,
    judge_version=STAGES_VERSION,
    reference=_reference,
    expected=lambda case: write_delivery(case.key["reference"]),
    judges_inline=False,
    deliveries=Deliveries(files_to_deliver, _wrong_answers),
    unrepaired=_unrepaired,
)
