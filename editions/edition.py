"""Define an edition, and the blobs that it is stored as.

The content manifest lists each family's terms and the hash of its cases; the key manifest lists the hash of each
family's answer keys. The edition's two hashes are those of the two manifests. Cases and keys are JSON lines
(`lines.py`), with the practice cases last. Images are blobs of their own, which the cases name.
"""

import datetime
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any

from editions.lines import Line, pack, unpack
from families import Case, Family, Fingerprints, Terms, fingerprints_of, kind_of, variants
from judges import exact_json


@dataclass(frozen=True, slots=True)
class Plan:
    """A plan is an edition that is not frozen yet."""

    name: str
    families: Sequence[Family]
    max_context: int | None = None


@dataclass(frozen=True, slots=True)
class Frozen:
    content_hash: str
    """Of what the model sees, with the thresholds, weights and limits."""
    key_hash: str
    judge_versions: Mapping[str, str]
    blobs: Mapping[str, bytes]
    images: Mapping[str, Callable[[], bytes]]
    fingerprints: Mapping[str, Fingerprints]
    """By family."""


@dataclass(frozen=True, slots=True)
class Edition:
    """This is an edition as stored, at its latest amendment."""

    id: int
    name: str
    content_hash: str
    key_hash: str
    amendment: int
    judge_versions: Mapping[str, str]
    base: str | None
    """For a dated edition, the name of the one that it repeats."""
    date: datetime.date | None
    is_study: bool
    is_draft: bool
    """Whether it holds the cases of a draft. Its practice cases are the blind ones."""
    is_batch: bool = False
    """Whether it only holds a batch's jobs, and the pattern of its items."""


@dataclass(frozen=True, slots=True)
class Listing:
    """A listing is a family without its cases, which is all that a report needs."""

    terms: Terms
    cases: int
    practice_cases: int = 0


def to_blobs(plan: Plan) -> Frozen:
    blobs: dict[str, bytes] = {}

    def store(lines: Iterable[Line]) -> str:
        digest, blobs[digest] = pack(lines)
        return digest

    listed = [
        {
            "terms": _stated(family.terms),
            "cases": len(family.cases),
            "hash": store(([case.id, _plain(case.weight)], case.material) for case in family.all_cases),
        }
        | ({"practice_cases": len(family.practice)} if family.practice else {})
        for family in plan.families
    ]
    keys = [
        {"description": family.terms.description, "hash": store(((), case.ordered_key()) for case in family.all_cases)}
        for family in plan.families
    ]
    content_hash = store([((), {"format": 1, "max_context": plan.max_context, "families": listed})])
    versions = {family.terms.kind: kind_of(family.terms.kind).judge_version for family in plan.families}
    images = {name: load for family in plan.families for case in family.all_cases for name, load in case.images.items()}
    fingerprints = {family.name: fingerprints_of(family) for family in plan.families}
    return Frozen(content_hash, store([((), {"families": keys})]), versions, blobs, images, fingerprints)


def outdated_judges(edition: Edition) -> dict[str, str]:
    """For each judge that has changed, give the version that last judged the edition and the one that is here now."""
    if edition.is_draft:  # which has no key to judge by
        return {}
    pairs = ((frozen, kind_of(kind).judge_version) for kind, frozen in edition.judge_versions.items())
    return {frozen: current for frozen, current in pairs if frozen != current}


def read_listings(edition: Edition, blob: Callable[[str], bytes]) -> list[Listing]:
    content, keys = _manifests(edition, blob)
    return [
        Listing(_terms(asked, keyed), int(asked["cases"]), int(asked.get("practice_cases", 0)))
        for asked, keyed in zip(content["families"], keys["families"], strict=True)
    ]


def thaw(edition: Edition, blob: Callable[[str], bytes], image: Callable[[str], bytes]) -> Plan:
    """`image` is called later, when a request that shows one is sent."""

    def case(name: str, weight: Decimal, shown: Any, key: Any) -> Case:
        images = {name: partial(image, name) for name in variants.images_named(shown)}
        return Case(name, weight, shown, key, images=images)

    content, keys = _manifests(edition, blob)
    families = []
    for listed, keyed in zip(content["families"], keys["families"], strict=True):
        lines = zip(unpack(blob(listed["hash"])), unpack(blob(keyed["hash"])), strict=True)
        cases, scored = (
            [case(name, weight, shown, key) for ((name, weight), shown), (_, key) in lines],
            int(listed["cases"]),
        )
        families.append(Family(_terms(listed, keyed), cases[:scored], practice=cases[scored:]))
    return Plan(edition.name, families, content["max_context"] and int(content["max_context"]))


def blobs_of(content_hash: str, key_hashes: Iterable[str], blob: Callable[[str], bytes]) -> set[str]:
    """List the hashes of the manifests and of the cases and keys that they name. Images are not among them."""
    manifests = {content_hash, *key_hashes}
    listed = (exact_json.loads(blob(manifest).decode())["families"] for manifest in manifests)
    return manifests | {family["hash"] for families in listed for family in families}


def _stated(terms: Terms) -> dict[str, Any]:
    # Later versions may add terms. With defaults left out, old content keeps its hash.
    stated = terms.model_dump(exclude_defaults=True, exclude={"description"})
    stated |= {name: _plain(stated[name]) for name in ("delegate_at", "practice") if name in stated}
    return stated | {"threshold": _plain(terms.threshold), "max_output_tokens": terms.max_output_tokens}


def _manifests(edition: Edition, blob: Callable[[str], bytes]) -> tuple[Any, Any]:
    return exact_json.loads(blob(edition.content_hash).decode()), exact_json.loads(blob(edition.key_hash).decode())


def _terms(listed: Mapping[str, Any], keyed: Mapping[str, Any]) -> Terms:
    stated = dict(listed["terms"], description=keyed["description"])
    if stated.get("kind") == "draft":  # as 0.2.0 stored a draft's cases
        stated["kind"] = "fields"
    return Terms.model_validate(stated, strict=False)


def _plain(number: Decimal) -> Decimal:
    """`80`, `80.0` and `8e1` are one threshold, and must give one hash."""
    return exact_json.Number(f"{number.normalize():f}")
