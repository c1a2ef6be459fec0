"""What the result of a family with tools says besides its score."""

from pydantic import BaseModel


class ToolUse(BaseModel):
    """An attempt that was interrupted counts in no figure of its run."""

    turns: int
    tool_calls: int
    malformed_calls: int
    tool_seconds: float
    """No part of `wall_seconds`, or of any speed."""
    restarted_cases: int


def tool_use_lines(use: ToolUse | None) -> list[str]:
    if use is None:
        return []
    said = f"{use.turns:,} turns, {use.tool_calls:,} tool calls ({use.malformed_calls:,} malformed), "
    said += f"{use.tool_seconds:,.1f} s in tools"
    return [said + f"; cases restarted from a clean folder: {use.restarted_cases}" * bool(use.restarted_cases)]
