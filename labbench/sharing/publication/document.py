"""From the lab's records to the public ones. Names that could tell something about the lab are replaced here."""

import hmac
import re
from collections.abc import Sequence

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, models, runs
from db.runs import Run
from db.tables import RunKind
from editions import Edition
from labbench.base.errors import BadInputError, Step
from labbench.base.tariff import Tariff
from labbench.reports.diagnosis import Diagnosis, diagnosis
from labbench.reports.probe_findings import ProbeReport, probe_report
from labbench.reports.results import Result, report
from labbench.runs.run_kinds import Capacity, variation_of
from labbench.sharing.provenance import provenance
from labbench.sharing.publication import public
from labbench.sharing.publication.public.official import Unnamed

_FROM_CLOSED_LISTS = ("reasoning", "kv_cache_type", "engine", "ngram")


class FollowUps(BaseModel):
    diagnostics: list[Diagnosis]
    probes: list[ProbeReport]


def follow_ups(connection: Connection, edition: Edition) -> FollowUps:
    """Without the voided ones."""

    def standing(kind: RunKind) -> list[Run]:
        return [run for run in runs.listed(connection, kind, edition_id=edition.id) if run.void_reason is None]

    return FollowUps(
        diagnostics=[found for run in standing("diagnostic") if (found := diagnosis(connection, run))],
        probes=[report for run in standing("probe") if (report := probe_report(connection, run))],
    )


def gather(
    connection: Connection, edition: Edition, tariff: Tariff, *, protocol_sha256: str, salt: str, no_metadata: bool
) -> public.Publication:
    official = runs.listed(connection, "official", edition_id=edition.id)
    if not official:
        raise BadInputError(f"{edition.name} has no run to publish. Run a model on it.", Step("run", edition.name))
    machines = _machines(official, no_metadata=no_metadata)
    listed = _official_runs(connection, official, machines)
    followed, results = follow_ups(connection, edition), report(connection, edition, tariff).results
    return public.Publication(
        edition=edition.name,
        edition_hash=edition.content_hash,
        amendment=edition.amendment,
        amendments=[
            public.Amendment(**row._asdict() | {"key_hash": _salted(row.key_hash, salt)})
            for row in editions.amendments(connection, edition)
        ],
        protocol_sha256=protocol_sha256,
        families=[
            public.Family(
                cases=listing.cases, measures_agreement=bool(listing.terms.answered_by), **listing.terms.model_dump()
            )
            for listing in editions.listings(connection, edition)
        ],
        machines=list(dict.fromkeys(machines.values())),
        electricity_price=tariff.electricity_price,
        currency=tariff.currency,
        official=public.Official(
            runs=list(listed.values()),
            results=[_result(result, listed[result.about.run]) for result in results],
            unnamed=list(map(_unnamed, results)),
        ),
        diagnostics=[_diagnostic(each, listed[each.against]) for each in followed.diagnostics],
        probes=[public.Probe(**each.model_dump()) for each in followed.probes],
        set_aside=_set_aside(connection, edition, followed),
        provenance=None if no_metadata else provenance(official),
    )


def _result(result: Result, run: public.OfficialRun) -> public.Result:
    answered_as = result.about.answered_as and _model_name(result.about.answered_as)
    return public.Result(
        **result.model_dump() | {"model": run.model, "machine": run.machine, "answered_as": answered_as}
    )


def _unnamed(result: Result) -> Unnamed:
    weak, caveats = [part.model_dump() for part in result.breakdown.slices if part.weak], result.caveats
    counted = {"unjudged_fields": len(caveats.unjudged_fields), "weak_slices": weak, "caveats": caveats.plain_caveats}
    return Unnamed.model_validate({"run": result.about.run, "family": result.about.family, **counted})


def _salted(key_hash: str, salt: str) -> str:
    return hmac.new(salt.encode(), key_hash.encode(), "sha256").hexdigest()


def _official_runs(
    connection: Connection, official: Sequence[Run], machines: dict[str, public.Machine]
) -> dict[str, public.OfficialRun]:
    by_model = models.weights_hashes(connection, [run.model_hash for run in official])
    hashes = {run.name: by_model[run.model_hash] for run in official}
    order = list(dict.fromkeys(hashes.values()))
    return {
        run.name: public.OfficialRun(
            run=run.name,
            model=_model_name(run.model_name),
            machine=machines[run.name].machine if run.name in machines else None,
            weights=order.index(hashes[run.name]) + 1,
            weights_sha256=hashes[run.name] if run.fit else None,
            void=run.void_reason is not None,
        )
        for run in official
    }


def _machines(official: Sequence[Run], *, no_metadata: bool) -> dict[str, public.Machine]:
    """By run. A machine whose hardware changed between two runs counts as two."""
    found = {}
    numbers: dict[object, int] = {}
    for run in official:
        if run.machine and run.hardware:
            sheet = run.hardware.model_dump() | {"memory_limit_mib": run.machine.memory_limit_mib or None}
            hardware = public.Hardware(**sheet | ({"driver": None, "system": None} if no_metadata else {}))
            number = numbers.setdefault((run.machine, hardware), len(numbers) + 1)
            found[run.name] = public.Machine(machine=f"machine {number}", hardware=hardware)
    return found


def _diagnostic(found: Diagnosis, official: public.OfficialRun) -> public.Diagnostic:
    is_plain = isinstance(found.value, bool | int | float | None) or found.variable in _FROM_CLOSED_LISTS
    shown = {"model": official.model, "value": found.value if is_plain else None, "value_withheld": not is_plain}
    return public.Diagnostic(**found.model_dump() | shown)


def _set_aside(connection: Connection, edition: Edition, followed: FollowUps) -> list[public.SetAside]:
    reported = {each.run for each in followed.diagnostics} | {each.run for each in followed.probes}
    return [
        public.SetAside(run=run.name, state="incomplete" if run.void_reason is None else "void")
        for kind in ("diagnostic", "probe")
        for run in runs.listed(connection, kind, edition_id=edition.id)
        if run.name not in reported and not isinstance(variation_of(run), Capacity)
    ]


def _model_name(name: str) -> str:
    """Some servers name a model by its path, or by its address in a registry."""
    return re.split(r"[/\\]", name.rstrip("/\\"))[-1]
