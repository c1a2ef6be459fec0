"""Make official passes in this process."""

from collections.abc import Sequence
from dataclasses import replace

from db.models import Model
from editions import Edition
from labbench.actions.foreground import Ending, Watcher, work_jobs
from labbench.actions.results import get_results
from labbench.catalog.editions import find_or_freeze_bundled
from labbench.catalog.models import resolve
from labbench.downloads.engine_builds import SERVER, installed_server, packaged_program
from labbench.lab import Lab
from labbench.models.identity import with_settings
from labbench.queue import job_queue, placement
from labbench.reports.results import Report
from labbench.runs.flags import SCALAR_ENGINE

_SPEEDS = ("prompt_tokens_per_second", "generation_tokens_per_second", "wall_seconds")


def run_passes(
    lab: Lab, models: Sequence[Model], edition: Edition, limit_mib: int | None, watcher: Watcher
) -> tuple[Report, list[Ending]]:
    """Run each model on the edition, unless that pass is stored. The report has these passes only."""
    # Lazily, so that an interrupt between two submissions cancels the first.
    submissions = (
        submission
        for model in models
        for submission in job_queue.submit(lab, model, edition, place=placement.HERE, memory_limit_mib=limit_mib)
    )
    endings = work_jobs(lab, submissions, watcher)
    run_ids = [ending.job.run_id for ending in endings if ending.job.run_id]
    return get_results(lab, edition.name, lab.tariff, only_runs=run_ids), endings


def demo_uses_packaged_engine(lab: Lab) -> bool:
    """Compiling the engine would take longer than all the rest of the demo."""
    return not (lab.device.is_gpu or installed_server(lab.settings, lab.device))


def run_demo(lab: Lab, watcher: Watcher) -> tuple[Report, list[Ending]]:
    """Run the starter model on the smoke edition. A scalar engine's speeds say nothing, and are left out."""
    with watcher.progress("demo") as progress:
        plain, smaller = (resolve(lab, name, progress) for name in ("starter:Q8_0", "starter:Q4_K_M"))
        constrained = with_settings(lab, plain, {"constrain_output": True}, "The demo", progress)
        if demo_uses_packaged_engine(lab):
            lab.settings.llama_server = packaged_program(SERVER, lab.settings, progress)
    models = [plain, smaller, replace(constrained, name="starter:Q8_0+schema")]
    report, endings = run_passes(lab, models, find_or_freeze_bundled(lab, "smoke"), None, watcher)
    for result in report.results:
        if SCALAR_ENGINE in result.resources.flags:
            result.resources = result.resources.model_copy(update=dict.fromkeys(_SPEEDS))
            result.costs.seconds_per_correct = None
    return report, endings
