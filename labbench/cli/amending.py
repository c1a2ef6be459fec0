"""Show an amendment, and ask before applying it. Editions and studies are amended alike."""

import sys

import typer

from labbench.actions.amendments import PendingAmendment, apply_amendment
from labbench.cli.output import say, show_document, show_json
from labbench.lab import Lab
from labbench.views.amendment import amendment_document


def settle(lab: Lab, pending: PendingAmendment, *, dry_run: bool, yes: bool, as_json: bool) -> None:
    if not as_json:
        show_document(amendment_document(pending.preview))
    would_ask = sys.stdin.isatty() and not (yes or as_json)
    applies = not dry_run and (not would_ask or typer.confirm("Apply it?", err=True))
    outcome = apply_amendment(lab, pending) if applies else pending.preview
    if as_json:
        show_json(outcome)
    elif applies:
        say(f"Amendment {outcome.amendment} is applied. The earlier verdicts are kept.")
    else:
        say("Nothing was changed.")
