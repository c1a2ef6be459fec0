"""Find out whether a model reasons, by asking it. Its template and its settings do not tell."""

from families import Request
from labbench.engines.reply import Reply

# Hard enough for a model that reasons only when it needs to. It has no system message, since SmolLM3 reasons under
# some and not under others. The reply is cut long before the answer.
_QUESTION = "Pens cost 7 and pads cost 12. I paid 163 for 19 items. How many were pens?"
PROBE = Request([{"role": "user", "content": _QUESTION}], 16)


def shows_reasoning(reply: Reply) -> bool:
    # Some servers hide the reasoning, and only the spent budget shows it.
    return reply.reasoned or (reply.finish_reason == "length" and not reply.content.strip())
