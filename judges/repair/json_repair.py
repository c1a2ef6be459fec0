"""Format repair: find the one JSON answer in a reply, without changing or inventing a value."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from judges import exact_json
from judges.repair.lenient import Reader, UnreadableError
from judges.repair.wrappers import CLOSES_REASONING, END_TOKEN, FENCE, INVISIBLE, OPENS_REASONING, unwrap

MAX_REPLY_CHARS = 2_000_000
_MAX_ABANDONED_DRAFTS = 8  # each one is read twice, so a bound keeps the time linear

_LANDMARK = re.compile(
    rf"(?P<opens>{OPENS_REASONING.pattern})|(?P<closes>{CLOSES_REASONING.pattern})|(?P<fence>{FENCE.pattern})"
    r"|(?P<left>[{\[])|(?P<right>[}\]])",
    re.IGNORECASE,
)
_ASIDE = re.compile(r"""[{\[][^{}\[\]"“'\n]{0,200}+[}\]]""")
_INTERVAL = re.compile(r"\[[\w .+-]{1,20}+,[\w .+∞-]{1,20}+\)")
_MEMBER_BEFORE = re.compile(r'(?:^|[,\n])\s*+"[^"\n]*+"\s*+:\s*+\Z')
_MEMBER_AFTER = re.compile(r"""\s*+,\s*+["'][^"'\n]{0,200}+["']\s*+:""")


@dataclass(frozen=True, slots=True)
class Repaired:
    value: Any
    fixes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Refused:
    reason: Literal["truncated", "ambiguous", "no_json"]
    detail: str


@dataclass(frozen=True, slots=True)
class _Candidate:
    value: Any
    fixes: list[str]
    start: int
    end: int
    fenced: bool


def repair(text: str) -> Repaired | Refused:
    if len(text) > MAX_REPLY_CHARS:
        return Refused("no_json", f"the reply is longer than {MAX_REPLY_CHARS:,} characters")
    try:
        return Repaired(exact_json.loads(text))
    except ValueError:
        return _Scan(text).answer()


class _Scan:
    """One pass over a reply. Tags and fences count only outside the values, so a string may quote them."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.abandoned_drafts = 0
        self.saw_reasoning = False
        self._begin_answer()

    def _begin_answer(self) -> None:
        self.start = self.position
        self.candidates: list[_Candidate] = []
        self.reasoning: list[tuple[int, int]] = []
        self.in_fence = False
        self.open_brackets: list[int] = []  # for each unreadable one, how many candidates came before it
        self.doubt: Refused | None = None
        self.doubt_unless_fenced: Refused | None = None

    def answer(self) -> Repaired | Refused:
        while landmark := _LANDMARK.search(self.text, self.position):
            self.position = landmark.end()
            if landmark.lastgroup == "opens":
                if not self._skip_reasoning(landmark.start()):
                    return Refused("truncated", "the reasoning never ends")
            elif landmark.lastgroup == "closes":
                # Some templates open the reasoning in the prompt, so all that came before was a draft.
                self.saw_reasoning = True
                self._begin_answer()
            elif landmark.lastgroup == "fence":
                self.in_fence = not self.in_fence
            elif landmark.lastgroup == "right":
                if self.open_brackets and self.open_brackets.pop() < len(self.candidates):
                    self.doubt = Refused("ambiguous", "the JSON is only a part of something unreadable")
            elif refusal := self._read(landmark.start()):
                return refusal
        return self._scalar() or self.doubt or self._choose()

    def _skip_reasoning(self, start: int) -> bool:
        close = CLOSES_REASONING.search(self.text, self.position)
        if close is None:
            return False
        self.saw_reasoning = True
        self.position = close.end()
        self.reasoning.append((start, close.end()))
        return True

    def _read(self, start: int) -> Refused | None:
        if not self.in_fence and (interval := _INTERVAL.match(self.text, start)):
            self.position = interval.end()
            return None
        reader = Reader(self.text, start)
        try:
            value = reader.value()
        except exact_json.TooDeepError as error:
            return Refused("no_json", str(error))
        except (UnreadableError, ValueError) as error:
            if isinstance(error, UnreadableError) and error.truncated:
                return Refused("truncated", str(error))
            return self._pass_over(start, reader, Refused("ambiguous", str(error)))
        self.position = reader.position
        self.candidates.append(_Candidate(value, reader.fixes, start, reader.position, self.in_fence))
        if _MEMBER_AFTER.match(self.text, self.position) or _MEMBER_BEFORE.search(
            self.text[max(0, start - 80) : start]
        ):
            self.doubt = Refused("ambiguous", "some fields stand outside the brackets")
        return None

    def _pass_over(self, start: int, reader: Reader, refusal: Refused) -> Refused | None:
        """Go on after an unreadable bracket if it was prose or a draft. Parts of a broken answer are never taken."""
        if (aside := _ASIDE.match(self.text, start)) and not CLOSES_REASONING.search(aside[0]):
            self.position = aside.end()
            if reader.is_data and self.in_fence:
                self.doubt = refusal
            elif reader.is_data:
                self.doubt_unless_fenced = refusal
        elif not reader.is_data:
            self.position = max(self.position, reader.position)
            self.open_brackets.append(len(self.candidates))
        else:
            close = CLOSES_REASONING.search(self.text, reader.position)
            self.abandoned_drafts += 1
            if close is None or self.abandoned_drafts > _MAX_ABANDONED_DRAFTS:
                return refusal
            self.position = close.start()
        return None

    def _scalar(self) -> Repaired | None:
        """A wrapped number, string or literal. Inside prose these are never taken for the answer."""
        bare, fixes = unwrap(self._text_outside(self.reasoning))
        if bare.startswith(("{", "[")):
            return None
        try:
            return Repaired(exact_json.loads(bare), (*(["reasoning"] if self.saw_reasoning else []), *fixes))
        except ValueError:
            return None

    def _choose(self) -> Repaired | Refused:
        answers = [candidate for candidate in self.candidates if not self._may_be_citation(candidate)]
        if not answers or not (answers[0].fenced or isinstance(answers[0].value, dict)):
            answers = self.candidates
        if self.doubt_unless_fenced and not any(answer.fenced for answer in answers):
            return self.doubt_unless_fenced
        if not answers:
            return Refused("no_json", "the reply holds no JSON")
        if not all(exact_json.same(answers[0].value, other.value) for other in answers[1:]):
            return Refused("ambiguous", "the reply holds different answers")
        return Repaired(answers[0].value, (*self._wrapper_fixes(answers), *answers[0].fixes))

    def _may_be_citation(self, candidate: _Candidate) -> bool:
        """`[2]`, `[3, 4]` or `[ ]` with words on the same line."""
        value = candidate.value
        if candidate.fenced or not isinstance(value, list):
            return False
        if not all(isinstance(item, exact_json.Number) and item.text.isdigit() and item < 1000 for item in value):
            return False
        before = self.text[max(self.start, candidate.start - 20) : candidate.start].rpartition("\n")[2]
        after = self.text[candidate.end : candidate.end + 20].partition("\n")[0]
        return any(map(str.isalpha, re.split(r"[}\]>]", before)[-1] + re.split(r"[{\[<]", after)[0]))

    def _wrapper_fixes(self, answers: list[_Candidate]) -> list[str]:
        rest = self._text_outside([*self.reasoning, *((answer.start, answer.end) for answer in answers)])
        fixes = ["reasoning"] if self.saw_reasoning else []
        for name, pattern in (("end_token", END_TOKEN), ("fence", FENCE), ("invisible", f"[{INVISIBLE}]")):
            rest, found = re.subn(pattern, "", rest)
            if found and name not in answers[0].fixes:
                fixes.append(name)
        if rest.strip(" \t\r\n"):
            fixes.append("prose")
        return [*fixes, "repeated"] if len(answers) > 1 else fixes

    def _text_outside(self, spans: list[tuple[int, int]]) -> str:
        pieces, position = [], self.start
        for start, end in sorted(spans):
            pieces.append(self.text[position:start])
            position = end
        return " ".join([*pieces, self.text[position:]])
