"""Editions: frozen, hashed sets of families."""

from editions.amending import with_keys_from
from editions.edition import Edition, Frozen, Listing, Plan, outdated_judges, read_listings, thaw, to_blobs
from editions.files import bundled_editions, read_edition
from editions.freezing import check_plan

__all__ = [
    "Edition",
    "Frozen",
    "Listing",
    "Plan",
    "bundled_editions",
    "check_plan",
    "outdated_judges",
    "read_edition",
    "read_listings",
    "thaw",
    "to_blobs",
    "with_keys_from",
]
