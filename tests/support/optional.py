"""Long tests, and parts that a machine may lack. Their tests skip, unless LABBENCH_TEST_ALL says that all are there."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


long = pytest.mark.long


def need(present, reason):
    if not present:
        (pytest.fail if os.environ.get("LABBENCH_TEST_ALL") else pytest.skip)(reason)
    return present


def outside_data(name):
    """Third-party files that are not ours to commit. `.ci/run` cannot install them, so it does not require them."""
    folder = os.environ.get("LABBENCH_TEST_DATA")
    path = Path(folder or ROOT.parent / "shared") / name
    if not path.exists():
        reason = f"outside test data is missing: set LABBENCH_TEST_DATA to a folder that holds {name}"
        (pytest.fail if folder else pytest.skip)(reason)
    return path
