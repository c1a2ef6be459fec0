"""Bring a model to the point where it can be asked, be it local weights or an endpoint."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

from db import models, runs
from db.machines import Machine
from db.models import Model
from db.runs import Run
from editions import Plan
from families import Effects
from hardware import DeviceLock, hardware_sheet, open_device, processor_of
from labbench.base.errors import BadInputError, FaultError
from labbench.base.progress import Progress
from labbench.engines.chat import Chat
from labbench.engines.endpoint import connect
from labbench.engines.local import Launcher, LocalEngine
from labbench.engines.process import OutOfMemoryError
from labbench.engines.reasoning import does_reason
from labbench.engines.reply import Reply
from labbench.lab import Lab
from labbench.models.settings import FILE_KEYS, EndpointSettings, Launch, ModelSettings, parse_settings
from labbench.runs.attempts import Task
from labbench.runs.context_search import ContextSearch
from labbench.runs.expert_offload import fit_model, may_offload
from labbench.runs.launch import prepare_launch

_DECIDE_REASONING = ("reasoning", "reasoning_effort", "reasoning_budget", "chat_template_kwargs", "system_prompt")
_DECIDE_MEMORY = (*Launch.model_fields, "max_context")


@dataclass(frozen=True, slots=True)
class ServedModel:
    model: Chat | LocalEngine | None
    """None for an outside agent that brings its own."""
    facts: dict[str, Any]
    """What a run records about how it was made."""
    agent: Callable[[Task], tuple[Reply, Effects]] | None = None
    """An outside agent, which works a whole case in the place of our requests."""

    @property
    def engine(self) -> LocalEngine | None:
        return self.model if isinstance(self.model, LocalEngine) else None

    @property
    def chat(self) -> Chat | None:
        return self.model.chat if isinstance(self.model, LocalEngine) else self.model


@contextmanager
def serve(
    lab: Lab,
    model: Model,
    machine: Machine | None,
    plan: Plan,
    lock: DeviceLock | None,
    progress: Progress,
    *,
    earlier: Run | None = None,
    like: Run | None = None,
) -> Iterator[ServedModel]:
    """As far as it can, it repeats an earlier run of the same pass, or else the run that this one is to be like."""
    settings, precedent = parse_settings(model.source, model.name), earlier or like
    if (
        earlier
        and machine
        and processor_of(earlier.hardware) != processor_of(hardware_sheet(open_device(machine.device)))
    ):
        earlier, precedent = None, like
    with ExitStack() as stack:
        if isinstance(settings, EndpointSettings):
            served = _serve_endpoint(stack, lab, machine, settings, progress)
        else:
            assert machine
            assert lock
            device, limit_mib = open_device(machine.device), machine.memory_limit_mib or None
            launcher = prepare_launch(lab, model.name, settings, device, limit_mib, lock, progress, precedent)
            _require_same_files(launcher, model)
            if _lacks_budget_message(precedent):
                launcher.model = replace(launcher.model, budget_message=None)
            same_launch = like if like and _agree(lab, like, model, _DECIDE_MEMORY) else None
            served = _serve_weights(stack, ContextSearch(lab, launcher), plan, earlier, same_launch)
        assert served.chat
        budget = _reasoning_budget(lab, served, model, settings, precedent, progress)
        dialect = replace(served.chat.dialect, reasoning_budget=budget)
        if precedent and isinstance(settings, EndpointSettings):
            dialect = replace(dialect, template_date=precedent.applied.get("template_date"))
        served.chat.dialect = replace(dialect, budget_message=None) if _lacks_budget_message(precedent) else dialect
        yield replace(served, facts=served.facts | {"applied": served.chat.dialect.applied() | served.facts["applied"]})


def _lacks_budget_message(run: Run | None) -> bool:
    return bool(run and run.applied.get("reasoning_budget") and "reasoning_budget_message" not in run.applied)


def _reasoning_budget(
    lab: Lab, served: ServedModel, model: Model, settings: ModelSettings, precedent: Run | None, progress: Progress
) -> int:
    budget = settings.reasoning_tokens(does_reason=False)
    if precedent and _agree(lab, precedent, model, _DECIDE_REASONING) and _has_replies(lab, precedent):
        budget = precedent.applied["reasoning_budget"]
    elif not budget:
        assert served.model
        try:
            budget = settings.reasoning_tokens(does_reason=does_reason(served.model))
        except FaultError as fault:
            if not fault.case_only:
                raise
            progress.warn(f"{model.name} is taken not to reason, since the request that would tell failed. {fault}")
    if budget and settings.forbids_reasoning:
        progress.warn(f"{model.name} reasons although it is told not to, so it gets a budget of {budget:,} tokens.")
    if budget and settings.temperature == 0:
        progress.warn(
            f"{model.name} reasons, with a budget of {budget:,} tokens, and greedy sampling can make it loop. "
            "Consider a settings file with the sampling that its publisher recommends."
        )
    return budget


def _has_replies(lab: Lab, run: Run) -> bool:
    with lab.db.read() as connection:
        return bool(runs.replied_slots(connection, run))


def _agree(lab: Lab, run: Run, model: Model, keys: tuple[str, ...]) -> bool:
    """Whether the run's model has the same weights, and states the same for these settings."""
    with lab.db.read() as connection:
        other = models.with_hash(connection, run.model_hash, run.model_name, {})
    return other.weights_hash == model.weights_hash and all(
        other.settings.get(k) == model.settings.get(k) for k in keys
    )


def _serve_endpoint(
    stack: ExitStack, lab: Lab, machine: Machine | None, settings: EndpointSettings, progress: Progress
) -> ServedModel:
    chat, build = stack.enter_context(connect(settings, lab.settings, progress))
    facts = {
        "engine": "endpoint",
        "engine_build": build,
        "context_tokens": chat.context_tokens,
        "capabilities": settings.capabilities,
        "applied": {},
        "fit": None,
        "hardware": machine and hardware_sheet(open_device(machine.device)),
    }
    return ServedModel(chat, facts)


def _require_same_files(launcher: Launcher, model: Model) -> None:
    for key, file in launcher.model.files.items():
        if file.sha256 != model.settings[key]:
            raise BadInputError(
                f"{file.path} has changed since {model.name} was queued or registered, so it is another model. "
                "Restore the file, or queue it afresh by its path."
            )


def _serve_weights(
    stack: ExitStack, search: ContextSearch, plan: Plan, earlier: Run | None, like: Run | None
) -> ServedModel:
    launcher = search.launcher
    fit = (earlier and _fit_to_repeat(earlier, search)) or _new_fit(stack, search, plan, like)
    context, engine = fit["context_tokens"], search.engine
    if engine is None:
        launcher.progress.begin("loading", f"{context:,} tokens")
        try:
            engine = stack.enter_context(launcher.start(context))
        except OutOfMemoryError:
            search.record_overflow(context)
            raise
    launch = launcher.model.settings.model_dump(include=Launch.model_fields.keys() - FILE_KEYS)
    facts = {
        "engine": launcher.model.settings.engine,
        "engine_build": launcher.program.build,
        "context_tokens": context,
        "capabilities": engine.capabilities,
        "applied": {"launch": launch, "speculation": launcher.model.settings.speculation},
        "fit": fit,
        "hardware": hardware_sheet(launcher.calibration.device) | {"engine_instructions": engine.loaded.instructions},
    }
    return ServedModel(engine, facts)


def _new_fit(stack: ExitStack, search: ContextSearch, plan: Plan, like: Run | None) -> dict[str, Any]:
    if like is None or like.fit is None:
        return asdict(fit_model(search, plan, stack))
    context, layers = like.fit["context_tokens"], like.fit.get("cpu_expert_layers")
    is_proved = like.fit["filled_tokens"] >= context or like.fit.get("bound_mib")
    if is_proved and (fit := _fit_to_repeat(like, search)):
        return fit
    if layers and may_offload(search.launcher):
        search.launcher.keep_experts_on_host(layers)
    return asdict(replace(search.search(context, stack), cpu_expert_layers=layers))


def _fit_to_repeat(run: Run, search: ContextSearch) -> dict[str, Any] | None:
    """If there is one, the rig is left as it was for that run."""
    launcher, model = search.launcher, search.launcher.model
    if run.fit is None:
        return None
    if layers := run.fit.get("cpu_expert_layers"):
        launcher.keep_experts_on_host(layers)
    loads = [load for load in search.known() if load.context_tokens == run.context_tokens]
    # A budget that has drifted down a little may use its headroom, which is better than voiding a night's work.
    fits = run.fit["peak_memory_mib"] <= launcher.calibration.ceiling_mib
    if (
        fits
        and (run.engine_build or "").endswith(launcher.program.build)
        and not (loads and loads[-1].peak_memory_mib is None)
    ):
        return run.fit
    launcher.model = model
    return None
