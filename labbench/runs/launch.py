"""Take the device, and make a local model and its engine ready to start on it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from db.runs import Run
from hardware import Device, DeviceLock, calibrate, open_device
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress, in_background
from labbench.base.settings import Settings
from labbench.engines.choice import Programs
from labbench.engines.local import DisturbedError, Launcher, wait_until_idle
from labbench.engines.process import EngineDiedError, OutOfMemoryError
from labbench.engines.program import LocalModel
from labbench.engines.templates import PINNED_DATE, prints_date, write_pinned
from labbench.lab import Lab
from labbench.models.identity import fetch, has_found_head
from labbench.models.settings import FILE_KEYS, LocalSettings
from labbench.models.sizing import check_before_download

_TRIAL_CONTEXT_TOKENS = 512


@contextmanager
def hold_device(lab: Lab, device_id: str, progress: Progress) -> Iterator[DeviceLock]:
    with DeviceLock(lab.settings.lock_dir, device_id) as lock:
        progress.wait_while(
            lambda: None if lock.try_acquire() else "another labbench process has the device",
            lab.settings.device_wait_seconds,
        )
        yield lock


def fetch_model(lab: Lab, name: str, settings: LocalSettings, progress: Progress) -> LocalModel:
    references = {key: reference for key in FILE_KEYS if (reference := getattr(settings, key))}
    files = {key: fetch(lab, reference, progress) for key, reference in references.items()}
    if files["weights"].header.draft_head:
        raise BadInputError(f"{name} is only a draft head. Name the model that it drafts for, with this as its draft.")
    return LocalModel(name, settings, files).with_defaults_for_its_files()


def prepare_launch(
    lab: Lab,
    name: str,
    settings: LocalSettings,
    device: Device,
    limit_mib: int | None,
    lock: DeviceLock,
    progress: Progress,
    precedent: Run | None = None,
) -> Launcher:
    """The engine's build and the template's date are, if they can be, those of the precedent.

    A draft head that was only found beside the weights is left out where it would cost the run, or its confidence.
    """
    prepare = partial(
        _prepare, lab, name, device=device, limit_mib=limit_mib, lock=lock, progress=progress, precedent=precedent
    )
    if not has_found_head(settings):
        return prepare(settings)
    try:
        launcher = prepare(settings)
        if _keeps_confidence(launcher):
            return launcher
        trouble = "This build gives no probability for a speculated token, so there would be no gate."
    except (BadInputError, EngineDiedError) as error:
        if isinstance(error, EngineDiedError) and error.killed:
            raise
        trouble = str(error)
    launcher = prepare(_without_draft(settings))
    progress.warn(f"{name} runs without its draft head. {trouble}")
    return launcher


def _keeps_confidence(launcher: Launcher) -> bool:
    launcher.progress.begin("loading", "with the draft head")
    try:
        with launcher.start(_TRIAL_CONTEXT_TOKENS) as engine:
            return engine.rates_every_token()
    except (OutOfMemoryError, DisturbedError):
        return True  # the context search knows what to do about these


def _without_draft(settings: LocalSettings) -> LocalSettings:
    return settings.model_copy(update={"draft": None})


def _prepare(
    lab: Lab,
    name: str,
    settings: LocalSettings,
    *,
    device: Device,
    limit_mib: int | None,
    lock: DeviceLock,
    progress: Progress,
    precedent: Run | None,
) -> Launcher:
    if settings.weights.startswith("hf:"):
        check_before_download(settings, device, limit_mib, progress)
    programs = Programs(name, settings, lab.settings, device, precedent.engine_build if precedent else None)
    programs.find_installed(settings, progress)  # one that will not do is refused before the download
    with in_background(lambda aside: programs.get(settings, aside), progress):
        model = fetch_model(lab, name, settings, progress)
    wait_until_idle(device, lab.settings, progress)
    calibration = calibrate(device, limit_mib)
    progress.budget_mib = calibration.budget_mib
    model = _with_pinned_date(model, precedent, lab.settings)
    return Launcher(model, lambda launch: programs.get(launch, progress), calibration, lock, lab.settings, progress)


def command_of(lab: Lab, run: Run, settings: LocalSettings, progress: Progress) -> tuple[list[str], str]:
    """Give the command of the run's engine, without its port, and the build that is here now, which may differ."""
    assert run.machine
    assert run.context_tokens
    if settings.engine != "llama-server":
        raise BadInputError(
            f"{run.name} ran on {settings.engine}, which labbench serves itself. Measure it on llama-server."
        )
    settings = settings.model_copy(
        update={"cpu_expert_layers": run.applied.launch and run.applied.launch.cpu_expert_layers}
    )
    if not run.applied.speculation and has_found_head(settings):
        settings = _without_draft(settings)
    model = _with_pinned_date(fetch_model(lab, run.model_name, settings, progress), run, lab.settings)
    if run.applied.reasoning_budget and not run.applied.reasoning_budget_message:
        model = replace(model, budget_message=None)
    programs = Programs(run.model_name, settings, lab.settings, open_device(run.machine.device), run.engine_build)
    program = programs.get(settings, progress)
    return program.command(model, run.context_tokens), program.build


def _with_pinned_date(model: LocalModel, precedent: Run | None, settings: Settings) -> LocalModel:
    template = model.weights.header.chat_template
    day = precedent.applied.template_date if precedent else PINNED_DATE
    if not (day and prints_date(template)):
        return model
    file = write_pinned(template, day, model.settings.chat_template_kwargs, settings.cache)
    return replace(model, template_date=day, template_file=file)
