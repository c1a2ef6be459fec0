"""Find cases that appear in what a model is told before each case: instructions, a system prompt or examples."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from families.family import Case
from families.kinds.field_values import expected_texts
from families.kinds.variants import earlier_turns_of, instructions_of, prompt_of
from families.prompts import images_in, text_of

_RUN_WORDS = 4
_FEWEST_WORDS = 3  # a shorter prompt turns up by chance, as a label does
_SHARE_QUOTED, _SHARE_OF_AN_EXAMPLE = 0.7, 0.8
_MOST_SHARING = 2  # wording that more cases have is their template
_SAMPLE = 200
# Chinese and Japanese have no spaces, so there each character counts as a word. So does a sign, or 2+3 would be 2*3.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|[-+*/×÷<>^](?= ?\d)")

_Run = tuple[str, ...]
_Opening = tuple[tuple[str, str], ...]
"""The role and text of each turn before the prompt."""


def quoted_in(cases: Sequence[Case], text: str, examples: Iterable[str] = ()) -> list[str]:
    """The ids of those that stand in the text, whole or with most of their own words, or that are an example."""
    told, shown = _words(text), {words: _joined(words) for words in map(_words, examples) if words}
    if len(told) < _FEWEST_WORDS and not shown:
        return []
    openings = Counter(map(_opening, cases))
    prompts = [_words(_own_text(case, is_opening_shared=openings[_opening(case)] > _MOST_SHARING)) for case in cases]
    in_text, copies, all_shown = _found_in(told, prompts), Counter(prompts), "\n".join(shown.values())

    def is_example(words: _Run) -> bool:
        if len(words) < _FEWEST_WORDS or (joined := _joined(words)) not in all_shown:
            return words in shown
        return any(joined in whole and len(words) >= _SHARE_OF_AN_EXAMPLE * len(each) for each, whole in shown.items())

    def is_the_task(case: Case, words: _Run) -> bool:
        """Whether its text is one question about many images, or a label, which instructions have to name."""
        is_shared = copies[words] > 1 and bool(images_in(prompt_of(case)))
        return is_shared or words in map(_words, expected_texts(case))

    return [
        case.id
        for case, words in zip(cases, prompts, strict=True)
        if is_example(words) or (words in in_text and not is_the_task(case, words))
    ]


def _found_in(told: _Run, prompts: Sequence[_Run]) -> set[_Run]:
    said, whole = _runs(told, _RUN_WORDS), _joined(told)
    comparable = [words for words in dict.fromkeys(prompts) if _FEWEST_WORDS <= len(words) <= 20 * len(told)]
    quoted = {words: found for words in comparable if (found := _runs(words, _RUN_WORDS) & said)}
    # The wording that many cases share is the task, and none of them.
    sample = comparable[:: len(comparable) // _SAMPLE + 1] if quoted else []
    common = _shared((_runs(words, _RUN_WORDS) for words in sample), max(_MOST_SHARING, len(sample) // 10))
    common |= _shared(quoted.values(), _MOST_SHARING)
    return {words for words in comparable if len(words) <= len(told) and _joined(words) in whole} | {
        words
        for words, found in quoted.items()
        if (own := found - common) and len(own) >= _SHARE_QUOTED * len(_runs(words, _RUN_WORDS) - common)
    }


def leaked_by_instructions(cases: Sequence[Case]) -> list[str]:
    groups: dict[str, list[Case]] = {}
    for case in cases:
        groups.setdefault(instructions_of(case), []).append(case)
    leaked = [name for text, group in groups.items() for name in quoted_in(group, text)]
    return list(dict.fromkeys([*leaked, *_leaked_by_openings(cases)]))


def _leaked_by_openings(cases: Sequence[Case]) -> Iterator[str]:
    """Turns that many cases begin with are instructions and examples."""
    groups: dict[_Opening, list[Case]] = {}
    for case in cases:
        groups.setdefault(_opening(case), []).append(case)
    for opening, group in groups.items():
        if opening and len(group) > _MOST_SHARING:
            system = "\n".join(text for role, text in opening if role == "system")
            examples = [text for role, text in opening if role == "user" and len(_words(text)) >= _FEWEST_WORDS]
            yield from quoted_in(group, system, examples)


def _opening(case: Case) -> _Opening:
    return tuple((turn["role"], text_of(turn["content"])) for turn in earlier_turns_of(case))


def _own_text(case: Case, *, is_opening_shared: bool) -> str:
    """A conversation's last words, such as "Yes, go ahead", may well stand in instructions that show nothing of it."""
    earlier = [] if is_opening_shared else [text for role, text in _opening(case) if role == "user"]
    return "\n".join([*earlier, text_of(prompt_of(case))])


def wording_of(text: str) -> str:
    """Give what two texts share if they differ only in letter case, spacing and punctuation."""
    return " ".join(_words(text)) or text


def _words(text: str) -> _Run:
    return tuple(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))


def _joined(words: _Run) -> str:
    return f" {' '.join(words)} "


def _shared(of_each: Iterable[set[_Run]], most: int) -> set[_Run]:
    return {run for run, count in Counter(run for runs in of_each for run in runs).items() if count > most}


def _runs(words: _Run, length: int) -> set[_Run]:
    return {words[start : start + length] for start in range(len(words) - length + 1)}
