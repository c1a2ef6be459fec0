"""Fit a mixture of experts that is too large for the card, by keeping some layers' experts in host memory."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import ExitStack

from db.facts import Fit
from editions import Plan
from families import Request, text_of
from hardware import STEP_TOKENS
from labbench.engines.local import Launcher, LocalEngine
from labbench.engines.process import OutOfMemoryError
from labbench.engines.reasoning import PROBE, shows_reasoning
from labbench.engines.token_counts import beside_the_text, most_tokens
from labbench.runs.attempts import deepest_requests
from labbench.runs.context_search import ContextSearch, FitsNowhereError

_WORKING_CONTEXT = 8192  # where no case tells how deep it will go
_TEMPLATE_TOKENS = 1024  # more than any chat template adds to a prompt


def may_offload(launcher: Launcher) -> bool:
    settings, device = launcher.model.settings, launcher.calibration.device
    is_ours_to_choose = "cpu_expert_layers" not in settings.model_fields_set and settings.engine == "llama-server"
    return is_ours_to_choose and launcher.model.weights.header.experts > 1 and not device.uses_host_memory


def fit_model(search: ContextSearch, plan: Plan | None, keep: ExitStack | None = None, examples: str = "") -> Fit:
    """Find the largest context, with the fewest layers' experts on the host that let it hold the plan's cases.

    `examples` is as long as any case's nearest examples can be.
    """
    launcher, cap = search.launcher, plan.max_context if plan else None
    if not may_offload(launcher):
        return search.find(cap, keep)
    layers, on_the_card = launcher.model.weights.header.layers, None
    try:
        on_the_card = search.find(cap, keep)
    except FitsNowhereError:
        launcher.keep_experts_on_host(layers)
    if on_the_card and on_the_card.limited_by != "memory":
        return on_the_card
    deepest = launcher.model.settings.max_context or _WORKING_CONTEXT
    if plan:
        deepest = _deepest_case(search, plan, examples)
    needed = min(math.ceil(deepest / STEP_TOKENS), search.largest_context(cap) // STEP_TOKENS) * STEP_TOKENS
    if on_the_card and on_the_card.context_tokens >= needed:
        return on_the_card

    def holds(on_host: int) -> bool:
        launcher.keep_experts_on_host(on_host)
        return search.holds(needed)

    # If no number holds the longest case, all layers give the most cases a chance.
    fewest = bisect_left(range(layers), True, lo=1, key=holds)
    launcher.keep_experts_on_host(fewest)
    return search.find(cap, keep).model_copy(update={"cpu_expert_layers": fewest})


def _deepest_case(search: ContextSearch, plan: Plan, examples: str) -> int:
    """Count how far the edition can fill a context, by the model's own tokenizer."""
    launcher = search.launcher
    launcher.progress.begin("fitting", "counting the edition's tokens")
    try:
        with launcher.start(STEP_TOKENS) as engine:
            families = [family for family in plan.families if family.terms.suits(engine.capabilities)]
            bounds = deepest_requests(families)
            own_text = launcher.model.settings.own_text
            longest = _longest(engine, list(filter(None, bounds)), own_text) + most_tokens(examples)
            reasoning = launcher.model.settings.reasoning_tokens(does_reason=shows_reasoning(engine.ask(PROBE)))
    except OutOfMemoryError as error:
        raise search.fits_nowhere(error) from None
    return max(longest, 1 if all(bounds) else _WORKING_CONTEXT) + reasoning


def _longest(engine: LocalEngine, requests: Sequence[Request], own_text: str) -> int:
    longest = 0
    for request in sorted(requests, key=_most_tokens, reverse=True):
        if _most_tokens(request) + _TEMPLATE_TOKENS + len(own_text.encode()) <= longest:
            break
        longest = max(longest, engine.prompt_tokens(request) + beside_the_text(request))
    return longest


def _most_tokens(request: Request) -> int:
    # No token is shorter than a byte.
    prompt_bytes = sum(len(text_of(message["content"]).encode(errors="replace")) for message in request.messages)
    return prompt_bytes + beside_the_text(request)
