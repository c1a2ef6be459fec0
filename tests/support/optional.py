"""Parts that a machine may lack. Their tests skip, unless LABBENCH_TEST_ALL says that everything is installed."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


long = pytest.mark.skipif(not os.environ.get("LABBENCH_TEST_ALL"), reason="it is long: set LABBENCH_TEST_ALL=1")
"""For most tests of five seconds or more, and for the repeats on PostgreSQL. `.ci/run` runs them."""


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
