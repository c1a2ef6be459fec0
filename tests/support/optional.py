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
    """Third-party files that are not ours to commit."""
    path = Path(os.environ.get("LABBENCH_TEST_DATA", ROOT.parent / "shared")) / name
    need(path.exists(), f"outside test data is missing: set LABBENCH_TEST_DATA to a folder that holds {name}")
    return path
