"""How a case is written."""


def case_name(family: str, case_id: str, *, families: int) -> str:
    """`families` is how many its edition has."""
    return f"{family}/{case_id}" if families > 1 else case_id
