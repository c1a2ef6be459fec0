"""Runs that count in no official result: diagnostics, probes, trials and studies."""
