"""What a server's error means: its own trouble, a prompt that does not fit, or something that the model did."""

import re
from collections.abc import Sequence

from labbench.base.errors import FaultError
from labbench.base.text import quoted

_CONTEXT = re.compile(
    r"exceed_context_size|context_length_exceeded|maximum (context|model) length|prompt is too long"
    r"|`max_new_tokens` must be <=|`inputs` must have less than|input token count.{0,20} exceeds the maximum"
    r"|(exceed|overflow|greater|longer|larger).{0,60}context|context.{0,30}(exceeded|overflow)",
    re.IGNORECASE,
)
# Go's word for a request that ran out of time.
_TIMEOUT = re.compile(r"context (deadline exceeded|cancell?ed)", re.IGNORECASE)
_UNPARSED = re.compile(
    r"does not match the expected .{0,60}format|error parsing tool call|failed to parse (input|tool call)"
    r"|tool_use_failed|json_validate_failed",
    re.IGNORECASE,
)
# The ways in which servers state a context, where they count the output budget against it.
_STATED_CONTEXT = re.compile(
    r"(?:maximum context length (?:is|of)|exceed context limit: \d+ \+ \d+ >|`max_new_tokens` must be <=) (\d+)"
)
_POLICY = re.compile(
    r"content[ _](management |usage )?(filter|policy)|ResponsibleAIPolicyViolation|violating our usage policy"
    r"|input was flagged|data_inspection_failed|content exists risk",
    re.IGNORECASE,
)
_UNWANTED = re.compile(
    r"unknown|unsupported|unrecogni[sz]ed|unexpected|extra.(input|forbid)"
    r"|not (\w+ )?(support|allowed|permitted|enabled)|deprecated|only .{0,30} is (supported|allowed)",
    re.IGNORECASE,
)
_BUSY = (408, 429, 502, 503, 504, 529)
_NO_KEY = "No key was sent. Put one in an environment variable, and name that with api_key_env."
_REMEDIES = {
    402: "Check the account's credit.",
    404: "Check the base URL and the served name.",
    405: "Check the base URL.",
}


class ServerRefusalError(Exception):
    """An error that the server sent, as a status or inside a stream."""

    def __init__(self, status: int, body: object, retry_after: float | None = None) -> None:
        body = body[0] if isinstance(body, list) and body else body  # as Gemini sends it
        error = body.get("error", body) if isinstance(body, dict) else body
        details = error if isinstance(error, dict) else {"message": error}
        super().__init__(" ".join(str(details.get("message") or error).split())[:500])
        own = details.get("code")
        self.is_in_stream = status == 200
        self.status = own if self.is_in_stream and type(own) is int and 400 <= own < 600 else status
        self.retry_after = retry_after
        self.key_variable: str | None = None
        self._all = f"{details.get('type')} {own} {details.get('param')} {self}"
        counted = details.get("n_prompt_tokens")
        self.prompt_tokens = counted if type(counted) is int else None

    @property
    def is_about_context(self) -> bool:
        return self.status not in _BUSY and _CONTEXT.search(_TIMEOUT.sub("", self._all)) is not None

    @property
    def is_unparsed_output(self) -> bool:
        """Servers report it as an error of their own, though the model wrote it."""
        return self.status not in _BUSY and _UNPARSED.search(self._all) is not None

    @property
    def is_by_policy(self) -> bool:
        return self.status in (200, 400, 403, 422, 451) and _POLICY.search(self._all) is not None

    @property
    def is_about_a_loop(self) -> bool:
        return "token repeat limit reached" in self._all

    @property
    def is_the_cases_doing(self) -> bool:
        """Whether it is an outcome of the case, and no trouble of the server's."""
        return self.is_about_context or self.is_unparsed_output or self.is_by_policy or self.is_about_a_loop

    @property
    def wants_an_object(self) -> bool:
        """At the root of a schema, as OpenAI does under any address."""
        return self.status == 400 and re.search(r"response_format.*must be a JSON Schema of", self._all) is not None

    @property
    def has_no_provider(self) -> bool:
        """OpenRouter does not say which field none of them takes."""
        return self.status == 404 and re.search(r"No endpoints found that (can handle|support)", self._all) is not None

    @property
    def may_pass(self) -> bool:
        """Whether the same request may well work later."""
        if self.is_the_cases_doing or "insufficient_quota" in self._all:
            return False
        return self.status in _BUSY or (self.status >= 500 and self.status != 501)

    @property
    def stated_context(self) -> int | None:
        """Where the server counts the output budget against the context, so that the prompt alone may still fit."""
        found = _STATED_CONTEXT.search(str(self))
        return int(found[1]) if found and re.search(r"request(ed)? |max_\w*tokens|completion", str(self)) else None

    def unwanted(self, fields: Sequence[str]) -> str | None:
        """The one of these fields that it refuses by name."""
        if self.has_no_provider:
            return next((name for name in ("logprobs", "seed") if name in fields), None)
        if self.status not in (400, 403, 422) or not _UNWANTED.search(self._all):
            return None
        return next((name for name in fields if re.search(rf"\b{name}\b", self._all)), None)

    def as_fault(self, root: str) -> FaultError:
        remedy = _REMEDIES.get(402 if "insufficient_quota" in self._all else self.status, "")
        if self.status in (401, 403) and not remedy:
            remedy = f"Check the key in the variable {self.key_variable}." if self.key_variable else _NO_KEY
        if self.has_no_provider:
            remedy = "Name a provider that takes this request, with the setting provider."
        if 300 <= self.status < 400:
            remedy = "That is a redirect, which labbench does not follow with a prompt. Correct the base URL."
        said = f": {quoted(str(self))}" if str(self) else ""
        status = "with an error in its reply" if self.is_in_stream else f"HTTP {self.status}"
        wait = f"It asks for a wait of {self.retry_after:,.0f} s." if self.retry_after else ""
        return FaultError(
            " ".join(filter(None, [f"{root} answered {status}{said}.", wait, remedy])),
            case_only=not (remedy or self.status == 429 or self.retry_after),
            lasting=bool(remedy),
            outage="sure" if self.may_pass and self.status in _BUSY else "possible" if self.may_pass else None,
            retry_after=self.retry_after,
        )
