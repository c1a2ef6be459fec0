"""This is the run loop: serve the model, ask and store each case, stop the engine, judge what is left."""

import logging
from collections.abc import Sequence
from contextlib import nullcontext

from db import editions, jobs, reopening, runs
from db.facts import Facts
from db.jobs import Job
from db.runs import Run
from editions import Edition, outdated_judges
from families import Family, Terms, for_each_case
from hardware import heavy_work
from judges import SandboxError, Sandboxes
from labbench import __version__
from labbench.base.errors import BadInputError, FaultError, Step, StoppedError
from labbench.base.progress import Progress
from labbench.base.text import quoted
from labbench.lab import Lab
from labbench.learning.lessons import lessons_for
from labbench.runs.asker import Asker
from labbench.runs.attempts import Assignment, Attempt, Judged, is_ready, judge_attempts
from labbench.runs.clock import Clock
from labbench.runs.learners import Learner
from labbench.runs.referee import Referee
from labbench.runs.run_kinds import variation_of
from labbench.runs.seat import Seat
from labbench.runs.serving import Setup
from labbench.runs.store import RunStore
from labbench.runs.variation import Variation

_log = logging.getLogger(__name__)


def run_job(lab: Lab, job: Job, seat: Seat, progress: Progress, clock: Clock | None = None) -> None:
    """Give every case a verdict. Called again after any failure, it carries on where that left off."""
    variation, sandboxes = variation_of(job), lab.sandboxes(progress)
    with lab.db.read() as connection:
        edition = editions.get(connection, job.edition_id)
        plan = variation.vary(editions.content(connection, edition))
        model = jobs.model_of(connection, job)
        earlier = jobs.standing_run(connection, job)
        imitated = runs.official(connection, variation.followed_run_id) if variation.followed_run_id else None
        learner = Learner(lab, model, edition, lessons_for(connection, model, edition), variation.asks_practice)
        referee = Referee(connection, variation, earlier, clock)
    setup = Setup(
        lab, job, model, plan, seat, sandboxes, progress, earlier, imitated, variation.requests_at_once, learner
    )
    require_same_judges(edition)
    shown = model.settings.get("examples")
    if shown and not shown.keys() & {family.base_name for family in plan.families}:
        progress.warn(f"The examples of {model.name} are for {', '.join(shown)}, so none is shown in {edition.name}.")
    store = RunStore(lab.db, earlier, edition, plan, referee, progress) if earlier else None
    faults: list[Exception] = []
    if store is None or (store.to_ask() and not store.ends_early()):
        to_ask: Sequence[Assignment | Family] = store.to_ask() if store else plan.families
        _check_toolchains([work.terms for work in to_ask], sandboxes, progress)
        with variation.serve(setup) as served:
            store = RunStore(lab.db, open_run(setup, variation, served.facts), edition, plan, referee, progress)
            faults = Asker(store, served, sandboxes, progress).ask_all()
    with heavy_work(lab.settings.lock_dir) if store.unjudged() else nullcontext():
        faults += _judge_the_rest(store, sandboxes, progress)
    if faults:
        summary = f"{len(faults)} of {len(store.assignments)} cases faulted. The last: {faults[-1]}"
        if store.has_faulted_before() and isinstance(faults[-1], FaultError):
            summary += " If a server always refuses a case, reword or remove it, which makes a new edition."
        passing = [fault for fault in faults if isinstance(fault, FaultError) and not fault.lasting]
        is_outage = any(fault.outage == "sure" for fault in passing)
        raise FaultError(summary, lasting=not passing, outage="sure" if is_outage else None)


def require_same_judges(edition: Edition) -> None:
    if problem := why_it_needs_amending(edition):
        remedy = Step("amend_study") if edition.is_study else Step("amend_edition", edition.base or edition.name)
        raise BadInputError(problem, remedy)


def why_it_needs_amending(edition: Edition) -> str | None:
    for frozen, current in outdated_judges(edition).items():
        return (
            f"{edition.name} was judged by {frozen}, and this labbench has {current}. Their verdicts must not share a "
            f"table. Amend {edition.base or edition.name}, which judges its replies again with no inference."
        )
    return None


def _check_toolchains(to_ask: Sequence[Terms], sandboxes: Sandboxes, progress: Progress) -> None:
    """Check before the model is loaded. One family's missing tool is no reason to lose the night for the others."""
    toolchains = {terms.toolchain for terms in to_ask}
    problems = []
    for toolchain in filter(None, toolchains):
        try:
            sandboxes.versions(toolchain)
        except SandboxError as error:
            problems.append(str(error))
    if problems and len(problems) == len(toolchains):
        raise FaultError(problems[0], lasting=True)
    for problem in set(problems):
        progress.warn(f"{problem} Until then, the replies that need it are stored and not judged.")
    if any(toolchains) and not problems and not sandboxes.is_confined:
        progress.warn("The sandbox cannot start, so model-written code will run without one. The run records it.")


def open_run(setup: Setup, variation: Variation, facts: Facts) -> Run:
    job, earlier = setup.job, setup.earlier
    changes = [
        f"{name} changed" + ("" if isinstance(now, dict) else f" from {then} to {now}")
        for name, (then, now) in (earlier.differences(facts) if earlier else {}).items()
    ]
    with setup.lab.db.write() as connection:
        if earlier and not changes:
            runs.add_note(connection, earlier, "resumed", "The run was resumed.")
            return earlier
        if earlier:
            reason = f"It could not be resumed: its {' and its '.join(changes)}."
            runs.void(connection, earlier, reason)
            for text in reopening.reopen_cases(connection):
                setup.progress.warn(text)
            setup.progress.warn(f"{earlier.name} is void, and a new pass starts. {reason}")
        the_pass = {key: getattr(job, key) for key in ("edition_id", "model_hash", "machine_id", "model_name")}
        if job.variation is not None:
            the_pass["variation"] = job.variation
        if setup.imitated:
            the_pass["official_run_id"] = setup.imitated.id
        run = runs.add(connection, job.kind, facts, **the_pass, labbench_version=__version__)
        if setup.imitated and variation.retries:
            # Retries start from the official replies, which are never asked for again.
            families = [family.name for family in setup.plan.families]
            amendment = editions.get(connection, run.edition_id).amendment
            runs.copy_for_retries(connection, setup.imitated, run, families, amendment)
        jobs.change(connection, job.id, ("running",), run_id=run.id)
    return run


def _judge_the_rest(store: RunStore, sandboxes: Sandboxes, progress: Progress) -> list[Exception]:
    """Run the judges that are too heavy to go beside a timed generation, and judge what a crash left unjudged."""
    stored = ((assignment, store.complete_attempts(assignment)) for assignment in store.unjudged())
    ready = [(assignment, attempts) for assignment, attempts in stored if is_ready(assignment, attempts, store.retries)]
    if ready:
        progress.begin("judging", store.run.name, total=len(ready))

    def judge(work: tuple[Assignment, list[Attempt]]) -> Judged | SandboxError:
        try:
            return judge_attempts(*work, sandboxes)
        except SandboxError as error:
            return error
        except StoppedError:
            raise
        except Exception as error:  # one strange reply must not keep the others from their verdicts
            _log.exception("a judge failed")
            return SandboxError(f"The judge failed on this reply: {quoted(repr(error))}. Please report it.")

    faults: list[Exception] = []
    families = {assignment.terms for assignment, _ in ready}
    for (assignment, _), judged in zip(ready, for_each_case(judge, ready, families, sandboxes), strict=True):
        progress.check()
        if isinstance(judged, SandboxError):
            store.note("fault", str(judged), assignment)
            faults.append(judged)
        else:
            store.add_verdict(assignment, judged)
        progress.advance()
    return faults
