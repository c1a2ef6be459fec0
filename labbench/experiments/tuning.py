"""Set up a tuning: which settings to try on an edition's practice cases, and the file that holds the best."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from db import editions
from db.jobs import Job
from db.models import Model
from editions import Edition
from families import Family, kind_of, quoted_in, suggest, variants
from families.practice import identity
from families.remedies import Option
from labbench.base.errors import BadInputError, FaultError
from labbench.base.progress import Progress
from labbench.lab import Lab
from labbench.models import hub
from labbench.models.identity import fetch, with_settings
from labbench.models.settings import FILE_KEYS, Asking, Launch, LocalSettings, settings_of
from labbench.queue import experiments, job_queue, placement
from labbench.runs.loop import require_same_judges
from labbench.strategies.tuning import Candidate, TuningStrategy

VARIABLES = sorted({*Asking.model_fields, *Launch.model_fields} - {*FILE_KEYS})

_FEW_EXAMPLES, _MOST_FEW_EXAMPLES, _TIMES_AS_MANY = 3, 12, 3
_MOST_EXAMPLE_CHARACTERS = 8000  # of a family's together, so that they leave room in a small context
_SMALL_BUDGET, _LARGE_BUDGET = 512, 8192
_GENERATION_CONFIG = "generation_config.json"
# By their names in that file, and in a GGUF header.
_SAMPLING = {"temperature": "temp", "top_p": "top_p", "top_k": "top_k", "min_p": "min_p"}


def submit_tuning(
    lab: Lab, model: Model, edition: Edition, tries: Sequence[tuple[str, Any]], progress: Progress, *, priority: int = 0
) -> tuple[Job, bool]:
    """Start the tuning, or resume it. Return the job of its first trial, and whether this call queued any."""
    require_same_judges(edition)
    with lab.db.read() as connection:
        families = [family for family in editions.content(connection, edition).families if family.practice]
    if not families:
        raise BadInputError(
            f"{edition.name} has no practice cases, and tuning on the scored ones would flatter the score. Freeze the "
            "family with a share set apart, by the key `practice` in its family.toml or by the option.",
            Option("practice", "0.3"),
        )
    tried = [model]
    for key, value in tries:
        if key not in VARIABLES:
            raise BadInputError(f"There is no setting {key!r} that a trial can change. {suggest(key, VARIABLES)}")
        changes = {key: value} | ({"reasoning": "on"} if key.startswith("reasoning_") else {})
        tried.append(with_settings(lab, model, changes, "The setting to try"))
    candidates = list(_candidates(lab, model, families, tries, progress))
    strategy = TuningStrategy(model=model, machine=placement.machine_for(lab, model), candidates=candidates)
    with lab.db.write() as connection:
        for changed in tried:
            job_queue.require_no_leak(connection, changed, edition)
        return experiments.submit(lab, connection, edition.id, strategy, priority=priority)


def _candidates(
    lab: Lab, model: Model, families: Sequence[Family], tries: Sequence[tuple[str, Any]], progress: Progress
) -> Iterator[Candidate]:
    """Each is tried on top of those that have won. The ones that make a reply cheaper come first."""
    settings = settings_of(model)
    yield Candidate(change="reasoning=off", settings={"reasoning": "off"}, only_if="reasons")
    if any(variants.has_schema(case) for family in families for case in family.practice):
        yield _setting("constrain_output", not settings.constrain_output)
    for times in (1, _TIMES_AS_MANY):
        if shown := {family.name: examples for family in families if (examples := _examples(family, times))}:
            counted = sum(map(len, shown.values()))
            yield Candidate(change=f"examples={counted}", settings={"examples": shown})
    yield from (_setting(key, value) for key, value in tries)
    is_local, template, sampling = isinstance(settings, LocalSettings), "", dict[str, Any]()
    if isinstance(settings, LocalSettings):
        weights = fetch(lab, settings.weights, progress)
        template = weights.header.chat_template
        stated = {ours: weights.header.sampling.get(theirs) for ours, theirs in _SAMPLING.items()}
        sampling = {name: value for name, value in stated.items() if value is not None}
        sampling = sampling or _published_sampling(settings.weights, weights.path, weights.header.base_repo, progress)
    if not is_local or "think" in template.lower() or "reasoning" in template:
        on = {"reasoning": "on", "reasoning_budget": _SMALL_BUDGET}
        yield Candidate(change=f"reasoning=on, reasoning_budget={_SMALL_BUDGET}", settings=on, only_if="never_reasoned")
    yield _setting("reasoning_budget", _SMALL_BUDGET).model_copy(update={"only_if": "reasons"})
    yield _setting("reasoning_budget", _LARGE_BUDGET).model_copy(update={"only_if": "ran_out"})
    if sampling.get("temperature"):
        sampling = {name: round(value, 4) for name, value in sampling.items() if value >= 0}
        yield Candidate(change=", ".join(f"{name}={value}" for name, value in sampling.items()), settings=sampling)


def _setting(key: str, value: Any) -> Candidate:
    shown = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(shown) > 60:
        shown = shown[:60] + "…"
    return Candidate(change=f"{key}={shown}", settings={key: value})


def _examples(family: Family, times: int) -> list[dict[str, str]]:
    """Choose one for each label in turn, in `times` rounds."""
    kind, groups = kind_of(family.terms.kind), defaultdict(list)
    labelled = kind.fields.labelled(family.all_cases)[:1]
    examples = [(case, shown) for case in sorted(family.practice, key=identity) if (shown := kind.example(case))]
    # A practice case may be a scored one in other letters, and `run` would refuse it as a leak.
    twins = set(quoted_in(family.cases, "", (prompt for _, (prompt, _) in examples)))
    at_risk = [case for case in family.cases if case.id in twins]
    for case, example in examples:
        if not quoted_in(at_risk, "", example[:1]):
            groups[*(str(kind.fields.values(case).get(name)) for name in labelled)].append(example)
    # Each example is a practice case that is asked without it, so most cases should be none.
    most = min(times * min(max(len(groups), _FEW_EXAMPLES), _MOST_FEW_EXAMPLES), max(1, len(family.practice) // 2))
    chosen: list[dict[str, str]] = []
    room = _MOST_EXAMPLE_CHARACTERS
    for prompt, answer in filter(None, chain(*zip_longest(*groups.values()))):
        if len(chosen) < most and len(prompt) + len(answer) <= room:
            chosen.append({"prompt": prompt, "answer": answer})
            room -= len(prompt) + len(answer)
    return chosen


def _published_sampling(reference: str, path: Path, base_repo: str | None, progress: Progress) -> dict[str, Any]:
    """Read it from the file beside the weights, or for weights from the hub, from their repository or its base."""
    files = [path.with_name(_GENERATION_CONFIG)]
    for repo in filter(None, (hub.repo_of(reference), base_repo) if reference.startswith("hf:") else ()):
        with suppress(BadInputError, FaultError):
            commit, names = hub.files_of(repo)
            files += hub.download(repo, commit, [_GENERATION_CONFIG], progress) if _GENERATION_CONFIG in names else []
    for file in files:
        with suppress(OSError, ValueError, AttributeError):
            stated = json.loads(file.read_bytes())
            return {name: stated[name] for name in _SAMPLING if type(stated.get(name)) in (int, float)}
    return {}
