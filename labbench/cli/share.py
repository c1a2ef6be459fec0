"""Commands that write results out: export, publish and verify."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from labbench.catalog.editions import find_edition
from labbench.cli import options
from labbench.cli.options import NoMetadata, Out, Sign
from labbench.cli.output import displayed, say, show, show_json
from labbench.lab import Lab
from labbench.sharing.export import files as exporting
from labbench.sharing.new_folder import check_free, write_whole
from labbench.sharing.publication import seal, site
from labbench.sharing.recipe.folder import recipe_files

app = typer.Typer()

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
    found = seal.verify(folder, key)
    if as_json:
        show_json(found)
    elif found.ok:
        show(f"Every file in {folder} matches the seal. Its hash is {found.artifact_sha256}.")
        show(_SIGNATURE[found.signature].format(signer=found.signer))
    else:
        show("\n".join([f"{folder} does NOT verify:", *(f"  {problem}" for problem in found.problems)]))
    raise typer.Exit(0 if found.ok else 1)


@app.command()
def export(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Gets a new folder. By default, exports/ in the home folder.")
    ] = None,
    edition: Annotated[str | None, typer.Option(metavar="NAME", help="By default, every edition.")] = None,
    no_metadata: Annotated[bool, typer.Option("--no-metadata", help="Leave out the provenance.")] = False,
    as_json: options.Json = False,
) -> None:
    """Write every result and reply into a private folder: JSON, a summary, a chart, JSONL and JUnit XML."""
    lab = Lab()
    out = out or exporting.default_folder(lab)
    made = exporting.export(lab, out, edition, no_metadata=no_metadata)
    if as_json:
        show_json({**dict(made), "folder": out / made.id})
    else:
        show(f"Exported {', '.join(made.editions)} to {out / made.id}.")
        show("It holds replies and expected answers. For results that may leave the lab, use `labbench publish`.")


@app.command()
def recipe(
    run: options.RunArgument,
    out: options.Out,
    family: Annotated[str | None, typer.Option(metavar="NAME", help="Needed if the run has several.")] = None,
    as_json: options.Json = False,
) -> None:
    """Write what it takes to deploy a run's model as it was measured: command, request, gate and a client."""
    check_free(out)
    with displayed(run) as progress:
        files = recipe_files(Lab(), run, family, progress)
    write_whole(files, out, is_private=True)  # the request may quote cases as examples
    show_json({"path": out, "files": sorted(files)}) if as_json else show(
        f"Wrote {out}. Start with {out / 'README.md'}."
    )
