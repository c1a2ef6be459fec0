"""A study's task lock says which tasks it has, at which commits. It is chosen by a rule, once."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, groupby, zip_longest
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field

from families import decode, parse_object, read_json_lines, validate
from labbench.base.errors import BadInputError
from labbench.base.hashes import canonical

RULE = "sorted by instance_id, then round-robin over the repositories in alphabetical order"


class Instance(BaseModel, coerce_numbers_to_str=True):
    """Whatever else a data set's row holds, such as its solution, is dropped."""

    instance_id: Annotated[str, Field(pattern=r"^\w[\w.+-]{0,199}$")]
    repo: Annotated[str, Field(pattern=r"^\w[\w.-]*(/\w[\w.-]*)?$")]
    base_commit: Annotated[str, Field(pattern=r"^[0-9a-f]{40}$")]
    problem_statement: Annotated[str, Field(pattern=r"\S")]
    environment_setup_commit: str | None = None
    version: str | None = None


class Lock(BaseModel):
    dataset: str = ""
    split: str = ""
    n: int | None = None
    instances: list[Instance]


def read_lock(content: bytes, place: Path) -> Lock:
    stated = parse_object(decode(content, place), str(place))
    rows = stated.get("instances")
    if not (isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows)):
        raise BadInputError(f"{place}: a lock has `instances`, a list of one object for each task.")
    instances = _instances((f"{place}, instance {number}", row) for number, row in enumerate(rows, 1))
    lock = validate(Lock, stated | {"instances": instances}, place)
    if lock.n not in (None, len(instances)):
        raise BadInputError(f"{place} says that it has {lock.n} tasks, and has {len(instances)}. Restore it.")
    return lock


def select(candidates: Path, count: int, *, dataset: str, split: str) -> bytes:
    """Make a lock. The same candidates give the same one in any order, so there is no seed to try again."""
    by_id = sorted(_instances(read_json_lines(candidates)), key=lambda instance: (instance.repo, instance.instance_id))
    if count > len(by_id):
        raise BadInputError(f"{candidates} has {len(by_id)} tasks, so {count} cannot be selected.")
    rounds = zip_longest(*(list(group) for _, group in groupby(by_id, lambda instance: instance.repo)))
    chosen = [instance.model_dump(exclude_none=True) for instance in chain.from_iterable(rounds) if instance][:count]
    lock = {
        "dataset": dataset or candidates.stem,
        "split": split,
        "selection_rule": RULE,
        "n": count,
        "instances": chosen,
    }
    return canonical(lock) + b"\n"


def _instances(rows: Iterable[tuple[str, dict[str, Any]]]) -> list[Instance]:
    instances = [validate(Instance, row, place) for place, row in rows]
    for name, times in Counter(instance.instance_id for instance in instances).items():
        if times > 1:
            raise BadInputError(f"The task {name} is there {times} times. Give each its own instance_id.")
    return instances
