"""Read a table as a family, in the current folder."""

import json
from pathlib import Path

import pytest

from families import Answer, FamilyError, ReadOptions, kind_of, read_family
from judges import Outcome
from labbench.cli.remedies import worded


def read(content=None, name="t.csv", **table):
    if content is not None:
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_family(name, reading=ReadOptions(table=table))


def refusal(*arguments, **table):
    with pytest.raises(FamilyError) as raised:
        read(*arguments, **table)
    return worded(str(raised.value), raised.value)


def column(*cells, separator="\t"):
    return f"prompt{separator}expected.x\n" + "".join(f'q{separator}"{cell}"\n' for cell in cells)


def values(family, name="x"):
    return [case.key["expected"][name] for case in family.cases]


def passes(family, reply, case=0):
    answer = Answer(reply if isinstance(reply, str) else json.dumps(reply))
    return kind_of("fields").judge(family.terms, family.cases[case], [answer], None).outcome is Outcome.CORRECT
