"""What a chat template tells of its model."""

import re

_REASONING = re.compile(r"<think>|\[THINK\]|<seed:think>|enable_thinking|reasoning_effort")


def can_reason(chat_template: str) -> bool:
    return _REASONING.search(chat_template) is not None
