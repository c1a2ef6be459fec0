"""Commands for results that leave the lab: publish and verify."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from labbench.cli import options
from labbench.cli.output import say, show, show_json

app = typer.Typer()

Out = Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")]
Sign = Annotated[
    Path | None, typer.Option(metavar="KEY", help="An SSH private key. By default, the setting signing_key.")
]
NoMetadata = Annotated[bool, typer.Option("--no-metadata", help="Leave out versions, platform and time.")]

_SIGNATURE = {
    "verified": "The signature is good, and was made with the key that you gave ({signer}).",
    "not_checked": "The signature was NOT checked, so this does not show who published it. "
    "Give the publisher's public key with --key.",
    "absent": "There is no signature, so none was checked, and this does not show who published it.",
}


@app.command()
def publish(
    edition: Annotated[str, typer.Argument(metavar="EDITION")],
    out: Out,
    sign: Sign = None,
    no_metadata: NoMetadata = False,
    as_json: options.Json = False,
) -> None:
    """Write an edition's results as a sealed static site, without its cases or replies."""
    from labbench.catalog.editions import find_edition
    from labbench.lab import Lab
    from labbench.sharing.publication import site

    lab = Lab()
    key = sign or lab.settings.signing_key
    public, sealed = site.publish(
        lab, find_edition(lab, edition), out, key, no_metadata=no_metadata, may_ask=sys.stdin.isatty()
    )
    if unfinished := dict.fromkeys(each.run for each in public.official.results if each.verdict == "incomplete"):
        say(f"Published as incomplete: {', '.join(unfinished)}.")
    if as_json:
        show_json({"edition": public.edition, "out": out, **dict(sealed)})
    else:
        show(f"Published {public.edition} in {out}, {'signed' if sealed.signed else 'not signed'}.")
        show(f"Its hash is {sealed.artifact_sha256}.\nRead {out / 'index.html'} before you share the folder.")


@app.command()
def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The publisher's public key, or an allowed_signers file.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Check that a sealed folder is unchanged and, with a key, who signed it."""
    from labbench.sharing.publication import seal

    found = seal.verify(folder, key)
    if as_json:
        show_json(found)
    elif found.ok:
        show(f"Every file in {folder} matches the seal. Its hash is {found.artifact_sha256}.")
        show(_SIGNATURE[found.signature].format(signer=found.signer))
    else:
        show("\n".join([f"{folder} does NOT verify:", *(f"  {problem}" for problem in found.problems)]))
    raise typer.Exit(0 if found.ok else 1)
