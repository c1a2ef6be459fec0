"""Bring a model to the point where it can be asked, be it local weights or an endpoint."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from db import runs
from db.facts import Facts
from db.runs import Run
from hardware import open_device
from labbench.engines.endpoint import connect
from labbench.engines.reasoning import PROBE, shows_reasoning
from labbench.engines.reply import Reply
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
from labbench.runs.served_weights import serve_weights
from labbench.runs.serving import ServedModel, Setup, lacks_budget_message

_DECIDE_REASONING = ("reasoning", "reasoning_effort", "reasoning_budget", "chat_template_kwargs", "system_prompt")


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
            (served, local), greeting = serve_weights(stack, setup, settings), None
            launched = local.settings.model_dump(include=Launch.model_fields.keys() - FILE_KEYS)
            of_the_launch = {"launch": launched, "speculation": local.speculation}
        assert served.chat
        budget = _reasoning_budget(setup, served, settings, greeting)
        dialect = replace(served.chat.dialect, reasoning_budget=budget)
        if precedent and isinstance(settings, EndpointSettings):
            dialect = replace(dialect, template_date=precedent.applied.template_date)
        if precedent and precedent.applied.constrain_output and not precedent.applied.bare_labels:
            dialect = replace(dialect, preamble=None)
        served.chat.dialect = replace(dialect, budget_message=None) if lacks_budget_message(precedent) else dialect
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


def _reasoning_budget(setup: Setup, served: ServedModel, settings: Asking, greeting: Reply | None) -> int:
    name, precedent, warn = setup.model.name, setup.earlier or setup.imitated, setup.progress.warn
    budget = settings.reasoning_tokens(does_reason=False)
    if precedent and setup.agrees_with(precedent, _DECIDE_REASONING) and _has_replies(setup.lab, precedent):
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
