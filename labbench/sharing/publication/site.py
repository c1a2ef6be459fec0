"""An edition's publication as a sealed folder. The page is drawn from the public document, and sees nothing else."""

import json
from dataclasses import replace
from importlib import resources
from pathlib import Path

from editions import Edition
from labbench.base.hashes import sha256
from labbench.lab import Lab
from labbench.reports.caveats import UNNAMED_MODEL
from labbench.reports.pairing import Changes
from labbench.sharing.publication.document import gather
from labbench.sharing.publication.public import Publication
from labbench.sharing.publication.public.follow_ups import Diagnostic, Paired
from labbench.sharing.publication.seal import Seal, seal
from labbench.views.comparison import FamilyChanges, Pass, changes_section
from labbench.views.document import Section, notes
from labbench.views.files import templates
from labbench.views.probe import variants_section
from labbench.views.sheet import guide, result_sections
from labbench.views.sheet_inputs import SheetReport, SheetResult


def publish(
    lab: Lab, edition: Edition, out: Path, key: Path | None, *, no_metadata: bool, may_ask: bool = False
) -> tuple[Publication, Seal]:
    protocol = resources.files("labbench").joinpath("protocol.md").read_bytes()
    no_metadata = no_metadata or lab.settings.no_metadata
    with lab.db.read() as connection:
        public = gather(
            connection, edition, lab.tariff, protocol_sha256=sha256(protocol), salt=lab.salt, no_metadata=no_metadata
        )
    files = {"index.html": _index(public, signed=key is not None).encode(), "protocol.md": protocol}
    return public, seal(public.model_dump(mode="json"), files, out, key, may_ask=may_ask)


def _index(public: Publication, *, signed: bool) -> str:
    report = _sheet_report(public)
    drawn = {
        "sheet": result_sections(report),
        "diagnostics": list(map(_diagnostic_section, public.diagnostics)),
        "probes": list(map(variants_section, public.probes)),
    }
    page = templates("labbench.sharing.publication").get_template("index.html")
    return page.render(dict(public) | drawn, guide=guide(report), signed=signed)


def _sheet_report(public: Publication) -> SheetReport:
    weights = {run.run: run.weights for run in public.official.runs}
    families = {family.name: family for family in public.families}
    # A published result is flat, so it serves as each of the parts.
    results = [
        SheetResult(
            about=result,
            scoring=result,
            decision=result,
            history=result,
            losses=result,
            costs=result,
            resources=result,
            stages=result,
            description=families[result.family].description,
            scored_by=families[result.family].score,
            answered_by=UNNAMED_MODEL if families[result.family].measures_agreement else None,
            weights=weights[result.run],
            caveats=unnamed.caveats,
            near_misses=result.near_misses,
            lists=result.lists,
            weak_slices=unnamed.weak_slices,
            speeds=result.speeds,
        )
        for result, unnamed in zip(public.official.results, public.official.unnamed, strict=True)
    ]
    return SheetReport(public.edition, results, public.electricity_price, public.currency)


def _diagnostic_section(diagnostic: Diagnostic) -> Section:
    before = Pass(diagnostic.against, diagnostic.model, diagnostic.before)
    after = Pass(diagnostic.run, diagnostic.model, diagnostic.after)
    families = [
        FamilyChanges(pair.family, pair.score_before, pair.score_after, _changes(pair)) for pair in diagnostic.families
    ]
    if diagnostic.value_withheld:
        change = f"another {diagnostic.variable}, which is withheld"
    elif diagnostic.value is None:
        change = f"{diagnostic.variable} unset"
    else:
        change = f"{diagnostic.variable} = {json.dumps(diagnostic.value)}"
    return replace(
        changes_section(before, after, _changes(diagnostic), families),
        heading=f"{diagnostic.run}: {diagnostic.model} with {change}",
        notes=notes(*diagnostic.remarks),
    )


def _changes(paired: Paired) -> Changes:
    return Changes(paired.cases, paired.corrected, paired.broken, paired.p_value, paired.conclusion)
