"""What a reader of a family's score must know beside it."""

from pydantic import BaseModel

from labbench.base.text import Printable
from labbench.reports.outlines import Outline

NOTHING_CHECKED = "nothing is really checked"


class Caveats(BaseModel):
    caveats: list[Printable] = []
    """Sentences that must be seen with the score. They may quote the family, so they are not published."""
    unjudged_fields: list[Printable] = []
    no_advice_because: str | None = None
    """Set where a family has a score, and no advice can rest on it."""


def caveats_of(outline: Outline) -> Caveats:
    names = ", ".join(name or "the answer" for name in outline.unjudged)
    said = [f"Not judged, so that any text passes: {names}."] * bool(names)
    if outline.checks_nothing:
        said.append("A model that refuses every case would meet the criterion. Add expected values, or check rules.")
    return Caveats(
        caveats=[*said, *outline.doubts],
        unjudged_fields=outline.unjudged,
        no_advice_because=NOTHING_CHECKED if outline.checks_nothing else None,
    )
