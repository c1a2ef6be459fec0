"""Work out what a recipe's client may ask, and when it may call an answer automatic."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row

from families import Family, FamilyError, images_in, variants
from families.kinds.answer_forms import AnswerForm
from families.kinds.items import pattern_of
from labbench.experiments.base_run import BaseRun

_END_OF_A_DOCUMENT = "[End of "
_ROOM_FOR_LONGER_ITEMS = 2
_FITS_ANY_CONTEXT = 2000  # characters


def client_terms(base: BaseRun, replies: Sequence[Row[Any]], budget: int, *, is_local: bool) -> dict[str, Any]:
    """`replies` and `budget` are those of the case whose request the recipe has."""
    (family,), run = base.families, base.run
    try:
        pattern_of(family)
        form, doubt = AnswerForm(family).outline(), None
    except FamilyError:
        form, doubt = None, "The measured cases were not all one text in this request, so the gate does not cover it."
    texts = [prompt for prompt in map(variants.prompt_of, family.cases) if isinstance(prompt, str)]
    return {
        "refusal": _refusal(family),
        "doubt": doubt,
        "form": form,
        "trims_items": all(text == text.strip() and "\r" not in text for text in texts),
        "max_output_tokens": budget,
        "reasoning_budget": run.applied.reasoning_budget,
        "context_tokens": run.context_tokens,
        # Our own engine, and Ollama's own API, refuse a prompt that does not fit.
        "longest_item": None if is_local or run.applied.own_api else _longest_item(base),
        "model": None if is_local else replies[0].reported.get("model", "").partition(" at ")[0] or None,
    }


def _refusal(family: Family) -> str | None:
    prompts = list(map(variants.prompt_of, family.cases))
    if all(images_in(prompt) or _END_OF_A_DOCUMENT in prompt for prompt in prompts):
        return "The measured cases had documents or images, and this client sends only text."
    turns = {str(variants.earlier_turns_of(case)) for case in family.cases}
    if len(turns) > 1 and all(map(variants.earlier_turns_of, family.cases)):
        return "The measured cases were conversations, and this client sends one text. Send request.json yourself."
    return None


def _longest_item(base: BaseRun) -> int:
    """Some servers cut a long prompt without a word. labbench finds that out, and the client only stays clear of it."""
    (family,) = base.families
    too_long = {slot.case_id for slot, outcome in base.lost.items() if outcome == "out_of_context"}
    longest = max((len(str(variants.prompt_of(case))) for case in family.cases if case.id not in too_long), default=1)
    return longest if too_long else max(_ROOM_FOR_LONGER_ITEMS * longest, _FITS_ANY_CONTEXT)
