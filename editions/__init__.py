"""Editions: frozen, hashed sets of families."""

from editions.edition import Edition, Frozen, Listing, Plan, read_listings, thaw
from editions.files import bundled_editions, read_edition
from editions.freezing import freeze

__all__ = [
    "Edition",
    "Frozen",
    "Listing",
    "Plan",
    "bundled_editions",
    "freeze",
    "read_edition",
    "read_listings",
    "thaw",
]
