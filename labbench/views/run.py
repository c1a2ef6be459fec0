"""Draw one run."""

from labbench.reports.decision import Decision
from labbench.reports.results import Report
from labbench.reports.run_records import RunRecord
from labbench.views.comparison import comparison_section
from labbench.views.document import Section
from labbench.views.probe import capacity_section, probe_section
from labbench.views.sheet import sheet


def findings(run: RunRecord) -> list[Section]:
    """Draw what a complete diagnostic or probe found."""
    if run.capacity and run.capacity.levels:
        return [capacity_section(run.capacity)]
    if run.diagnosis:
        return [comparison_section(run.diagnosis)]
    if run.probe:
        return [probe_section(run.probe)]
    return []


def run_sections(run: RunRecord, alone: Report) -> list[Section]:
    """Draw a run's own page. `alone` is its edition's report, of this run only."""
    if not run.results:
        return findings(run)
    if not run.void_reason:
        return list(sheet(alone, is_of_one_run=True).sections)
    # A void run gives no advice and no verdict, and cannot be diagnosed.
    results = [result.model_copy(deep=True) for result in run.results]
    for result in results:
        result.losses.next_diagnostic, result.losses.try_tuning = None, False
        result.decision = Decision(no_advice_because="the run is void", no_gate_because="the run is void")
        result.scoring.spans_threshold = None
    void = alone.model_copy(update={"results": results, "voided": []})
    sections = sheet(void, is_of_one_run=True).sections
    return [section for section in sections if section.id not in ("answer", "decisions")]
