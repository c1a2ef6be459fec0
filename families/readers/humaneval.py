"""Turn HumanEval or HumanEval+ into a `code` family. The extended set's values come from running its own solutions."""

import gzip
import json
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field

from families.family import FamilyError
from families.readers.text import decode
from families.readers.validation import validate
from judges import Limits, Sandboxes
from judges.code.calls import record_calls

_LIMITS = Limits(seconds=60, memory_mib=4096)  # as EvalPlus allows
_FILE = "solution.py"
_TESTS = """\
import unittest

import solution

{trusted}
{test}


class Base(unittest.TestCase):
    def test_check(self):
        check(solution.{function})
"""


class Problem(BaseModel):
    task_id: Annotated[str, Field(min_length=1, max_length=200)]
    prompt: str
    entry_point: Annotated[str, Field(pattern=r"^\w+$")]
    canonical_solution: str
    test: str = ""
    base_input: list[list[Any]] | None = None
    plus_input: list[list[Any]] | None = None
    atol: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0

    @property
    def input_sets(self) -> dict[str, list[list[Any]]]:
        return {"base": self.base_input, "plus": self.plus_input} if self.base_input and self.plus_input else {}


def read_problems(path: Path) -> list[Problem]:
    try:
        data = path.read_bytes()
        text = decode(gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data, path)
    except (OSError, EOFError, zlib.error) as error:
        raise FamilyError(f"Cannot read {path} as JSON lines, gzipped or plain: {error}.") from None
    problems: dict[str, Problem] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            place = f"{path}, line {number}"
            problem = validate(Problem, _parse(line, place), place)
            first = next(iter(problems.values()), problem)
            if problems.setdefault(problem.task_id, problem) is not problem:
                raise FamilyError(f"{place}: the task {problem.task_id!r} is there twice. Keep one.")
            if bool(problem.input_sets) != bool(first.input_sets) or not (problem.input_sets or problem.test):
                raise FamilyError(f"{place}: either every problem has base_input and plus_input, or every one a test.")
    if not problems:
        raise FamilyError(f"{path} has no problems.")
    return list(problems.values())


def family_files(
    problems: list[Problem], sandboxes: Sandboxes, on_problem: Callable[[], None]
) -> Iterator[tuple[str, str]]:
    """Each file's path in the family's folder, and its text."""
    is_extended = bool(problems[0].input_sets)
    stages = {"compiles": "compile = true"} | (
        {name: f'calls = "tests/{name}.tsv"' for name in ("base", "plus")}
        if is_extended
        else {"base": 'tests = "tests/base.py"'}
    )
    title = "HumanEval+" if is_extended else "HumanEval"
    heading = (
        f'kind = "code"\ndescription = "{title}: complete a Python function. '
        'A public exam, which models may have seen in training."\nmax_output_tokens = 2048\n\n'
        f"[limits]\nseconds = {_LIMITS.seconds}\nmemory_mib = {_LIMITS.memory_mib}\n"
    )
    yield "family.toml", heading + "".join(f'\n[[stages]]\nname = "{name}"\n{what}\n' for name, what in stages.items())
    width = len(str(len(problems)))
    for number, files in enumerate(sandboxes.on_all_cores(lambda problem: _exercise(problem, sandboxes), problems)):
        yield from ((f"exercises/{number:0{width}}/{path}", text) for path, text in files.items())
        on_problem()


def _exercise(problem: Problem, sandboxes: Sandboxes) -> dict[str, str]:
    reference = problem.prompt + problem.canonical_solution
    stated = {"id": problem.task_id, "files": [_FILE], "function": problem.entry_point, "tolerance": problem.atol}
    if problem.entry_point == "find_zero" and problem.input_sets:
        stated["comparison"] = "polynomial_root"  # a polynomial has several roots, and any will do
    files = {
        "exercise.toml": "".join(f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in stated.items() if v),
        "brief.md": f"Complete this Python function.\n\n```python\n{problem.prompt.strip()}\n```\n",
        "stub.py": problem.prompt,
        f"reference/{_FILE}": reference,
    }
    if not problem.input_sets:
        # Some tests call the prompt's helpers, or the function itself by name. They get the published ones.
        return files | {
            "tests/base.py": _TESTS.format(trusted=reference, test=problem.test, function=problem.entry_point)
        }
    with sandboxes.open(["python"], _LIMITS) as sandbox:
        for name, inputs in problem.input_sets.items():
            table, failure = record_calls(sandbox, reference, problem.entry_point, inputs)
            if failure:
                raise FamilyError(f"The canonical solution of {problem.task_id} fails on its own inputs: {failure}")
            files[f"tests/{name}.tsv"] = table
    return files


def _parse(line: str, place: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        raise FamilyError(f"{place}: not valid JSON: {error}.") from None
