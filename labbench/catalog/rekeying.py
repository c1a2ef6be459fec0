"""Work out the families that an amendment is to bring: typed corrections, accepted near misses, or an undoing."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce

from db import editions
from editions import Edition, with_keys_from
from families import Case, Family, kind_of, suggest
from families.kinds.undoing import OvertakenError, undone
from families.remedies import Option
from families.rules import Rule, RuleChange
from labbench.base.errors import BadInputError, ConflictError, NotFoundError, Step
from labbench.lab import Lab
from labbench.reports.amendments import rekeyed_by_amendment
from labbench.reports.cases import case_name, field_name
from labbench.reports.keys import cases_by_name, correctable_case
from labbench.reports.near_misses import NearMiss, near_misses_in


def corrected_by_hand(
    lab: Lab,
    edition: Edition,
    keys: Mapping[str, str | Mapping[str, str]],
    rules: Mapping[str, Sequence[RuleChange]] = {},
) -> list[Family]:
    """Give the edition's families with corrected keys. Each is typed as one text, or as a text for some fields."""
    with lab.db.read() as connection:
        plan = editions.content(connection, edition)
    names = cases_by_name(plan.families)
    changed = {}
    for name in {**keys, **rules}:
        family, case = correctable_case(edition, names, name)
        kind = kind_of(family.terms.kind)
        assert kind.with_key
        _require_stated(name, kind.rules.stated(case), rules.get(name, ()))
        typed = keys.get(name)
        if isinstance(typed, str):
            case = kind.with_key(case, typed)
        elif typed:
            case = kind.fields.with_values(case, typed)
        changed[family.name, case.id] = kind.rules.changed(case, rules[name]) if rules.get(name) else case
    return _with_cases(plan.families, changed)


def _require_stated(name: str, stated: Sequence[Rule], changes: Sequence[RuleChange]) -> None:
    known = {(rule.field, rule.name, rule.value or "") for rule in stated if not rule.is_fixed}
    for change in changes:
        if change.before is not None and (change.field, change.name, change.before) not in known:
            raise ConflictError(
                f"The key of {name} has no rule {change.name} {change.before!r} for {change.field or 'the answer'} "
                "that can be changed. Someone may have corrected it since you read it."
            )


def with_near_misses(lab: Lab, edition: Edition, families: Sequence[Family], chosen: Sequence[str]) -> list[Family]:
    """Add near misses to the right answers. Each is named as CASE, for every official run's, or as RUN:CASE."""
    names, near_misses = cases_by_name(families), _near_misses(lab, edition, chosen)
    changed: dict[tuple[str, str], Case] = {}
    for written in chosen:
        run, _, name = ("", "", written) if written in names else written.partition(":")
        if name not in names:
            raise NotFoundError(f"{edition.name} has no case {written!r}. {suggest(written, names)}")
        family, case = names[name]
        place, accepting = (family.name, case.id), kind_of(family.terms.kind).fields.accepting
        misses = [miss.values for miss in near_misses if miss.slot[:2] == place and miss.is_of(run, edition)]
        if not misses:
            raise BadInputError(f"{written} has no near miss. See those of a run.", Step("show_run", "RUN"))
        changed[place] = reduce(accepting, misses, changed.get(place, case))
    return _with_cases(families, changed)


def with_near_misses_of_fields(
    lab: Lab, edition: Edition, families: Sequence[Family], chosen: Sequence[str]
) -> list[Family]:
    """Add all of a field's near misses. Each is named as FIELD, for every official run's, or as RUN:FIELD."""
    cases = {(family.name, case.id): (family, case) for family in families for case in family.cases}
    by_field = defaultdict(list)
    for miss in _near_misses(lab, edition, chosen):
        for path, value in miss.values.items():
            name = case_name(miss.slot.family, field_name(path), families=len(families))
            by_field[name].append(miss._replace(values={path: value}))
    changed: dict[tuple[str, str], Case] = {}
    for written in chosen:
        run, _, name = ("", "", written) if written in by_field else written.partition(":")
        misses = [miss for miss in by_field.get(name, ()) if miss.is_of(run, edition)]
        if not misses:
            others = f"These fields have some: {', '.join(sorted(by_field))}." if by_field else "No field has any."
            raise BadInputError(f"{edition.name} has no near miss for {written!r}. {others}")
        for miss in misses:
            place = miss.slot.family, miss.slot.case_id
            family, case = cases[place]
            changed[place] = kind_of(family.terms.kind).fields.accepting(changed.get(place, case), miss.values)
    return _with_cases(families, changed)


def _near_misses(lab: Lab, edition: Edition, chosen: Sequence[str]) -> list[NearMiss]:
    """Those of a dated edition's run count only where that run is named."""
    named = {written.partition(":")[0] for written in chosen}
    with lab.db.read() as connection:
        misses = near_misses_in(connection, edition)
        for dated in editions.dated_from(connection, edition):
            misses += near_misses_in(connection, dated, named)
    return misses


def without_amendment(lab: Lab, edition: Edition, number: int) -> list[Family]:
    """Give the edition's families without what that amendment corrected. What later ones corrected is kept."""
    with lab.db.read() as connection:
        plan = editions.content(connection, edition)
        amendments = {row.amendment: rekeyed for row, rekeyed in rekeyed_by_amendment(connection, edition)}
    if number not in amendments:
        raise NotFoundError(f"{edition.name} has no amendment {number}.")
    if not amendments[number]:
        raise BadInputError(f"Amendment {number} of {edition.name} changed no answer, so there is nothing to undo.")
    cases = {(family.name, case.id): case for family in plan.families for case in family.all_cases}
    changed = {}
    for rekeyed in amendments[number]:
        place = rekeyed.family, rekeyed.after.id
        try:
            changed[place] = undone(cases[place], rekeyed.before, rekeyed.after)
        except OvertakenError:
            last = max(later for later in amendments if any(one.name == rekeyed.name for one in amendments[later]))
            raise ConflictError(
                f"The key of {rekeyed.name} has been corrected again since amendment {number}, last by amendment "
                f"{last}. Undo what came later first, or correct that case's key."
            ) from None
    if all(case is cases[place] for place, case in changed.items()):
        raise ConflictError(f"Amendment {number} of {edition.name} is undone already.")
    return _with_cases(plan.families, changed)


def require_no_reversal(lab: Lab, edition: Edition, corrected: Sequence[Family]) -> None:
    """A file knows nothing of the amendments that were made without it."""
    with lab.db.read() as connection:
        now = editions.content(connection, edition)
        hashes = {amendment.key_hash for amendment in editions.amendments(connection, edition)} - {edition.key_hash}
        earlier = [editions.content(connection, replace(edition, key_hash=key_hash)) for key_hash in hashes]
    reversed_in = [
        case_name(families[0].name, new.id, families=len(now.families))
        for families in zip(*(plan.families for plan in (with_keys_from(now, corrected), now, *earlier)), strict=True)
        for new, current, *were in zip(*(family.cases for family in families), strict=True)
        if not new.has_key_of(current) and new.reverses(current, were)
    ]
    if reversed_in:
        more = " and more" if len(reversed_in) > 10 else ""
        raise ConflictError(
            f"That would undo what an earlier amendment corrected in: {', '.join(reversed_in[:10])}"
            f"{more}. Make those corrections in your files too, look at "
            "the amendments, or let the files undo them.",
            Step("show_edition", edition.name),
            Option("revert"),
        )


def _with_cases(families: Sequence[Family], changed: Mapping[tuple[str, str], Case]) -> list[Family]:
    return [
        replace(
            family,
            cases=[changed.get((family.name, case.id), case) for case in family.cases],
            practice=[changed.get((family.name, case.id), case) for case in family.practice],
        )
        for family in families
    ]
