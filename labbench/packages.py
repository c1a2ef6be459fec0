"""Fetch a conda-forge package for the documents in it."""

from pathlib import Path

from families import Package
from labbench.progress import Progress


def fetch_package(cache: Path, progress: Progress, package: Package) -> Path:
    raise NotImplementedError
