"""Bring a model to the point where it can be asked, be it local weights or an endpoint."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from typing import Any

from db import models
from db.machines import Machine
from db.models import Model
from db.runs import Run
from editions import Plan
from families import Effects, Request, images_in, kind_of, text_of
from hardware import STEP_TOKENS, DeviceLock, Sampler, hardware_sheet, open_device, processor_of
from labbench.engines.chat import Chat
from labbench.engines.endpoint import connect
from labbench.engines.local import LocalEngine, Rig
from labbench.engines.process import OutOfMemoryError
from labbench.engines.reply import Reply
from labbench.errors import BadInputError
from labbench.lab import Lab
from labbench.models.settings import FILE_KEYS, EndpointSettings, Launch, LocalSettings, parse_settings
from labbench.progress import Progress
from labbench.runs.attempts import Task
from labbench.runs.fitting import Fitter
from labbench.runs.rigging import fetch_model, rig_up

_IMAGE_TOKENS = 6000  # the largest image, in patches of 28 pixels
_TEMPLATE_TOKENS = 1024  # more than any chat template adds to a prompt


@dataclass(frozen=True, slots=True)
class Served:
    model: Chat | LocalEngine | None
    """None for an outside agent that brings its own."""
    sampler: Sampler | None
    facts: dict[str, Any]
    """What a run records about how it was made."""
    agent: Callable[[Task], tuple[Reply, Effects]] | None = None
    """An outside agent, which works a whole case in the place of our requests."""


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
) -> Iterator[Served]:
    """The context is, if it can be, that of an earlier run of the same pass, or of the run that this is to be like."""
    settings = parse_settings(model.source, model.name)
    with ExitStack() as stack:
        if isinstance(settings, EndpointSettings):
            served = _serve_endpoint(stack, lab, machine, settings, progress)
        else:
            assert machine
            assert lock
            rig = _rig(lab, model, settings, machine, lock, progress)
            served = _serve_weights(
                stack, lab, rig, plan, earlier, like if like and _same_launch(lab, like, model) else None
            )
        budget = served.facts["applied"]["reasoning_budget"]
        if budget and settings.temperature == 0:
            progress.warn(
                f"{model.name} reasons, with a budget of {budget:,} tokens, and greedy sampling can make it loop. "
                "Consider a settings file with the sampling that its publisher recommends."
            )
        yield served


def _serve_endpoint(
    stack: ExitStack, lab: Lab, machine: Machine | None, settings: EndpointSettings, progress: Progress
) -> Served:
    chat, build = stack.enter_context(connect(settings, lab.settings, progress))
    facts = {
        "engine": "endpoint",
        "engine_build": build,
        "context_tokens": chat.context_tokens,
        "capabilities": settings.capabilities,
        "applied": chat.dialect.applied(),
        "fit": None,
        "hardware": machine and hardware_sheet(open_device(machine.device)),
    }
    return Served(chat, None, facts)


def _rig(
    lab: Lab, model: Model, settings: LocalSettings, machine: Machine, lock: DeviceLock, progress: Progress
) -> Rig:
    local = fetch_model(lab, model.name, settings, progress)
    for key, file in local.files.items():
        if file.sha256 != model.settings[key]:
            raise BadInputError(
                f"{file.path} has changed since {model.name} was queued or registered, so it is another model. "
                "Restore the file, or queue it afresh by its path."
            )
    return rig_up(lab, local, open_device(machine.device), machine.memory_limit_mib or None, lock, progress)


def _serve_weights(stack: ExitStack, lab: Lab, rig: Rig, plan: Plan, earlier: Run | None, like: Run | None) -> Served:
    fitter = Fitter(lab, rig)
    fit = (earlier and _fit_to_resume(earlier, rig, fitter)) or _new_fit(rig, fitter, plan, like)
    context = fit["context_tokens"]
    # A process of its own, which has seen nothing and whose peak is the run's.
    rig.progress.begin("loading", f"{context:,} tokens")
    try:
        engine = stack.enter_context(rig.start(context))
    except OutOfMemoryError:
        fitter.record_overflow(context)
        raise
    launch = rig.model.settings.model_dump(include=Launch.model_fields.keys() - FILE_KEYS)
    facts = {
        "engine": rig.model.settings.engine,
        "engine_build": rig.program.build,
        "context_tokens": context,
        "capabilities": engine.capabilities,
        "applied": engine.chat.dialect.applied() | {"launch": launch, "speculation": rig.model.settings.speculation},
        "fit": fit,
        "hardware": hardware_sheet(rig.calibration.device),
    }
    return Served(engine, engine.sampler, facts)


def _same_launch(lab: Lab, run: Run, model: Model) -> bool:
    """If not, the change is one to what takes memory, and the context that then fits is part of its effect."""
    with lab.db.read() as connection:
        stated = models.with_hash(connection, run.model_hash, run.model_name, {}).settings
    return all(stated.get(key) == model.settings.get(key) for key in (*Launch.model_fields, "max_context"))


def _new_fit(rig: Rig, fitter: Fitter, plan: Plan, like: Run | None) -> dict[str, Any]:
    depth = _deepest_case(rig, fitter, plan)
    if like is None or like.fit is None:
        return asdict(fitter.search(cap=plan.max_context, depth_tokens=depth))
    context = like.fit["context_tokens"]
    is_proved = like.fit["filled_tokens"] >= min(depth or context, context)
    return (is_proved and _fit_to_resume(like, rig, fitter)) or asdict(fitter.search(cap=context, depth_tokens=depth))


def _fit_to_resume(run: Run, rig: Rig, fitter: Fitter) -> dict[str, Any] | None:
    if run.fit is None or run.engine_build != rig.program.build:
        return None
    if processor_of(run.hardware) != processor_of(hardware_sheet(rig.calibration.device)):
        return None
    loads = [load for load in fitter.known() if load.context_tokens == run.context_tokens]
    # A budget that has drifted down a little may use its headroom, which is better than voiding a night's work.
    fits = run.fit["peak_memory_mib"] <= rig.calibration.ceiling_mib
    return run.fit if fits and not (loads and loads[-1].peak_memory_mib is None) else None


def _deepest_case(rig: Rig, fitter: Fitter, plan: Plan) -> int | None:
    """How far the edition can fill a context, by the model's own tokenizer. None if there is no telling."""
    rig.progress.begin("fitting", "counting the edition's tokens")
    try:
        with rig.start(STEP_TOKENS) as engine:
            families = [family for family in plan.families if family.terms.suits(engine.capabilities)]
            bounds = [kind_of(f.terms.kind).deepest(f.terms, case) for f in families for case in f.cases]
            if len(requests := list(filter(None, bounds))) < len(bounds):
                return None
            overhead = _TEMPLATE_TOKENS + len(rig.model.settings.system_prompt.encode())
            deepest = 1
            for request in sorted(requests, key=_most_tokens, reverse=True):
                if _most_tokens(request) + overhead <= deepest:
                    break
                deepest = max(deepest, engine.prompt_tokens(request) + _beside_the_text(request))
    except OutOfMemoryError as error:
        raise fitter.fits_nowhere(error) from None
    return math.ceil((deepest + rig.model.dialect.reasoning_budget) / STEP_TOKENS) * STEP_TOKENS


def _most_tokens(request: Request) -> int:
    # No token is shorter than a byte.
    prompt_bytes = sum(len(text_of(message["content"]).encode(errors="replace")) for message in request.messages)
    return prompt_bytes + _beside_the_text(request)


def _beside_the_text(request: Request) -> int:
    images = sum(len(images_in(message["content"])) for message in request.messages)
    return images * _IMAGE_TOKENS + request.max_output_tokens
