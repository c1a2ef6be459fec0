"""These commands write results out: export, publish and verify."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from labbench.actions import sharing
from labbench.cli import options
from labbench.cli.options import NoMetadata, Out, Sign
from labbench.cli.output import displayed, say, show, show_json
from labbench.lab import Lab

app = typer.Typer()

_SIGNATURE = {
    "verified": "The signature is good, and was made with the key that you gave ({signer}).",
    "not_checked": "The signature was NOT checked, so this does not show who published it. "
    "Give the publisher's public key with --key.",
    "absent": "There is no signature, so none was checked, and this does not show who published it.",
}


@app.command()
def publish(
    edition: options.EditionArgument,
    out: Out,
    sign: Sign = None,
    no_metadata: NoMetadata = False,
    as_json: options.Json = False,
) -> None:
    """Write an edition's results as a sealed static site, without its cases or replies."""
    published = sharing.publish(Lab(), edition, out, sign, no_metadata=no_metadata, may_ask=sys.stdin.isatty())
    sealed = published.seal
    if published.incomplete_runs:
        say(f"Published as incomplete: {', '.join(published.incomplete_runs)}.")
    if as_json:
        show_json({"edition": published.edition, "out": out, **dict(sealed)})
    else:
        show(f"Published {published.edition} in {out}, {'signed' if sealed.signed else 'not signed'}.")
        show(f"Its hash is {sealed.artifact_sha256}.\nRead {out / 'index.html'} before you share the folder.")


@app.command()
def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder from `publish` or `study seal`.")],
    key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The publisher's public key, or an allowed_signers file.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Check that a sealed folder is unchanged and, with a key, who signed it."""
    verification = sharing.verify(folder, key)
    if as_json:
        show_json(verification)
    elif verification.ok:
        show(f"Every file in {folder} matches the seal. Its hash is {verification.artifact_sha256}.")
        show(_SIGNATURE[verification.signature].format(signer=verification.signer))
    else:
        show("\n".join([f"{folder} does NOT verify:", *(f"  {problem}" for problem in verification.problems)]))
    raise typer.Exit(0 if verification.ok else 1)


@app.command()
def export(
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where to make the new folder. Default: exports/ in the home folder."),
    ] = None,
    edition: Annotated[
        str | None, typer.Option(metavar="NAME", help="Export only this edition. By default, all of them.")
    ] = None,
    no_metadata: Annotated[
        bool, typer.Option("--no-metadata", help="Leave out the record of versions and platform.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Write every result and reply into a private folder: JSON, a summary, a chart, JSONL and JUnit XML."""
    made, folder = sharing.export(Lab(), edition, no_metadata=no_metadata, out=out)
    if as_json:
        show_json({**dict(made), "folder": folder})
    else:
        show(f"Exported {', '.join(made.editions)} to {folder}.")
        show("It holds replies and expected answers. For results that may leave the lab, use `labbench publish`.")


@app.command()
def recipe(
    run: options.RunArgument,
    out: options.Out,
    family: Annotated[
        str | None, typer.Option(metavar="NAME", help="The family to deploy, if the run has several.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Write what it takes to deploy a run's model as it was measured: command, request, gate and a client."""
    with displayed(run) as progress:
        files = sharing.write_recipe(Lab(), run, family, out, progress)
    if as_json:
        show_json({"path": out, "files": files})
    else:
        show(f"Wrote {out}. Start with {out / 'README.md'}.")
