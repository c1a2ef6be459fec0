"""Read a study's file: its papers and tasks as an edition, and its two arms."""

import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from db import editions, studies
from db.facts import Source
from db.models import Model
from db.studies import StudyFiles
from editions import Plan
from families import (
    MOST_OUTPUT_TOKENS,
    NAME_PATTERN,
    Family,
    Terms,
    parse_object,
    read_bytes,
    read_source,
    read_text,
    read_toml,
    read_tree,
    suggest,
    validate,
)
from families.kinds import repository, tool_loop
from families.kinds.exercises import Toolchain
from judges import Limits
from judges.code.patches import APPLIES
from judges.code.stages import Stage
from labbench.base.errors import BadInputError
from labbench.base.files import write_whole
from labbench.base.hashes import digest
from labbench.base.progress import Progress
from labbench.catalog.models import resolve
from labbench.experiments.studies.locks import Instance, read_lock, select
from labbench.lab import Lab
from labbench.models.identity import relative_to
from labbench.runs.agents.agent import SECRET_NAME, SHORTEST_SECRET, Agent, VariableName
from labbench.runs.run_kinds import Arm

_PROMPT = "Resolve this issue in the repository that is your working folder. Change only what that needs."
_LIMITS = {"memory_mib": 4096, "processes": 512, "disk_mib": 2048, "output_mib": 256}
_OF_AGENTS = ("flags", "mcp", "environment", "network")


class _Selection(BaseModel, extra="forbid"):
    source: str
    n: Annotated[int, Field(ge=1, strict=True)]
    dataset: str = ""
    split: str = ""


class _Arm(BaseModel, extra="forbid"):
    model: str | None = None
    agent: str | None = None
    instructions: str = ""
    flags: list[str] = []
    mcp: str | None = None
    environment: list[VariableName] = []
    network: bool = False


class _StudyFile(tool_loop.LoopLimits):
    name: Annotated[str, Field(pattern=NAME_PATTERN)]
    protocol: str = "protocol.md"
    lock: str = "tasks.lock.json"
    select: dict[str, Any] | None = None
    judge: Literal["tests", "swebench"] = "tests"
    tests: str = "tasks"
    stages: list[dict[str, Any]] = Field(default=[{"name": "hidden", "tests": "tests/hidden.py"}])
    repositories: dict[str, str] = Field(default={})
    prompt: str = _PROMPT
    max_turns: Annotated[int, Field(ge=1, le=1000, strict=True)] = 40
    max_output_tokens: Annotated[int, Field(gt=0, le=MOST_OUTPUT_TOKENS, strict=True)] = 8192
    agent_seconds: Annotated[int, Field(ge=1, le=86_400, strict=True)] = 2400
    max_context: Annotated[int, Field(ge=256, strict=True)] | None = None
    toolchain: Toolchain = Field(default=["python"])
    limits: dict[str, Any] = Field(default={})
    varies: str
    agents: dict[str, dict[str, Any]] = Field(default={})
    both: dict[str, Any] = Field(default={})
    arms: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$")], dict[str, Any]]


@dataclass(frozen=True, slots=True)
class Study:
    plan: Plan
    files: StudyFiles
    arms: list[tuple[Arm, Model]]


def read_study(lab: Lab, path: Path, progress: Progress) -> Study:
    """Read the study, and write its lock if there is none yet."""
    path = path / "study.toml" if path.is_dir() else path
    file = validate(_StudyFile, read_toml(path, exact_numbers=False), path)
    folder = path.parent.absolute()
    protocol = read_bytes(folder / file.protocol)
    if not protocol.strip():
        raise BadInputError(
            f"{folder / file.protocol} is empty. Write the question and the endpoints down before any run."
        )
    arms = _arms(lab, path, file, progress)
    lock = _lock(lab, path, file, progress)
    limits = validate(Limits, _LIMITS | file.limits, f"{path}, limits")
    instances = read_lock(lock, folder / file.lock).instances
    for name in file.repositories.keys() - {instance.repo for instance in instances} if not file.select else ():
        raise BadInputError(
            f"{path}: no task is in {name!r}. {suggest(name, {instance.repo for instance in instances})}"
        )
    cases = []
    for instance in instances:
        prompt, location = (
            f"{file.prompt.strip()}\n\n{instance.problem_statement}",
            _location(folder, file, instance.repo),
        )
        brief = repository.Brief(prompt, file.max_turns, file.agent_seconds, limits, location)
        tests = _hidden_tests(path, file, instance) if file.judge == "tests" else None
        cases.append(repository.task_case(instance.instance_id, brief, instance.base_commit, file, tests, str(path)))
    toolchain = tuple(dict.fromkeys([*file.toolchain, "git"]))
    terms = Terms(
        name="tasks", kind="repository", needs=("tools",), max_output_tokens=file.max_output_tokens, toolchain=toolchain
    )
    return Study(Plan(file.name, [Family(terms, cases)], file.max_context), StudyFiles(protocol, lock), arms)


def _lock(lab: Lab, path: Path, file: _StudyFile, progress: Progress) -> bytes:
    lock = path.parent / file.lock
    if lock.exists():
        return read_bytes(lock)
    with lab.db.read() as connection:
        if (frozen := editions.named(connection, file.name)) and frozen.is_study:
            return studies.files_of(connection, frozen).lock
    if file.select is None:
        raise BadInputError(f"There is no {lock}. Put the task lock there, or have one made with a [select] table.")
    wanted = validate(_Selection, file.select, f"{path}, select")
    content = select(path.parent / wanted.source, wanted.n, dataset=wanted.dataset, split=wanted.split)
    with write_whole(lock) as draft:
        draft.write_bytes(content)
    progress.tell(f"Wrote {lock}, with {wanted.n} tasks. It is never made again.")
    return content


def _location(folder: Path, file: _StudyFile, repo: str) -> str:
    written = file.repositories.get(repo, f"https://github.com/{repo}.git")
    if re.match(r"https?://[^/]*@", written):
        raise BadInputError(
            f"The address of {repo} holds a user or a key, and keys are never stored. Let git supply them."
        )
    return written if ":" in written.partition("/")[0] else str(relative_to(folder)(written))


def _hidden_tests(path: Path, file: _StudyFile, instance: Instance) -> repository.HiddenTests:
    folder = path.parent / file.tests / instance.instance_id
    stages = [validate(Stage, stage, f"{path}, stage {number}") for number, stage in enumerate(file.stages, 1)]
    hidden = {f"tests/{name}": text for name, text in read_tree(folder / "tests").items()}
    if not (stages and stages[-1].runs_tests) or any(stage.compile or stage.calls for stage in stages):
        raise BadInputError(f"{path}: a study's stages have tests or a command, and the last must report tests.")
    if len({APPLIES, *(stage.name for stage in stages)}) <= len(stages):
        raise BadInputError(f"{path}: give each stage its own name, and none the name {APPLIES!r}.")
    for stage in stages:
        if stage.tests and stage.tests not in hidden:
            raise BadInputError(f'{folder / stage.tests} is missing. For tasks of SWE-bench, write judge = "swebench".')
    stated = [stage.model_dump(exclude_defaults=True) for stage in stages]
    return repository.HiddenTests(stated, hidden, read_text(folder / "reference.patch"))


def _arms(lab: Lab, path: Path, file: _StudyFile, progress: Progress) -> list[tuple[Arm, Model]]:
    if len(file.arms) != 2:
        raise BadInputError(f"{path}: a study has two arms, and this has {len(file.arms)}.")
    if file.varies not in _Arm.model_fields:
        raise BadInputError(f"{path}: varies is {file.varies!r}. {suggest(file.varies, _Arm.model_fields)}")
    arms = [_arm(lab, path, file, position, name, progress) for position, name in enumerate(file.arms)]
    # By what they are, not by how they are written.
    first, second = (
        arm.model_dump(exclude={"name": True, "position": True, "agent": {"name"}})
        | {"model": None if model.source.agent else model.hash}
        for arm, model in arms
    )
    differing = [name for name in first if first[name] != second[name]]
    if differing != [file.varies]:
        raise BadInputError(
            f"{path}: the arms must differ in {file.varies} alone, and differ in {', '.join(differing) or 'nothing'}."
        )
    return arms


def _arm(lab: Lab, path: Path, file: _StudyFile, position: int, name: str, progress: Progress) -> tuple[Arm, Model]:
    place, folder = f"{path}, arm {name}", path.parent.absolute()
    stated = validate(_Arm, file.both | file.arms[name], place)
    agent = None if stated.agent is None else _agent(path, file, stated.agent)
    mcp = None if stated.mcp is None else read_source(folder / stated.mcp)
    if mcp is not None:
        _refuse_secrets(parse_object(mcp, str(folder / str(stated.mcp))), folder / str(stated.mcp))
    own = stated.model_dump(exclude={"model", "agent", "mcp"}) | {"environment": sorted(set(stated.environment))}
    arm = Arm(name=name, position=position, varies=file.varies, agent=agent, mcp=mcp, **own)
    model = None if stated.model is None else resolve(lab, stated.model, progress, relative_to(folder))
    if agent is None:
        # Set for both arms, they are meant for the other one.
        if model is None or (file.varies != "agent" and any(getattr(stated, key) for key in _OF_AGENTS)):
            raise BadInputError(
                f"{place}: without an agent, an arm needs a model and takes no {', '.join(_OF_AGENTS)}."
            )
        return arm, model
    written = " ".join([*agent.command, *arm.flags, *agent.variables.values()])
    wanted = {"{mcp_config}": mcp is not None, "{base_url}": model is not None, "{api_key}": model is not None}
    for mark in (mark for mark, is_needed in wanted.items() if is_needed and mark not in written):
        raise BadInputError(
            f"{place}: the agent would not use what the arm gives it. Put {mark} in its command or variables."
        )
    if "{prompt}" not in written and "{prompt_file}" not in written:
        raise BadInputError(
            f"{place}: the agent would not learn its task. Put {{prompt}} or {{prompt_file}} in its command."
        )
    if agent.usage == "aider" and "--no-stream" not in written:
        raise BadInputError(f"{place}: while it streams, aider estimates its tokens. Put --no-stream in its command.")
    if model is None and "{base_url}" in written:
        raise BadInputError(f"{place}: the agent takes {{base_url}}, so the arm needs a model.")
    if model and model.source.system_prompt:
        raise BadInputError(f"{place}: an agent writes its own system prompt. Move the model's to `instructions`.")
    stand_in = {"agent": agent.name}
    return arm, model or Model(agent.name, digest(stand_in), digest(stand_in), stand_in, Source(**stand_in))


def _refuse_secrets(stated: Mapping[str, Any], place: Path) -> None:
    for name, value in stated.items():
        if isinstance(value, dict):
            _refuse_secrets(value, place)
        elif SECRET_NAME.search(name) and len(str(value)) >= SHORTEST_SECRET and not {"{", "$"} & set(str(value)):
            raise BadInputError(
                f"{place}: {name} looks like a key, and this file is stored. Keep the key in a variable, and list that "
                "in the arm's `environment`."
            )


def _agent(path: Path, file: _StudyFile, name: str) -> Agent:
    if name not in file.agents:
        raise BadInputError(f"{path} declares no agent {name!r}. {suggest(name, file.agents)}")
    agent = validate(Agent, file.agents[name] | {"name": name}, f"{path}, agent {name}")
    locate = relative_to(path.parent)
    _refuse_secrets(agent.variables, path)
    program, *rest = agent.command
    # One that is missing is for the preflight to report, beside all else.
    executable = locate(program) if os.sep in program else Path(shutil.which(program) or program)
    return agent.model_copy(
        update={"command": [str(executable), *rest], "folders": [str(locate(folder)) for folder in agent.folders]}
    )
