"""Comparisons, probes and amendments, for the terminal."""

from typing import TYPE_CHECKING

from labbench.cli.output import show, show_table

if TYPE_CHECKING:
    from labbench.reports.amendments import Amendment, Standing
    from labbench.reports.comparison import Comparison, Diagnosis
    from labbench.reports.probes import ProbeReport
    from labbench.views.run import RunRecord

_MOST_NAMES = 30


def show_findings(run: "RunRecord") -> None:
    if run.diagnosis:
        show("")
        _show_diagnosis(run.diagnosis)
    if run.probe:
        show("")
        _show_probe(run.probe)


def show_comparison(found: "Comparison") -> None:
    from labbench.views.sheet import amount_text
    from labbench.views.tabular import figure, score_text

    columns: tuple[str, ...] = ("Family", found.against, found.run, "Cases", "Corrected", "Broken", "p", "")
    show_table(
        columns,
        [
            (
                *(each.family, score_text(each.score_before), score_text(each.score_after), each.cases),
                *(len(each.corrected), len(each.broken), f"{each.p_value:.3g}", each.conclusion),
            )
            for each in found.families
        ],
        columns[1:-1],
    )
    show("")
    columns = (
        "Run",
        "Model",
        "Edition",
        "Context",
        "Tokens read",
        "Tokens written",
        "Seconds",
        "Wh",
        "Peak MiB",
        "Reasoned",
    )
    show_table(
        columns,
        [
            (
                *(side.run, side.model, side.edition),
                *map(figure, (side.context_tokens, side.prompt_tokens, side.completion_tokens)),
                *map(amount_text, (side.wall_seconds, side.energy_wh)),
                *map(figure, (side.peak_memory_mib, side.reasoning_observed)),
            )
            for side in (found.before, found.after)
        ],
        columns[3:],
    )
    show(f"\nCorrected: {_listed(found.corrected)}\nBroken: {_listed(found.broken)}")
    if found.left_out:
        show(f"Left out, since one run was omitted: {', '.join(found.left_out)}")
    if found.before.edition != found.after.edition:
        show("These are two editions, with the same cases, answers and judges.")
    show(
        f"{found.run} against {found.against}: {found.conclusion} "
        f"(exact McNemar test over {found.cases:,} cases, p = {found.p_value:.3g})."
    )


def show_amendment(found: "Amendment") -> None:
    from labbench.views.tabular import score_text

    def standing(each: "Standing") -> str:
        return f"{score_text(each.score)}, {each.verdict.replace('_', ' ')}"

    show(f"Amendment {found.amendment} of {found.edition}\nCorrected answer keys: {_listed(found.corrected_keys)}")
    for old, new in found.judges.items():
        show(f"Judge: {old} becomes {new}")
    cases = [
        (run.run, run.model, case.id, (case.before or "no verdict").replace("_", " "), case.after.replace("_", " "))
        if case.before != case.after
        else (run.run, run.model, case.id, f"{case.points_before:g} points", f"{case.points_after:g} points")
        for run in found.runs
        if not run.run.startswith(("probe", "diagnostic"))
        for case in run.cases
    ]
    families = [
        (r.run, r.model, f.family, standing(f.before), standing(f.after)) for r in found.runs for f in r.families
    ]
    for subject, rows in (("Case", cases), ("Family", families)):
        if rows:
            show("")
            show_table(("Run", "Model", subject, "Before", "After"), rows)
    changed, judged = sum(len(run.cases) for run in found.runs), sum(run.judged for run in found.runs)
    unlisted = f", {changed - len(cases):,} of them in probes and diagnostics" * (changed > len(cases))
    show(f"\nVerdicts that change: {changed:,} of {judged:,}{unlisted}. No model is asked.")


def _show_diagnosis(found: "Diagnosis") -> None:
    from labbench.views.sheet import amount_text

    if found.retried:
        columns = ("Case", "Outcome", "Attempts", "Seconds to correct")
        rows = [
            (e.id, e.outcome.replace("_", " "), e.attempts, amount_text(e.seconds_to_correct)) for e in found.retried
        ]
        show_table(columns, rows, columns[2:])
        show("")
    show_comparison(found)
    for remark in found.remarks:
        show(remark)


def _show_probe(found: "ProbeReport") -> None:
    from labbench.views.sheet import amount_text
    from labbench.views.tabular import figure

    columns = ("Family", "Variant", "Outcomes", "Same reply as the first", "Tokens written", "Seconds")
    rows = [
        (
            *(family.family, each.variant),
            ", ".join(f"{n} {name.replace('_', ' ')}" for name, n in each.outcomes.items() if n or name == "correct"),
            *(figure(each.same_replies), figure(each.completion_tokens), amount_text(each.wall_seconds)),
        )
        for family in found.families
        for each in family.variants
    ]
    show_table(columns, rows, columns[3:])
    show("")
    if found.wordings:
        show(f"The wordings were used as {found.wordings_used_as}.")
    for family in found.families:
        show(f"{family.family}: {family.finding}")


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES:,} more (see --json)" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more or "none"
