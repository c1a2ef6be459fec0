"""Remove an edition, a batch, a draft or an upload, with all that quotes it."""
