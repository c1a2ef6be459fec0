"""Editions: frozen, hashed sets of families."""

from editions.amendments import with_keys_from
from editions.checks import check_plan
from editions.edition import Edition, Frozen, Listing, Plan, blobs_of, outdated_judges, read_listings, thaw, to_blobs
from editions.files import bundled_editions, read_edition

__all__ = [
    "Edition",
    "Frozen",
    "Listing",
    "Plan",
    "blobs_of",
    "bundled_editions",
    "check_plan",
    "outdated_judges",
    "read_edition",
    "read_listings",
    "thaw",
    "to_blobs",
    "with_keys_from",
]
