"""Find cases that appear in what a model is told before each case: instructions, a system prompt or examples."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from families.family import Case
from families.kinds.variants import instructions_of, prompt_of
from families.prompts import text_of

_RUN_WORDS = 4
_FEWEST_WORDS = 3  # a shorter prompt turns up by chance, as a label does
_SHARE_QUOTED = 0.7
_SAMPLE = 200

_Run = tuple[str, ...]


def quoted_in(cases: Sequence[Case], text: str, examples: Iterable[str] = ()) -> list[str]:
    """The ids of those whose own words mostly stand in the text, or whose prompt is that of an example."""
    told, shown = _words(text), {_words(each) for each in examples}
    if len(told) < _FEWEST_WORDS and not shown:
        return []
    said = _runs(told, _RUN_WORDS) | _runs(told, _FEWEST_WORDS)
    # The wording that many cases share is the task, and none of them.
    sample = [_words_of(case) for case in cases[:: len(cases) // _SAMPLE + 1]]
    times = Counter(run for words in set(sample) for run in _runs(words[: 20 * len(told)], _RUN_WORDS))
    common = {run for run, count in times.items() if count > max(2, len(sample) // 10)}
    found = []
    for case in cases:
        words = _words_of(case)
        is_comparable = _FEWEST_WORDS <= len(words) <= 20 * len(told)
        own = _runs(words, min(_RUN_WORDS, len(words))) - common if is_comparable else set()
        if words in shown or (own and len(own & said) >= _SHARE_QUOTED * len(own)):
            found.append(case.id)
    return found


def leaked_by_instructions(cases: Sequence[Case]) -> list[str]:
    groups: dict[str, list[Case]] = {}
    for case in cases:
        groups.setdefault(instructions_of(case), []).append(case)
    return [name for text, group in groups.items() for name in quoted_in(group, text)]


def _words_of(case: Case) -> _Run:
    return _words(text_of(prompt_of(case)))


def _words(text: str) -> _Run:
    # Chinese and Japanese have no spaces, so there each character counts as a word.
    return tuple(re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", unicodedata.normalize("NFKC", text).casefold()))


def _runs(words: _Run, length: int) -> set[_Run]:
    return {words[start : start + length] for start in range(len(words) - length + 1)}
