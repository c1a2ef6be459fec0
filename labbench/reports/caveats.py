"""What a reader of a family's score must know beside it, and where its replies came from."""

from datetime import date

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, reuse
from db.cache import cached
from db.runs import Run
from editions import Edition
from families import Family, Terms, leak_text, quoted_in
from labbench.base.text import Printable
from labbench.reports.breakdown import family_of
from labbench.reports.outlines import outline_of

NOTHING_CHECKED = "nothing is really checked"
LEAK = "the model was shown scored cases"


class Origin(BaseModel):
    run: str
    edition: str
    date: date
    cases: int


class Caveats(BaseModel):
    caveats: list[Printable] = []
    """Sentences that must be seen with the score. They may quote the family, so they are not published."""
    plain_caveats: list[str] = []
    """The same without any word of the family's, as a publication has them."""
    unjudged_fields: list[Printable] = []
    no_advice_because: str | None = None
    """Set where a family has a score, and no advice can rest on it."""
    reused_from: list[Origin] = []


def caveats_of(connection: Connection, run: Run, edition: Edition, terms: Terms, *, reused: int) -> Caveats:
    outline, leaked = outline_of(connection, edition, terms.name), _leaked(connection, run, edition, terms.name)
    origins = reuse.origins(connection, run, terms.name) if reused else []
    plain = []
    if outline.checks_nothing:
        plain.append("A model that refuses every case would meet the criterion. Add expected values, or check rules.")
    if outline.is_generated:
        plain.append(
            "These cases come from a generator with about ten recipes. The interval holds for that generator, and not "
            "for office work at large."
        )
    elif outline.is_bundled:
        plain.append(
            "These bundled cases are model-written. The interval holds for cases like them, and not for office work "
            "at large."
        )
    plain += [text for source, name, _ in origins for text in _of_origin(connection, source, name, terms)]
    names = ", ".join(name or "the answer" for name in outline.unjudged)
    own = [f"Not judged, so that any text passes: {names}."] * bool(names)
    own += [leak_text(terms.name, leaked, "the model's system prompt or examples")] if leaked else []
    own += _unshown_examples(connection, run, edition)
    if terms.drafted_by:
        own.append(
            f"The answer key was drafted by {', '.join(terms.drafted_by)}, which favours them, though a person "
            "confirmed it."
        )
    unnamed = ["The answer key was drafted by models, which favours them."] * bool(terms.drafted_by)
    unnamed += [f"Not judged, so that any text passes: {len(outline.unjudged)} of the fields."] * bool(names)
    return Caveats(
        caveats=[*own, *dict.fromkeys(plain), *outline.doubts],
        plain_caveats=[*unnamed, *dict.fromkeys(plain)],
        unjudged_fields=outline.unjudged,
        no_advice_because=NOTHING_CHECKED if outline.checks_nothing else LEAK if leaked or outline.has_leak else None,
        reused_from=[
            Origin(
                run=source.name,
                edition=editions.get(connection, source.edition_id).name,
                date=source.created_at.date(),
                cases=n,
            )
            for source, _, n in origins
        ],
    )


def _unshown_examples(connection: Connection, run: Run, edition: Edition) -> list[str]:
    """Examples go by the family's name, which a renamed table loses."""
    shown = run.applied.examples
    if not shown or any(each.terms.name in shown for each in editions.listings(connection, edition)):
        return []
    return [
        f"The examples of {run.model_name} are for {', '.join(shown)}, so it was shown none. To use them, give the "
        "family that name, or rename them in the settings file."
    ]


def leaked_by_settings(family: Family, system_prompt: str, examples: list[dict[str, str]]) -> list[str]:
    return quoted_in(family.cases, system_prompt, (each["prompt"] for each in examples))


def _leaked(connection: Connection, run: Run, edition: Edition, name: str) -> list[str]:
    told, shown = run.applied.system_prompt, run.applied.examples.get(name, [])
    if not (told or shown):
        return []
    key = ("leaks", run.model_hash, edition.content_hash, name)
    return cached(
        connection, "figures", key, lambda: leaked_by_settings(family_of(connection, edition, name), told, shown)
    )


def _of_origin(connection: Connection, source: Run, name: str, terms: Terms) -> list[str]:
    listings = editions.listings(connection, editions.get(connection, source.edition_id))
    before = next(each.terms for each in listings if each.terms.name == name)
    said = [
        f"The {title} was changed from {was:g} to {now:g} after the replies of {source.name}, which this run "
        "reuses, were known."
        for title, was, now in (
            ("threshold", before.threshold, terms.threshold),
            ("bar for delegating", before.delegate_at, terms.delegate_at),
        )
        if was != now
    ]
    return said + [f"This run reuses replies of {source.name}, which has since been voided."] * bool(source.void_reason)
