"""Set up a diagnostic: an official run again, with exactly one variable changed."""

import tomllib
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BaseModel, Field

from db.jobs import Job
from db.models import Model
from families import MOST_OUTPUT_TOKENS, suggest, validate, variants
from hardware import STEP_TOKENS
from labbench.base.errors import BadInputError, Step
from labbench.base.progress import Progress
from labbench.engines.dialects import Dialect
from labbench.experiments.base_run import BaseRun, base_run
from labbench.lab import Lab
from labbench.learning.lessons import require_lessons
from labbench.models.identity import Locate, with_settings
from labbench.models.settings import (
    FILE_KEYS,
    Asking,
    EndpointSettings,
    Launch,
    LocalSettings,
    settings_of,
)
from labbench.queue import job_queue
from labbench.runs.run_kinds import Diagnostic


class _OfTheRun(BaseModel, strict=True):
    max_output_tokens: Annotated[int, Field(gt=0, le=MOST_OUTPUT_TOKENS)] = 1
    retries: Annotated[int, Field(ge=0, le=20)] = 0


VARIABLES = sorted({*_OfTheRun.model_fields, *Asking.model_fields, *Launch.model_fields, "max_context"})

_TEXTS = ("system_prompt", "reasoning", "reasoning_effort", "kv_cache_type", "engine", "ngram", "encoder", *FILE_KEYS)
_ONLY_WHEN_SAMPLING = ("top_p", "top_k", "min_p", "seed")
_ONE = "A diagnostic changes exactly one variable, or no one could tell which had the effect."


def read_changes(written: Sequence[str]) -> list[tuple[str, Any]]:
    """Read each KEY=VALUE. A value is read as in a settings file, but a text needs no quotes."""
    changes = []
    for pair in written:
        key, is_split, text = pair.partition("=")
        if not is_split:
            raise BadInputError(f"{pair!r} is not of the form KEY=VALUE, such as temperature=0.7.")
        key = key.strip().replace("-", "_")
        changes.append((key, _value_of(key, text)))
    return changes


def submit_diagnostic(
    lab: Lab,
    run: str,
    changes: Sequence[tuple[str, Any]],
    families: Sequence[str],
    progress: Progress,
    locate: Locate,
    *,
    priority: int = 0,
) -> tuple[Job, bool]:
    if len(changes) != 1:
        given = ", ".join(key for key, _ in changes) or "none; try temperature=0.7 or retries=2"
        raise BadInputError(f"{_ONE} Given: {given}.")
    ((variable, value),) = changes
    if variable not in VARIABLES:
        if variable in LocalSettings.model_fields or variable in EndpointSettings.model_fields:
            raise BadInputError(
                f"{variable} is not for a diagnostic. Run that model, and compare the two.", Step("compare_runs")
            )
        raise BadInputError(f"There is no variable {variable!r}. {suggest(variable, VARIABLES)}")
    base = base_run(lab, run, families)
    if variable in _OfTheRun.model_fields:
        validate(_OfTheRun, {variable: value}, "The diagnostic")
        model, futile = base.model, _why_run_is_unchanged(base, variable, value)
    else:
        model = with_settings(lab, base.model, {variable: value}, "The diagnostic", progress, locate)
        value, futile = model.source.model_dump().get(variable), _why_model_is_unchanged(base, variable, model)
    if futile:
        raise BadInputError(f"That would change nothing: {futile}.")
    if variable in ("system_prompt", "examples", "nearest_examples"):
        with lab.db.read() as connection:
            require_lessons(connection, model, base.edition)
            job_queue.require_no_leak(connection, model, base.edition)
    diagnostic = Diagnostic(
        official_run_id=base.run.id,
        variable=variable,
        value=value,
        families=[family.name for family in base.families],
        amendment=base.edition.amendment if variable == "retries" else None,
    )
    return job_queue.submit_variation(lab, model, base.run, diagnostic, priority=priority)


def _value_of(key: str, text: str) -> Any:
    if text.strip().lower() in ("", "none") and (key, text.strip()) != ("reasoning_effort", "none"):
        return None
    if key == "system_prompt":
        return text
    if key == "reasoning":
        return {"true": "on", "false": "off"}.get(text.strip().lower(), text.strip())
    with suppress(tomllib.TOMLDecodeError):
        if key not in _TEXTS and "\n" not in text:
            return tomllib.loads(f"value = {text}")["value"]
    return text.strip()


def _why_run_is_unchanged(base: BaseRun, variable: str, value: int) -> str | None:
    if variable == "max_output_tokens":
        budgets = {variants.budget_of(family.terms, case) for family in base.families for case in family.cases}
        return f"max_output_tokens is {value} already" if budgets == {value} else None
    if not value:
        return "an official run has no retries already"
    return None if set(base.lost.values()) - {"out_of_context"} else "no case was lost that a retry could correct"


def _why_model_is_unchanged(base: BaseRun, variable: str, model: Model) -> str | None:
    run = base.run
    if _in_effect(base, base.model) == _in_effect(base, model):
        return f"with that {variable}, the model would be loaded and asked just as in {run.name}"
    if variable in _ONLY_WHEN_SAMPLING and run.applied.request.get("temperature") == 0:
        return f"{run.name} has temperature 0, at which {variable} has no effect"
    if variable == "constrain_output" and not any(
        variants.has_schema(case) for family in base.families for case in family.cases
    ):
        return "no case has a JSON answer to constrain"
    if variable in ("gpu_layers", "cpu_expert_layers") and run.machine and run.machine.device == "cpu":
        return f"{run.name} ran on the processor"
    return None


def _in_effect(base: BaseRun, model: Model) -> dict[str, Any]:
    """Gather what goes with each request and each load, however the settings say it."""
    run, settings = base.run, settings_of(model)
    assert isinstance(settings, Asking)
    budget = settings.reasoning_tokens(does_reason=bool(run.applied.reasoning_budget))
    context = run.context_tokens if run.applied.own_api else None
    dialect = Dialect(run.applied.server, model.name, settings, budget, ollama_context=context)
    asked = dialect.applied().model_dump(exclude={"sampling", "reasoning"}) | {"encoder": model.settings.get("encoder")}
    if not isinstance(settings, LocalSettings):
        return asked
    # Only a cap can have kept the context below what fits.
    reached = run.context_tokens if run.fit and run.fit.limited_by != "cap" else None
    cap = min(filter(None, (settings.max_context, base.max_context, reached)), default=0) // STEP_TOKENS
    files = {key: model.settings.get(key) for key in FILE_KEYS}
    if "cpu_expert_layers" not in settings.model_fields_set:
        settings = settings.model_copy(update={"cpu_expert_layers": (run.fit and run.fit.cpu_expert_layers) or 0})
    # Some defaults follow from the model's files, and the run has recorded them.
    stated = settings.model_fields_set | settings_of(base.model).model_fields_set
    defaults = run.applied.launch.model_dump(exclude=stated) if run.applied.launch else {}
    return asked | settings.model_dump(include=set(Launch.model_fields)) | defaults | files | {"cap": cap}
