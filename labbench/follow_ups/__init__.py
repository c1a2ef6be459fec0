"""What may follow an official run: a diagnostic, a probe, an amendment, a voiding. None edits it."""
