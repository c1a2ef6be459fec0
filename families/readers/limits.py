"""The most that a user's file may hold. Each limit is checked before the work that it would make too large."""

from families.family import FamilyError

MIB = 1024 * 1024
FILE_BYTES = 100 * MIB
SETTINGS_BYTES = 1 * MIB
UNPACKED_BYTES = 256 * MIB
DOCUMENT_XML_BYTES = 24 * MIB
ROWS = 200_000
CELLS = 5_000_000
LABELS = 2_000
PAGES = 500
PIXELS = 80_000_000
NESTING = 100


def require(name: object, amount: float, limit: int, unit: str, remedy: str = "Split it into smaller files.") -> None:
    if amount > limit:
        raise FamilyError(f"{name} has more than {limit:,} {unit}, which is the limit. {remedy}")


def require_bytes(name: object, size: int, limit: int, state: str = "") -> None:
    require(name, size / MIB, limit // MIB, f"MiB {state}".strip())


def too_deep(name: object) -> FamilyError:
    return FamilyError(f"{name} is nested more than {NESTING} levels deep, which is the limit.")
