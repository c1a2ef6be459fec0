"""Find what differs in how two runs of one model were made."""

from sqlalchemy import Connection

from db import runs
from db.runs import Run
from labbench.engines.templates import TODAY


def changes_between(connection: Connection, earlier: Run, run: Run) -> tuple[list[str], list[str]]:
    """Give the changes of the engine and the machine, and those in how labbench asks, whose effect is no drift."""

    def around(of: Run) -> dict[str, object]:
        return {
            "engine build": of.engine_build,
            "answered as": runs.answered_as(connection, of) if of.engine == "endpoint" else None,
            "processor": of.computer,
            "driver": of.hardware and of.hardware.driver,
            "system": of.hardware and of.hardware.system,
            "labbench": of.labbench_version,
            "context": of.context_tokens,
            "reasoning budget": of.applied.reasoning_budget,
        }

    before, after = around(earlier), around(run)
    # Replies of an older labbench have no name.
    after["answered as"] = before["answered as"] and (after["answered as"] or before["answered as"])
    changes = [f"{name}: {before[name]} → {after[name]}" for name in after if before[name] != after[name]]
    return changes, asked_otherwise(earlier, run)


def asked_otherwise(earlier: Run, run: Run) -> list[str]:
    was, now = earlier.applied, run.applied
    differences = {
        "the date that the chat template prints": _printed_date(earlier) != _printed_date(run),
        f"instructions are {'now' if now.cache_instructions else 'no longer'} read once, from a cache": (
            was.cache_instructions != now.cache_instructions
        ),
        f"Ollama's own API is {'now' if now.own_api else 'no longer'} used": was.own_api != now.own_api,
        f"constrained labels are {'now' if now.bare_labels else 'no longer'} written without quotes": (
            was.bare_labels != now.bare_labels
        ),
        "the fields that go with every request": was.request.keys() != now.request.keys(),
        "the message that ends reasoning": bool(was.reasoning_budget and now.reasoning_budget)
        and was.reasoning_budget_message != now.reasoning_budget_message,
    }
    return [text for text, differs in differences.items() if differs]


def _printed_date(run: Run) -> str | None:
    day = run.applied.template_date
    return run.created_at.date().isoformat() if day == TODAY else day
