"""Ask a model a few cases of a family, to debug its wording. Nothing is frozen, and no reply is stored."""

from collections.abc import Sequence
from contextlib import ExitStack

from pydantic import BaseModel

from db.models import Model
from editions import Plan
from families import Answer, Family, Request, judge_case
from judges import Outcome, Sandboxes
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.base.text import Printable
from labbench.lab import Lab
from labbench.queue.job_queue import machine_for
from labbench.runs.attempts import Attempt, Task, answer_in, work_through
from labbench.runs.launch import hold_device
from labbench.runs.served_model import ServedModel, serve


class Tried(BaseModel):
    id: str
    replies: list[Printable]
    outcome: Outcome
    reason: Printable
    stage: str | None
    fixes: list[str]


def try_model(lab: Lab, model: Model, family: Family, progress: Progress) -> list[Tried]:
    terms, cases = family.terms, family.cases
    machine, sandboxes, conversations = machine_for(lab, model), lab.sandboxes(progress), []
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
                conversations.append(_converse(served, Task(terms, case, 0), sandboxes))
                progress.advance()
    tried = []
    for case, answers in zip(cases, conversations, strict=True):
        verdict = judge_case(terms, case, answers, sandboxes)
        found = {name: getattr(verdict, name) for name in ("outcome", "reason", "stage", "fixes")}
        tried.append(Tried(id=case.id, replies=list(map(_said, answers)), **found))
    return tried


def _converse(served: ServedModel, task: Task, sandboxes: Sandboxes) -> Sequence[Answer]:
    def ask(turn: int, request: Request) -> Answer:
        assert served.model
        return answer_in(served.model.ask(request, turn=turn))

    return work_through(task, Attempt(), sandboxes, ask).answers


def _said(answer: Answer) -> str:
    results = zip(answer.tool_calls, answer.effects.results if answer.effects else (), strict=False)
    return "\n".join(
        filter(None, [answer.content, *(f"> {call.name} {call.arguments}\n{result}" for call, result in results)])
    )
