"""Start an engine on local weights: at the context that a search finds, or for a trial, at one that is enough."""

from contextlib import ExitStack, suppress
from dataclasses import replace

from db.facts import Facts, Fit
from db.models import Model
from db.runs import Run
from hardware import STEP_TOKENS, open_device
from labbench.base.errors import BadInputError
from labbench.engines.local import Launcher, LocalEngine
from labbench.engines.process import OutOfMemoryError
from labbench.engines.program import LocalModel
from labbench.lab import hardware_of
from labbench.models.settings import (
    Launch,
    LocalSettings,
)
from labbench.runs.context_search import ContextSearch
from labbench.runs.expert_offload import fit_model, may_offload
from labbench.runs.launch import prepare_launch
from labbench.runs.seat import Loaded
from labbench.runs.serving import ServedModel, Setup, lacks_budget_message

_DECIDE_MEMORY = (*Launch.model_fields, "max_context")
_DECIDE_THE_COMMAND = (
    *_DECIDE_MEMORY,
    "weights",
    "reasoning",
    "reasoning_budget",
    "reasoning_effort",
    "chat_template_kwargs",
)
_ROOM_FOR_CHANGES = 4096  # so that the next trial's examples need no new load


def serve_weights(stack: ExitStack, setup: Setup, settings: LocalSettings) -> tuple[ServedModel, LocalModel]:
    if setup.searches_context:
        launcher, engine, fit = _load_fitted(stack, setup, _launcher_for(setup, settings))
    else:
        launcher, engine, fit = _load_for_a_trial(setup, settings)
    facts = Facts(
        engine=settings.engine,
        engine_build=launcher.program.build,
        context_tokens=engine.chat.context_tokens,
        capabilities=list(engine.capabilities),
        fit=fit,
        hardware=hardware_of(launcher.calibration.device, engine_instructions=engine.loaded.instructions),
    )
    return ServedModel(engine, facts), launcher.model


def _launcher_for(setup: Setup, settings: LocalSettings) -> Launcher:
    machine, precedent = setup.job.machine, setup.earlier or setup.imitated
    assert machine
    assert setup.seat.lock
    device, limit_mib = open_device(machine.device), machine.memory_limit_mib or None
    launcher = prepare_launch(
        setup.lab, setup.model.name, settings, device, limit_mib, setup.seat.lock, setup.progress, precedent
    )
    _require_same_files(launcher, setup.model)
    launcher.model = replace(launcher.model, slots=setup.slots)
    if lacks_budget_message(precedent):
        launcher.model = replace(launcher.model, budget_message=None)
    return launcher


def _load_fitted(stack: ExitStack, setup: Setup, launcher: Launcher) -> Loaded:
    search = ContextSearch(setup.lab, launcher)
    fit = (setup.earlier and _fit_to_repeat(setup.earlier, search)) or _new_fit(stack, search, setup)
    return Loaded(launcher, search.engine or _start_fitted(stack, search, fit), fit)


def _load_for_a_trial(setup: Setup, settings: LocalSettings) -> Loaded:
    """The engine stays on the seat, where the next trial of this model may find it."""
    seat, earlier = setup.seat, setup.earlier
    command = [setup.model.settings.get(key) for key in _DECIDE_THE_COMMAND]
    needed = setup.needed_tokens(settings) + settings.reasoning_tokens(does_reason=not settings.forbids_reasoning)
    if not earlier and (loaded := seat.engine_for(command, needed)):
        loaded.engine.hand_over(settings, setup.progress)
        return loaded
    wanted = _rounded_up(needed + _ROOM_FOR_CHANGES)
    with seat.loading() as stack:
        launcher = _launcher_for(setup, settings)
        cap = (earlier and earlier.context_tokens) or min(wanted, setup.plan.max_context or wanted)
        context = ContextSearch(setup.lab, launcher).largest_context(cap)
        if not (earlier and earlier.fit) and (engine := _start_if_it_fits(stack, launcher, context)):
            loaded = Loaded(launcher, engine, None)
        else:
            loaded = _load_fitted(stack, replace(setup, plan=replace(setup.plan, max_context=context)), launcher)
    seat.keep(loaded, command, (earlier and earlier.context_tokens) or wanted)
    return loaded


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
    if not (imitated and imitated.fit and setup.agrees_with(imitated, _DECIDE_MEMORY)):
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
