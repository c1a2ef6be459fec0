"""An edition's publication as a sealed folder. The page is drawn from the public document, and sees nothing else."""

import json
from dataclasses import replace
from importlib import resources
from pathlib import Path
from typing import Any

from editions import Edition
from labbench.base.hashes import sha256
from labbench.lab import Lab
from labbench.reports.diagnosis import Diagnosis
from labbench.reports.probe_findings import ProbeReport
from labbench.reports.results import Report, Result
from labbench.sharing.publication.document import gather
from labbench.sharing.publication.public import Family, Publication
from labbench.sharing.publication.public.follow_ups import Diagnostic, Paired, Probe, Spent
from labbench.sharing.publication.public.official import Unnamed
from labbench.sharing.publication.seal import Seal, seal
from labbench.views.comparison import comparison_section
from labbench.views.document import Section
from labbench.views.files import templates
from labbench.views.probe import probe_section
from labbench.views.sheet import GUIDE, sheet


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
    drawn = {
        "sheet": [each for each in sheet(_as_report(public)).sections if each.id != "hardware"],
        "diagnostics": list(map(_diagnostic_section, public.diagnostics)),
        "probes": list(map(_probe_section, public.probes)),
    }
    page = templates("labbench.sharing.publication").get_template("index.html")
    return page.render(dict(public) | drawn, guide=GUIDE, signed=signed)


# The views take the lab's own records, so these put public figures back into that form, with blanks for the rest.
def _as_report(public: Publication) -> Report:
    weights = {run.run: str(run.weights) for run in public.official.runs}
    families = {each.name: each for each in public.families}
    results = [
        Result.from_flat(
            each.model_dump()
            | _withheld(of, families[each.family])
            | {"weights_hash": weights[each.run], "model_hash": "", "reasoning_asked": ""}
            | {"lists": [items.model_dump() | {"field": ""} for items in each.lists]}
        )
        for each, of in zip(public.official.results, public.official.unnamed, strict=True)
    ]
    said = public.model_dump(include={"edition", "edition_hash", "amendment", "electricity_price", "currency"})
    return Report(**said, results=results, voided=[], smallest_machines=[])


def _withheld(result: Unnamed, family: Family) -> dict[str, Any]:
    slices = [each.model_dump() | {"name": "", "weak": True} for each in result.weak_slices]
    return {"caveats": result.caveats, "slices": slices, "description": family.description, "scored_by": family.score}


def _unnamed(paired: Paired) -> dict[str, Any]:
    return paired.model_dump() | {"corrected": [""] * paired.corrected, "broken": [""] * paired.broken}


def _diagnostic_section(found: Diagnostic) -> Section:
    def side(run: str, spent: Spent) -> dict[str, Any]:
        return spent.model_dump() | {"run": run, "model": found.model, "edition": ""}

    parts = {"before": side(found.against, found.before), "after": side(found.run, found.after), "retried": None}
    whole = Diagnosis(**_unnamed(found) | parts | {"families": list(map(_unnamed, found.families)), "left_out": []})
    change = f"{found.variable} unset" if found.value is None else f"{found.variable} = {json.dumps(found.value)}"
    change = f"another {found.variable}, which is withheld" if found.value_withheld else change
    return replace(comparison_section(whole, names_cases=False), heading=f"{found.run}: {found.model} with {change}")


def _probe_section(found: Probe) -> Section:
    blanks = {"identical": 0, "format_losses": None}
    families = [
        family.model_dump() | blanks | {"variants": [v.model_dump() | {"against_first": None} for v in family.variants]}
        for family in found.families
    ]
    return probe_section(ProbeReport(**found.model_dump() | {"families": families}, wordings=[], wordings_used_as=None))
