"""Try a family before any model does: its reference answers, and the wrong ones that come with it."""

from pydantic import BaseModel

from families import Case, Family, flaw_of, for_each_case, judged_specimens
from judges import Outcome, Workshop
from labbench.progress import Progress
from labbench.reports.printable import Printable


class Trial(BaseModel):
    case: str
    answer: str
    """`reference`, or the stage at which a wrong answer must stop."""
    ok: bool
    text: Printable


class Checkup(BaseModel):
    family: str
    kind: str
    cases: int
    ok: bool
    toolchain: dict[str, str]
    trials: list[Trial]


def check_family(family: Family, workshop: Workshop, progress: Progress) -> Checkup:
    terms = family.terms
    toolchain = workshop.versions(terms.toolchain) if terms.toolchain else {}

    def try_case(case: Case) -> list[Trial]:
        flaw = flaw_of(terms, case, workshop)
        trials = [Trial(case=case.id, answer="reference", ok=flaw is None, text=flaw or "correct")]
        for specimen, verdict in () if flaw else judged_specimens(terms, case, workshop):
            stops = verdict.outcome is Outcome.INCORRECT
            ending = f"stops at {verdict.stage}" if stops else f"is judged {verdict.outcome}"
            text = f"{ending}: {verdict.reason}".removesuffix(": ")
            trials.append(
                Trial(case=case.id, answer=specimen.stage, ok=stops and verdict.stage == specimen.stage, text=text)
            )
        return trials

    progress.begin("checking", total=len(family.cases))
    trials: list[Trial] = []
    for tried in for_each_case(try_case, family.cases, [terms], workshop):
        trials += tried
        progress.advance()
    ok = all(trial.ok for trial in trials)
    return Checkup(
        family=family.name, kind=terms.kind, cases=len(family.cases), ok=ok, toolchain=toolchain, trials=trials
    )
