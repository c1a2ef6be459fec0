"""Run an outside agent's command line in a sandbox, on a clean checkout."""

import json
import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from families import Effects, Family
from families.kinds import repository
from judges import Invocation, Limits, Sandbox, SandboxError, Sandboxes
from judges.code.patches import check_out, record_patch
from judges.inside.agent import CANNOT_START
from judges.sandbox import Ran
from labbench.base.errors import BadInputError, FaultError
from labbench.engines.chat import Chat
from labbench.engines.reply import Reply
from labbench.runs.agents.relay import Relay, relay_to
from labbench.runs.agents.usage import read_usage
from labbench.runs.attempts import Assignment

VariableName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]

_NO_TOOLS = '{"mcpServers": {}}'
SHORTEST_SECRET = 8  # hiding every "1" would ruin the transcript
_IN_DOUBT = "The agent did nothing, or its last request was refused"
SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTH", re.IGNORECASE)


class Agent(BaseModel, extra="forbid"):
    """This is an outside agent's command line."""

    name: str
    command: Annotated[list[str], Field(min_length=1)]
    version_flags: list[str] = ["--version"]
    usage: Literal["claude-code", "aider", "mini-swe-agent", "json"] | None = None
    variables: dict[VariableName, str] = {}
    folders: list[str] = []


class AgentOptions(BaseModel):
    """This is what a study's arm says about its outside agent, if it has one."""

    name: str
    """The arm's."""
    agent: Agent | None = None
    flags: list[str] = []
    mcp: str | None = None
    """The configuration's text."""
    environment: list[str] = []
    """Names only."""
    network: bool = False


def passed_environment(arm: AgentOptions) -> dict[str, str]:
    if missing := [name for name in arm.environment if not os.environ.get(name)]:
        raise BadInputError(f"The arm {arm.name} passes on {', '.join(missing)}, which holds nothing here. Set it.")
    return {name: os.environ[name] for name in arm.environment}


def version_of(agent: Agent, tasks: Family, sandboxes: Sandboxes) -> str:
    """Ask the version. This raises SandboxError unless the agent starts inside the sandbox."""
    with _open(agent, tasks.terms.toolchain, repository.brief_of(tasks.cases[0]).limits, sandboxes) as sandbox:
        variables = {name: value for name, value in agent.variables.items() if "{" not in value}
        ran, said, _ = _run(sandbox, [agent.command[0], *agent.version_flags], 120, variables=variables)
    if ran.status or ran.exceeded:
        raise SandboxError(
            f"{agent.command[0]} {' '.join(agent.version_flags)} fails inside the sandbox. If it needs other folders, "
            f"list them under `folders`; if other flags, under `version_flags`. It says: {said.strip()[-400:]}"
        )
    return next((line.strip()[:200] for line in said.splitlines() if any(map(str.isdigit, line))), "unknown")


@dataclass(frozen=True, slots=True)
class OutsideAgent:
    arm: AgentOptions
    agent: Agent
    version: str
    chat: Chat | None
    sandboxes: Sandboxes
    last_fault: Callable[[Assignment], str]

    def __call__(self, assignment: Assignment) -> tuple[Reply, Effects]:
        brief, passed = repository.brief_of(assignment.case), passed_environment(self.arm)
        source, command = repository.source_of(assignment.case, self.sandboxes), [*self.agent.command, *self.arm.flags]
        values = {"prompt": brief.prompt, "max_turns": str(brief.max_turns)}
        with ExitStack() as held:
            relay = held.enter_context(relay_to(self.chat) if self.chat else nullcontext())
            shared = [source, *([relay.socket_file.parent] if relay else [])]
            sandbox = held.enter_context(
                _open(
                    self.agent,
                    assignment.terms.toolchain,
                    brief.limits,
                    self.sandboxes,
                    shared,
                    has_network=self.arm.network,
                )
            )
            check_out(sandbox, source)
            started = time.monotonic()
            ran, transcript, report = _run(
                sandbox,
                command,
                brief.agent_seconds,
                passed=passed,
                variables=self.agent.variables,
                values=values | ({"api_key": relay.key, "model": relay.chat.dialect.served_name} if relay else {}),
                given={"prompt_file": brief.prompt, "mcp_config.json": self.arm.mcp or _NO_TOOLS},
                relay=relay and str(relay.socket_file),
            )
            seconds = time.monotonic() - started
            final = record_patch(sandbox, source)
        usage = read_usage(self.agent.usage, transcript, report)
        transcript = _hidden(transcript, passed)
        final |= {"patch": _hidden_in_patch(final["patch"], passed), "report": _hidden(report, passed)}
        self._raise_if_our_fault(
            assignment, ran, transcript, relay, has_worked=bool(final["patch"] or usage.output_tokens)
        )
        record = {
            "version": self.version,
            "command": command,
            "environment": self.arm.environment,
            "network": self.arm.network,
            "confined": self.sandboxes.is_confined,
            "exit_status": None if ran.exceeded else ran.status,
            "stopped_at": ran.exceeded,
            "usage": usage.model_dump(),
        }
        reply = Reply(
            content=transcript,
            finish_reason="stopped" if ran.exceeded else "exit",
            reported={"agent": record},
            prompt_tokens=usage.input_tokens,
            completion_tokens=usage.output_tokens,
            wall_seconds=seconds,
        )
        return reply, Effects(final=final)

    def _raise_if_our_fault(
        self, assignment: Assignment, ran: Ran, said: str, relay: Relay | None, *, has_worked: bool
    ) -> None:
        failure = relay and relay.failure
        if relay and failure and failure.is_certain:
            raise FaultError(f"The agent's model did not answer ({relay.chat.without_key(failure.text)}).")
        # A refused key or an empty account looks just like an agent that fails on this task, also when it exits with
        # 0. Only the user can tell them apart.
        is_doubtful = failure or not (ran.exceeded or has_worked or (relay and relay.answered))
        if is_doubtful and (ran.status == CANNOT_START or not self.last_fault(assignment).startswith(_IN_DOUBT)):
            raise FaultError(
                f"{_IN_DOUBT}. It ended with status {ran.status}: {failure.text if failure else said.strip()[-400:]}\n"
                "Check its key and its command. If it ends like this again on resuming, the task is judged as it is.",
                case_only=True,
                lasting=True,
            )


def _open(
    agent: Agent,
    toolchain: Sequence[str],
    limits: Limits,
    sandboxes: Sandboxes,
    shared: Sequence[Path] = (),
    *,
    has_network: bool = False,
) -> Sandbox:
    program = Path(agent.command[0])
    if not program.is_file():
        raise SandboxError(f"The agent {agent.name} needs {program}, which is not there. Install it.")
    folders = [*shared, *(Path(folder).resolve() for folder in agent.folders)]
    return sandboxes.open(
        toolchain, limits, programs={program.name: program.resolve()}, shared=folders, has_network=has_network
    )


def _run(sandbox: Sandbox, command: Sequence[str], seconds: int, **arguments: Any) -> tuple[Ran, str, str]:
    """Run the agent, and return also all that it printed and its report file."""
    usual: dict[str, Any] = {"passed": {}, "variables": {}, "values": {}, "given": {}, "relay": None}
    line = [str(Path(command[0]).resolve()), *command[1:]]
    ran = sandbox.run(Invocation("agent", {"step": "run", "command": line, **usual, **arguments}), seconds)
    # Escaping can make a text six times as long.
    read = sandbox.run(
        Invocation("agent", {"step": "read", "most_bytes": sandbox.limits.output_mib * 1024 * 1024 // 12}), 120
    )
    if read.status or read.exceeded:
        raise SandboxError(f"The agent's output cannot be read: {read.exceeded or read.log}")
    files = json.loads(read.report)
    return ran, files.get("transcript", ran.log), files.get("report.json", "")


def _hidden_in_patch(patch: str, passed: Mapping[str, str]) -> str:
    """It is judged, so an ordinary value stays, as does every line that the repository had."""
    secrets = {name: value for name, value in passed.items() if SECRET_NAME.search(name)}
    return "\n".join(_hidden(line, secrets) if line.startswith("+") else line for line in patch.split("\n"))


def _hidden(text: str, passed: Mapping[str, str]) -> str:
    for name, value in passed.items():
        text = text.replace(value, f"[{name}]") if len(value) >= SHORTEST_SECRET else text
    return text
