"""A study's result as a sealed folder."""

from pathlib import Path

from db import runs, studies
from editions import Edition
from labbench.base.errors import ConflictError
from labbench.lab import Lab
from labbench.reports.studies import ArmFigures, StudyFacts, study_result
from labbench.sharing.provenance import Provenance, provenance
from labbench.sharing.publication.seal import Seal, seal
from labbench.views.markdown import markdown
from labbench.views.study import STATES, study_document


class PublicStudy(StudyFacts):
    """Only these fields leave the lab: no command line, path, transcript, patch or task text."""

    arms: list[ArmFigures]
    provenance: Provenance | None


def seal_study(lab: Lab, edition: Edition, out: Path, key: Path | None, *, no_metadata: bool, may_ask: bool) -> Seal:
    with lab.db.read() as connection:
        result, frozen = study_result(connection, edition, lab.tariff), studies.files_of(connection, edition)
        standing = [run for arm in result.arms if (run := runs.named(connection, arm.run or ""))]
    if result.state != "complete":
        raise ConflictError(f"{edition.name} cannot be sealed yet. {STATES[result.state]}")
    arms = [arm.model_dump() | {"model": arm.model.rpartition("/")[2]} for arm in result.arms]  # it may be a path
    made = None if no_metadata or lab.settings.no_metadata else provenance(standing)
    public = PublicStudy.model_validate(result.model_dump() | {"arms": arms, "provenance": made})
    files = {
        "result.md": (markdown(study_document(public, public.arms)) + "\n").encode(),
        "protocol.md": frozen.protocol,
    }
    return seal(public.model_dump(mode="json"), files, out, key, may_ask=may_ask)
