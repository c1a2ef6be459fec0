"""Find what a reader of a family's score must know beside it."""

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, reuse
from db.runs import Run
from editions import Edition
from families import Family, Terms, has_many_copies, leak_text, quoted_in
from labbench.base.text import Printable
from labbench.reports.breakdown import Findings, Subject
from labbench.reports.kept import kept
from labbench.reports.observations import family_of
from labbench.reports.outlines import Outline, outline_of

UNNAMED_MODEL = "another model"
_AGREEMENT = (
    "The key is what {} answered, and nobody has checked it. So the figures and the advice are about agreement with "
    "that model: where the two differ, either may be mistaken, and where they agree, both."
)


class Caveats(BaseModel):
    caveats: list[Printable] = []
    """Sentences that must be seen with the score. They may quote the family, so they are not published."""
    plain_caveats: list[str] = []
    """The same without any word of the family's, as a publication has them."""
    unjudged_fields: list[Printable] = []


def why_no_advice(connection: Connection, subject: Subject) -> str | None:
    name = subject.listing.terms.name
    outline = outline_of(connection, subject.edition, name)
    if outline.checks_nothing:
        return "nothing is really checked"
    if outline.compares_prose:
        return "free text cannot agree word for word"
    if outline.has_leak or _leaked(connection, subject.run, subject.edition, name):
        return "the model was shown scored cases"
    return None


def caveats_of(connection: Connection, subject: Subject, findings: Findings) -> Caveats:
    run, edition, terms = subject.run, subject.edition, subject.listing.terms
    outline = outline_of(connection, edition, terms.name)
    private, public = [], []
    if outline.unjudged:
        names = ", ".join(name or "the answer" for name in outline.unjudged)
        private.append(f"Not judged, so that any text passes: {names}.")
    if leaked := _leaked(connection, run, edition, terms.name):
        private.append(leak_text(terms.name, leaked, "the model's system prompt or examples"))
    private += _unshown_examples(connection, run, edition)
    if terms.answered_by:
        private.append(_AGREEMENT.format(terms.answered_by))
        public.append(_AGREEMENT.format(UNNAMED_MODEL))
    if terms.drafted_by:
        drafters = ", ".join(terms.drafted_by)
        private.append(f"The answer key was drafted by {drafters}, which favours them, though a person confirmed it.")
        public.append("The answer key was drafted by models, which favours them.")
    if outline.unjudged:
        public.append(f"Not judged, so that any text passes: {len(outline.unjudged)} of the fields.")
    both = [*_of_the_cases(outline), *_of_the_lessons(run, terms.name)]
    for source in reuse.origins(connection, run, terms.name) if findings.history.reused else ():
        both += _changed_bars(source, terms)
    both = list(dict.fromkeys(both))
    return Caveats(
        caveats=[*private, *both, *outline.doubts],
        plain_caveats=[*public, *both, *_unquoted_doubts(terms, findings)],
        unjudged_fields=outline.unjudged,
    )


def _of_the_cases(outline: Outline) -> list[str]:
    said = []
    if outline.checks_nothing:
        said.append("A model that refuses every case would meet the criterion. Add expected values, or check rules.")
    if outline.is_generated:
        said.append(
            "These cases come from a generator with about ten recipes. The interval holds for that generator, and not "
            "for office work at large."
        )
    elif outline.is_bundled:
        said.append(
            "These bundled cases are model-written. The interval holds for cases like them, and not for office work "
            "at large."
        )
    return said


def _of_the_lessons(run: Run, family: str) -> list[str]:
    lessons, shown = run.applied.learnt_from.get(family), run.applied.nearest_examples
    if lessons and shown:
        return [
            f"Each case was shown the {shown} most similar of {lessons:,} practice cases. The score holds only with "
            "those examples."
        ]
    return [f"It learnt from {lessons:,} practice cases, and can give only their labels."] if lessons else []


def _unquoted_doubts(terms: Terms, findings: Findings) -> list[str]:
    said, distinct, baseline = [], findings.distinct_cases, findings.baseline_score
    if has_many_copies(distinct, cases := distinct + findings.history.copies):
        said.append(f"It has only {distinct:,} different prompts in {cases:,} cases. Copies count as one case.")
    if findings.has_commonest and baseline is not None and baseline >= terms.threshold:
        said.append(
            f"A model that always gave the commonest answer would score {baseline:.1f}, and meet the criterion."
        )
    return said


def _unshown_examples(connection: Connection, run: Run, edition: Edition) -> list[str]:
    """Examples go by the family's name, which a renamed table loses."""
    shown = run.applied.examples
    if not shown or any(listing.terms.name in shown for listing in editions.listings(connection, edition)):
        return []
    return [
        f"The examples of {run.model_name} are for {', '.join(shown)}, so it was shown none. To use them, give the "
        "family that name, or rename them in the settings file."
    ]


def leaked_by_settings(family: Family, system_prompt: str, examples: list[dict[str, str]]) -> list[str]:
    return quoted_in(family.cases, system_prompt, (example["prompt"] for example in examples))


def _leaked(connection: Connection, run: Run, edition: Edition, name: str) -> list[str]:
    told, shown = run.applied.system_prompt, run.applied.examples.get(name, [])
    if not (told or shown):
        return []
    subject = ("leaks", run.model_hash, edition.content_hash, name)
    return kept(
        connection,
        subject,
        edition.key_hash,
        list[str],
        lambda: leaked_by_settings(family_of(connection, edition, name), told, shown),
    )


def _changed_bars(source: reuse.Origin, terms: Terms) -> list[str]:
    return [
        f"The {title} was changed from {was:g} to {now:g} after the replies of {source.run}, which this run "
        "reuses, were known."
        for title, was, now in (
            ("threshold", source.threshold, terms.threshold),
            ("bar for delegating", source.delegate_at, terms.delegate_at),
        )
        if was != now
    ]
