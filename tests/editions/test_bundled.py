"""Results on a bundled edition are compared between labs and releases, so its content never changes."""

import pytest

from editions import Plan, bundled_editions, check_plan, to_blobs
from families import bundled_families, leaked_by_instructions
from labbench.base.progress import Progress
from labbench.base.settings import load_settings
from labbench.catalog.families import plan_from

PINNED = {
    "smoke": (
        "5f1a420cf8c78c8dcfbd87a3d3827d06d6bb1733aad795eced0b7639eef9c5f8",
        "5d3f4001336407f03228275661d4edbb30c90bb60c2616e547014f9d25bce563",
    ),
    "quick-1": (
        "30e4631e31c22747670a1220c0aa023c8fc962cc0afdeccad92bfa47c1bf6cdf",
        "3c66668e16a100cce507f03c76b7250f38df2c0b5f7ae718acb819138a949534",
    ),
    "standard-1": (
        "8aeadd2e0d5746dde428e358b5fe4eee21fc7ca60ebeb0341865f174517fc199",
        "67a33c4ca7c8c0cc7ef7659ad8fadb281116c6cc9057607e0940b3eb799b6ccd",
    ),
}


@pytest.mark.parametrize("name", bundled_editions())
def test_the_hashes_of_a_bundled_edition(bench, user_cache, name):
    bench.set(cache=user_cache)
    frozen = to_blobs(plan_from(name, load_settings(), Progress()))
    assert (frozen.content_hash, frozen.key_hash) == PINNED[name]


def test_every_bundled_family_is_in_an_edition_and_passes_the_freeze_checks(bench, user_cache):
    bench.set(cache=user_cache)
    families = [
        each for name in ("smoke", "standard-1") for each in plan_from(name, load_settings(), Progress()).families
    ]
    assert {family.name for family in families} == set(bundled_families())
    assert [family.name for family in families if leaked_by_instructions(family.cases)] == []
    # Those that execute code have their own tests, in the sandbox.
    check_plan(Plan("all", [family for family in families if not family.terms.toolchain]), sandboxes=None)
