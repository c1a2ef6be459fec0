"""Read a family's instructions once, and start each of its cases from exactly that state.

An engine's cache would also keep whatever a case happens to share with the one before. The arithmetic differs a little
with where reading resumes, so a reply would depend on the order of the cases. Here it always resumes at one place.
"""

import json
from collections.abc import Callable, Mapping
from itertools import takewhile
from typing import Any

FEWEST_TOKENS = 48  # below that, going back costs about as much as reading again

_TEMPLATE_FIELDS = ("messages", "tools", "chat_template_kwargs")


class SharedPrefix:
    def __init__(self, call: Callable[[str, dict[str, Any]], Any], context_tokens: int) -> None:
        """`call` posts to one of llama-server's routes."""
        self._call = call
        self._context_tokens = context_tokens
        self._known: dict[str, list[int]] = {}
        self._held: list[int] = []

    def go_back_for(self, body: Mapping[str, Any]) -> int:
        """Leave only this request's instructions in the cache. Returns their tokens, or 0 if it is to be read whole."""
        tokens = self._tokens_before_prompt(body)
        if tokens and (tokens != self._held or self._read(tokens, cached=True) != len(tokens)):
            self._read(tokens, cached=False)
        self._held = tokens
        return len(tokens)

    def forget(self) -> None:
        """After any other request."""
        self._held = []

    def _read(self, tokens: list[int], *, cached: bool) -> int | None:
        """How many came from the cache. The token after them is one that no prompt has there, so no case keeps it."""
        body = {"prompt": [*tokens, 0], "n_predict": 0, "temperature": 0, "cache_prompt": cached}
        found: int | None = self._call("/completion", body).get("timings", {}).get("cache_n")
        return found

    def _tokens_before_prompt(self, body: Mapping[str, Any]) -> list[int]:
        """They follow from the instructions alone, so that adding a case changes them for no other."""
        fields = {name: body[name] for name in _TEMPLATE_FIELDS if name in body} | {"messages": body["messages"][:-1]}
        if (key := json.dumps(fields)) not in self._known:
            one, other = (self._tokens(fields, prompt) for prompt in ("a", "1"))
            # The last may merge with the first characters of a prompt.
            shared = [token for token, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))]
            self._known[key] = shared[:-1] if FEWEST_TOKENS < len(shared) < self._context_tokens - 8 else []
        return self._known[key]

    def _tokens(self, fields: dict[str, Any], prompt: str) -> list[int]:
        messages = [*fields["messages"], {"role": "user", "content": prompt}]
        text = self._call("/apply-template", fields | {"messages": messages})["prompt"]
        return list(self._call("/tokenize", {"content": text, "add_special": True})["tokens"])
