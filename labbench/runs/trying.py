"""Ask a model a few cases of a family, to debug its wording. Nothing is frozen, and no reply is stored."""

from contextlib import ExitStack

from pydantic import BaseModel

from db.models import Model
from editions import Plan
from families import Answer, Case, Family, Request, Terms, judge_case, kind_of
from judges import Outcome
from labbench.errors import BadInputError
from labbench.lab import Lab
from labbench.progress import Progress
from labbench.queue import machine_for
from labbench.reports.printable import Printable
from labbench.runs.attempts import answer_in, next_request
from labbench.runs.rigging import hold_device
from labbench.runs.serving import Served, serve


class Tried(BaseModel):
    id: str
    replies: list[Printable]
    outcome: Outcome
    reason: Printable
    stage: str | None
    fixes: list[str]


def try_model(lab: Lab, model: Model, family: Family, progress: Progress) -> list[Tried]:
    terms, cases = family.terms, family.cases
    machine, conversations = machine_for(lab, model), []
    with ExitStack() as held:
        lock = held.enter_context(hold_device(lab, machine.device, progress)) if machine else None
        plan = Plan(family.name, [family])
        with serve(lab, model, machine, plan, lock, progress) as served:
            if lacking := set(terms.needs) - set(served.facts["capabilities"]):
                raise BadInputError(
                    f"{family.name} needs {', '.join(lacking)}, so {model.name} would be omitted from it."
                )
            progress.begin("asking", total=len(cases))
            for case in cases:
                conversations.append(_converse(served, terms, case))
                progress.advance()
    workshop, tried = lab.workshop(progress), []
    for case, answers in zip(cases, conversations, strict=True):
        verdict = judge_case(terms, case, answers, workshop)
        found = {name: getattr(verdict, name) for name in ("outcome", "reason", "stage", "fixes")}
        tried.append(Tried(id=case.id, replies=[answer.content for answer in answers], **found))
    return tried


def _converse(served: Served, terms: Terms, case: Case) -> list[Answer]:
    answers: list[Answer] = []
    conversation = kind_of(terms.kind).converse(terms, case)
    request: Request | None = next(conversation)
    while request is not None:
        answers.append(answer_in(served.model.ask(request, turn=len(answers))))
        request = next_request(conversation, answers[-1])
    return answers
