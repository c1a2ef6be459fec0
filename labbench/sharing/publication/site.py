"""An edition's publication as a sealed folder. The page is drawn from the public document, and sees nothing else."""

from importlib import resources
from pathlib import Path

from editions import Edition
from labbench.base.hashes import sha256
from labbench.lab import Lab
from labbench.sharing.publication.document import gather
from labbench.sharing.publication.public import Publication
from labbench.sharing.publication.seal import Seal, seal
from labbench.views.html import columns_of, environment


def publish(
    lab: Lab, edition: Edition, out: Path, key: Path | None, *, no_metadata: bool, may_ask: bool = False
) -> tuple[Publication, Seal]:
    protocol = resources.files("labbench").joinpath("protocol.md").read_bytes()
    no_metadata = no_metadata or lab.settings.no_metadata
    with lab.db.read() as connection:
        public = gather(connection, edition, lab.tariff, protocol_sha256=sha256(protocol), no_metadata=no_metadata)
    files = {"index.html": _index(public, signed=key is not None).encode(), "protocol.md": protocol}
    return public, seal(public.model_dump(mode="json"), files, out, key, may_ask=may_ask)


def _index(public: Publication, *, signed: bool) -> str:
    columns = columns_of(public.official, {run.run: run.weights for run in public.official.runs})
    return (
        environment("labbench.sharing.publication")
        .get_template("index.html")
        .render(dict(public), columns=columns, signed=signed)
    )
