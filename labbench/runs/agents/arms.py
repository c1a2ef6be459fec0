"""Bring a study's arm to the point where it can work: our own tool loop with a model, or an outside agent."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace

from db.models import Model
from editions import Plan
from judges import Limits, Sandboxes
from labbench.base.errors import BadInputError
from labbench.runs.agents.agent import OutsideAgent, passed_environment, version_of
from labbench.runs.attempts import Task
from labbench.runs.served_model import ServedModel
from labbench.runs.variations import Arm

_NO_MODEL = ServedModel(
    None, {"engine_build": None, "context_tokens": None, "applied": {}, "fit": None, "hardware": None}
)


def has_model(model: Model) -> bool:
    """An agent that brings its own stands in its job's place for one."""
    return "agent" not in model.source


@contextmanager
def serve_arm(
    arm: Arm,
    model: Model,
    plan: Plan,
    serving: Callable[[], AbstractContextManager[ServedModel]],
    sandboxes: Sandboxes,
    last_fault: Callable[[Task], str],
) -> Iterator[ServedModel]:
    if arm.agent is None:
        with serving() as served:
            if "tools" not in served.facts["capabilities"]:
                raise BadInputError(f"The arm {arm.name} needs a model that can call tools, and {model.name} cannot.")
            yield served
        return
    (family,) = plan.families
    passed_environment(arm)
    version = version_of(arm.agent, family.terms.toolchain, Limits(**family.cases[0].material["limits"]), sandboxes)
    with serving() if has_model(model) else nullcontext(_NO_MODEL) as served:
        # With the version in the build, an update of the agent between two sittings voids the run.
        build = ", on ".join(filter(None, (version, served.facts["engine_build"])))
        facts = served.facts | {"engine": arm.agent.name, "engine_build": build, "capabilities": ["tools"]}
        yield replace(
            served, facts=facts, agent=OutsideAgent(arm, arm.agent, version, served.chat, sandboxes, last_fault)
        )
