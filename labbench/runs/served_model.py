"""Bring a model to the point where it can be asked, be it local weights or an endpoint."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from db import models, runs
from db.facts import Facts, Fit
from db.jobs import Job
from db.models import Model
from db.runs import Run
from editions import Plan
from families import Effects, Request
from hardware import STEP_TOKENS, DeviceLock, open_device
from judges import Sandboxes
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.engines.chat import Chat
from labbench.engines.endpoint import connect
from labbench.engines.local import Launcher, LocalEngine
from labbench.engines.process import OutOfMemoryError
from labbench.engines.program import LocalModel
from labbench.engines.reasoning import PROBE, shows_reasoning
from labbench.engines.reply import Reply
from labbench.engines.token_counts import most_tokens, most_tokens_for
from labbench.lab import Lab, hardware_of
from labbench.learning.examples import nearest_tokens
from labbench.models.settings import (
    FILE_KEYS,
    Asking,
    ClassifierSettings,
    EndpointSettings,
    Launch,
    LocalSettings,
    settings_of,
)
from labbench.runs.attempts import Assignment, deepest_requests
from labbench.runs.context_search import ContextSearch
from labbench.runs.expert_offload import fit_model, may_offload
from labbench.runs.launch import prepare_launch
from labbench.runs.learners import Learner

_DECIDE_REASONING = ("reasoning", "reasoning_effort", "reasoning_budget", "chat_template_kwargs", "system_prompt")
_DECIDE_MEMORY = (*Launch.model_fields, "max_context")
_OPEN_ENDED_TOKENS = 32_000  # for work with tools


@dataclass(frozen=True, slots=True)
class Setup:
    """This is all that one attempt at a job works with."""

    lab: Lab
    job: Job
    model: Model
    plan: Plan
    lock: DeviceLock | None
    sandboxes: Sandboxes
    progress: Progress
    earlier: Run | None
    """The job's own run, if this attempt resumes one."""
    imitated: Run | None
    """Another run, whose context and engine this one should have."""
    slots: int
    learner: Learner
    searches_context: bool = True

    def needed_tokens(self, settings: Asking) -> int:
        """Bound the context that the deepest case takes, without any reasoning."""
        needs = (
            _OPEN_ENDED_TOKENS if request is None else most_tokens_for(request)
            for request in deepest_requests(self.plan.families)
        )
        added = most_tokens(settings.own_text + self.learner.longest_examples)
        return min(max(needs) + added, (self.plan.max_context or 2**30) - 1)


class Answerer(Protocol):
    def ask(self, request: Request, *, repetition: int = 0, cached: bool = False) -> Reply: ...


@dataclass(frozen=True, slots=True)
class ServedModel:
    model: Answerer | None
    """None for an outside agent that brings its own."""
    facts: Facts
    agent: Callable[[Assignment], tuple[Reply, Effects]] | None = None
    """An outside agent, which works a whole case in the place of our requests."""
    answers_as: str | None = None
    """The name that an endpoint gave its model when it was greeted."""
    with_examples: Callable[[Request], Request] = lambda request: request
    nearest_tokens: Mapping[str, int] = field(default_factory=dict)
    """By family, about how many its nearest examples add to a case."""

    @property
    def engine(self) -> LocalEngine | None:
        return self.model if isinstance(self.model, LocalEngine) else None

    @property
    def chat(self) -> Chat | None:
        if isinstance(self.model, LocalEngine):
            return self.model.chat
        return self.model if isinstance(self.model, Chat) else None


@contextmanager
def serve(setup: Setup) -> Iterator[ServedModel]:
    """Serve the model, as far as possible as in the earlier run, or else as in the run that this one imitates."""
    settings, machine = settings_of(setup.model), setup.job.machine
    hardware = hardware_of(open_device(machine.device)) if machine else None
    if setup.earlier and hardware and setup.earlier.computer != hardware.computer:
        setup = replace(setup, earlier=None)
    if isinstance(settings, ClassifierSettings):
        classifier, facts = setup.learner.classifier(setup.progress)
        yield ServedModel(classifier, replace(facts, hardware=hardware))
        return
    with_examples, of_the_examples = setup.learner.nearest(setup.progress)
    precedent, of_the_launch = setup.earlier or setup.imitated, dict[str, Any]()
    with ExitStack() as stack:
        if isinstance(settings, EndpointSettings):
            served, greeting = _serve_endpoint(stack, setup, settings)
            served = replace(served, facts=replace(served.facts, hardware=hardware))
        else:
            (served, local), greeting = _serve_weights(stack, setup, settings), None
            launched = local.settings.model_dump(include=Launch.model_fields.keys() - FILE_KEYS)
            of_the_launch = {"launch": launched, "speculation": local.speculation}
        assert served.chat
        budget = _reasoning_budget(setup, served, settings, greeting)
        dialect = replace(served.chat.dialect, reasoning_budget=budget)
        if precedent and isinstance(settings, EndpointSettings):
            dialect = replace(dialect, template_date=precedent.applied.template_date)
        if precedent and precedent.applied.constrain_output and not precedent.applied.bare_labels:
            dialect = replace(dialect, preamble=None)
        served.chat.dialect = replace(dialect, budget_message=None) if _lacks_budget_message(precedent) else dialect
        if (engine := served.engine) and isinstance(settings, LocalSettings):
            is_wanted = settings.cache_instructions and (precedent is None or precedent.applied.cache_instructions)
            engine.shares_prefix = is_wanted and engine.can_share_prefix()
            of_the_launch |= {"cache_instructions": True} if engine.shares_prefix else {}
        applied = served.chat.dialect.applied(**of_the_launch, **of_the_examples)
        yield replace(
            served,
            facts=replace(served.facts, applied=applied),
            with_examples=with_examples,
            nearest_tokens=nearest_tokens(setup.model, setup.learner.lessons),
        )


def _serve_endpoint(stack: ExitStack, setup: Setup, settings: EndpointSettings) -> tuple[ServedModel, Reply]:
    endpoint = stack.enter_context(
        connect(
            settings,
            setup.lab.settings,
            setup.progress,
            precedent=setup.earlier or setup.imitated,
            needed_tokens=lambda: setup.needed_tokens(settings),
        )
    )
    facts = Facts(
        engine="endpoint",
        engine_build=endpoint.build,
        context_tokens=endpoint.chat.context_tokens,
        capabilities=endpoint.capabilities,
    )
    return ServedModel(endpoint.chat, facts, answers_as=endpoint.greeting.reported.get("model")), endpoint.greeting


def _lacks_budget_message(run: Run | None) -> bool:
    return bool(run and run.applied.reasoning_budget and not run.applied.reasoning_budget_message)


def _reasoning_budget(setup: Setup, served: ServedModel, settings: Asking, greeting: Reply | None) -> int:
    name, precedent, warn = setup.model.name, setup.earlier or setup.imitated, setup.progress.warn
    budget = settings.reasoning_tokens(does_reason=False)
    if precedent and _agree(setup, precedent, _DECIDE_REASONING) and _has_replies(setup.lab, precedent):
        budget = precedent.applied.reasoning_budget
    elif not budget:
        assert served.model
        budget = settings.reasoning_tokens(does_reason=shows_reasoning(greeting or served.model.ask(PROBE)))
    if budget and settings.forbids_reasoning:
        warn(f"{name} reasons although it is told not to, so it gets a budget of {budget:,} tokens.")
    if budget and settings.temperature == 0:
        warn(
            f"{name} has a reasoning budget of {budget:,} tokens, and greedy sampling can make it loop. "
            "Consider a settings file with the sampling that its publisher recommends."
        )
    return budget


def _has_replies(lab: Lab, run: Run) -> bool:
    with lab.db.read() as connection:
        return runs.count_replies(connection, run) > 0


def _agree(setup: Setup, run: Run, keys: tuple[str, ...]) -> bool:
    """Tell whether the run's model has the same weights, and states the same for these settings."""
    ours = setup.model
    with setup.lab.db.read() as connection:
        theirs = models.with_hash(connection, run.model_hash, run.model_name, ours.source)
    return theirs.weights_hash == ours.weights_hash and all(
        theirs.settings.get(key) == ours.settings.get(key) for key in keys
    )


def _serve_weights(stack: ExitStack, setup: Setup, settings: LocalSettings) -> tuple[ServedModel, LocalModel]:
    machine, precedent = setup.job.machine, setup.earlier or setup.imitated
    assert machine
    assert setup.lock
    device, limit_mib = open_device(machine.device), machine.memory_limit_mib or None
    launcher = prepare_launch(
        setup.lab, setup.model.name, settings, device, limit_mib, setup.lock, setup.progress, precedent
    )
    _require_same_files(launcher, setup.model)
    launcher.model = replace(launcher.model, slots=setup.slots)
    if _lacks_budget_message(precedent):
        launcher.model = replace(launcher.model, budget_message=None)
    search = ContextSearch(setup.lab, launcher)
    fit, engine = None, None
    if not setup.searches_context:
        needed = setup.needed_tokens(settings) + settings.reasoning_tokens(does_reason=not settings.forbids_reasoning)
        context = search.largest_context(min(_rounded_up(needed), setup.plan.max_context or 2**30))
        setup = replace(setup, plan=replace(setup.plan, max_context=context))
        if not (setup.earlier and setup.earlier.fit):
            engine = _start_if_it_fits(stack, launcher, context)
    if engine is None:
        fit = (setup.earlier and _fit_to_repeat(setup.earlier, search)) or _new_fit(stack, search, setup)
        engine = search.engine or _start_fitted(stack, search, fit)
    facts = Facts(
        engine=settings.engine,
        engine_build=launcher.program.build,
        context_tokens=engine.chat.context_tokens,
        capabilities=list(engine.capabilities),
        fit=fit,
        hardware=hardware_of(device, engine_instructions=engine.loaded.instructions),
    )
    return ServedModel(engine, facts), launcher.model


def _rounded_up(tokens: int) -> int:
    return -(-tokens // STEP_TOKENS) * STEP_TOKENS


def _start_if_it_fits(stack: ExitStack, launcher: Launcher, context_tokens: int) -> LocalEngine | None:
    """One load does for a trial, whose context and memory are in no result."""
    launcher.progress.begin("loading", f"{context_tokens:,} tokens")
    with suppress(OutOfMemoryError), ExitStack() as attempt:
        engine = attempt.enter_context(launcher.start(context_tokens))
        engine.warm_up()
        if engine.usage().peak_memory_mib <= launcher.calibration.budget_mib:
            stack.push(attempt.pop_all())
            return engine
    return None


def _start_fitted(stack: ExitStack, search: ContextSearch, fit: Fit) -> LocalEngine:
    search.launcher.progress.begin("loading", f"{fit.context_tokens:,} tokens")
    try:
        return stack.enter_context(search.launcher.start(fit.context_tokens))
    except OutOfMemoryError:
        search.record_overflow(fit.context_tokens)
        raise


def _require_same_files(launcher: Launcher, model: Model) -> None:
    for key, file in launcher.model.files.items():
        if file.sha256 != model.settings[key]:
            raise BadInputError(
                f"{file.path} has changed since {model.name} was queued or registered, so it is another model. "
                "Restore the file, or queue it afresh by its path."
            )


def _new_fit(stack: ExitStack, search: ContextSearch, setup: Setup) -> Fit:
    imitated = setup.imitated
    if not (imitated and imitated.fit and _agree(setup, imitated, _DECIDE_MEMORY)):
        return fit_model(search, setup.plan, stack, setup.learner.longest_examples)
    context, layers = imitated.fit.context_tokens, imitated.fit.cpu_expert_layers
    is_proved = imitated.fit.filled_tokens >= context or imitated.fit.bound_mib
    if is_proved and setup.slots == 1 and (fit := _fit_to_repeat(imitated, search)):
        return fit
    if layers and may_offload(search.launcher):
        search.launcher.keep_experts_on_host(layers)
    return search.find(context, stack).model_copy(update={"cpu_expert_layers": layers})


def _fit_to_repeat(run: Run, search: ContextSearch) -> Fit | None:
    """If there is one, the launcher is left as it was for that run."""
    launcher, model = search.launcher, search.launcher.model
    if run.fit is None:
        return None
    if run.fit.cpu_expert_layers:
        launcher.keep_experts_on_host(run.fit.cpu_expert_layers)
    loads = [load for load in search.known() if load.context_tokens == run.context_tokens]
    has_overflowed = loads and loads[-1].peak_memory_mib is None
    # A budget that has drifted down a little may use its headroom, which is better than voiding a night's work.
    fits = run.fit.peak_memory_mib <= launcher.calibration.ceiling_mib
    if fits and (run.engine_build or "").endswith(launcher.program.build) and not has_overflowed:
        return run.fit
    launcher.model = model
    return None
