"""A task's page: the sheet of one family, with the decision first and the evidence in parts that can be folded."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from labbench.reports.results import Report, Result, by_family
from labbench.reports.task_results import TaskResults
from labbench.views.document import Link, Section, notes
from labbench.views.phrases import count
from labbench.views.sheet import guide, result_sections, void_section
from labbench.views.sheet_inputs import SheetReport
from labbench.views.sheet_opening import answer_section, reuse_text
from labbench.views.sheet_tables import model_labels
from labbench.views.task_confusions import Confusions, confusions_of
from labbench.views.task_opening import Opening, opening_of
from labbench.views.task_tradeoffs import Tradeoff, tradeoffs_of


@dataclass(frozen=True, slots=True)
class Part:
    id: str
    title: str
    gist: str = ""
    sections: Sequence[Section] = ()
    confusions: Sequence[Confusions] = ()
    tradeoffs: Sequence[Tradeoff] = ()


@dataclass(frozen=True, slots=True)
class Chapter:
    heading: str
    parts: Sequence[Part]


@dataclass(frozen=True, slots=True)
class TaskView:
    family: str
    currency: str | None
    opening: Opening | None
    """None if no model has run."""
    contents: Sequence[Chapter]


def task_view(task: TaskResults) -> TaskView:
    whole = task.report
    labels = model_labels(result.about for result in whole.results)
    ranked = by_family(whole.results).get(task.family, [])
    own = _only(whole, [result for result in whole.results if result.about.family == task.family])
    chapters, opening = [], None
    if ranked:
        assert task.audit
        assert task.assurance
        best = ranked[0]
        opening = opening_of(own, best, labels, task.audit, task.assurance)
        chapters += [
            Chapter(f"The evidence on {labels[best.about.run]}", _filled(_of_the_best(whole, best, labels))),
            Chapter("All models" if ranked[1:] else "The run", _filled(_of_all(task, own, best, labels))),
        ]
    chapters.append(Chapter("The whole edition", _filled(_of_the_edition(whole, labels))))
    return TaskView(task.family, whole.currency, opening, [chapter for chapter in chapters if chapter.parts])


def _only(whole: Report, results: Sequence[Result]) -> SheetReport:
    families = {result.about.family for result in results}
    machines = [smallest for smallest in whole.smallest_machines if smallest.family in families]
    narrowed = {"results": list(results), "smallest_machines": machines, "monthly_total": None}
    return SheetReport.of(whole.model_copy(update=narrowed))


def _named(sections: Sequence[Section], *ids: str) -> list[Section]:
    return [section for section in sections if section.id in ids]


def _filled(parts: Iterator[Part]) -> list[Part]:
    return [part for part in parts if part.sections or part.confusions or part.tradeoffs]


def _of_the_best(whole: Report, best: Result, labels: Mapping[str, str]) -> Iterator[Part]:
    sections = result_sections(_only(whole, [best]), labels=labels, is_of_one_run=True)
    weak = sum(part.weak for part in best.breakdown.slices)
    gist = f"By field, label and tag: {weak:,} weak" if weak else "By field, label and tag"
    yield Part("slices", "Where it fails", gist, _named(sections, "slices"))
    yield Part("confusions", "What it confuses", "Which label it gives for which", confusions=confusions_of(best))
    yield Part("lists", "Lists, item by item", "What it finds, misses and invents", _named(sections, "lists"))
    yield Part("gates", "Which items need a person", "What its confidence tells", _named(sections, "gates"))


def _of_all(task: TaskResults, own: SheetReport, best: Result, labels: Mapping[str, str]) -> Iterator[Part]:
    sections = result_sections(own, labels=labels)
    tradeoffs = tradeoffs_of(own, best, labels, task.race)
    yield Part("tradeoff", "Score against cost", "What a better score costs", tradeoffs=tradeoffs)
    models = count(len(own.results), "model")
    scores = _named(sections, "decisions", "scores")
    if remarks := notes(*_remarks_on_others(own, best, labels)):
        scores.append(Section("caveats", "To be read with the other models' scores", notes=remarks))
    yield Part("scores", "Scores and advice", f"For {models}", scores)
    yield Part("monthly", "What a month costs", "With the assumptions", _named(sections, "monthly"))
    yield Part("losses", "Where the lost cases went", "And what to try next", _named(sections, "losses"))
    yield Part(
        "resources", "Time, energy and memory", "As measured", _named(sections, "costs", "resources", "hardware")
    )
    others = [result.private for result in own.results if result.private and result.private is not best]
    theirs = _named(result_sections(_only(task.report, others), labels=labels), "slices", "lists", "gates")
    yield Part("others", "Where the other models fail", "And which items they need a person for", theirs)
    yield Part("reading", "How to read this", "The promise, the interval and other terms", [guide(own)])


def _remarks_on_others(own: SheetReport, best: Result, labels: Mapping[str, str]) -> Iterator[str]:
    """The opening has those on the best."""
    for result in own.results:
        model = labels[result.about.run]
        yield from (f"{model}: {caveat}" for caveat in result.caveats if caveat not in best.caveats.caveats)
        if result.history.reused and result.private is not best:
            yield reuse_text(result, labels)


def _of_the_edition(whole: Report, labels: Mapping[str, str]) -> Iterator[Part]:
    if len(families := by_family(whole.results)) > 1:
        section = answer_section(SheetReport.of(whole), labels)
        answers = [
            replace(
                answer,
                label=replace(
                    answer.label, link=Link("results", {"edition": whole.edition, "family": answer.label.text})
                ),
            )
            for answer in section.answers
        ]
        section = replace(section, heading="All its tasks", answers=answers)
        yield Part("tasks", "All its tasks", f"The advice for each of the {len(families):,}", [section])
    if void := void_section(whole):
        yield Part("void", "Void runs", f"{len(whole.voided):,} set aside", [void])
