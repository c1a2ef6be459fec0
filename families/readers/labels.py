"""Closed lists of labels, taken from the answers that a file holds."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from judges.repair.wording import fold


def usual_spellings(texts: Iterable[str]) -> dict[str, str]:
    """Map each slip, such as `billing.` or `late delivery` among `late_delivery`, to the label's commonest spelling."""

    def bare(text: str) -> str:
        return fold(text).removesuffix(".").replace("_", " ")

    rarest_first = [text for _, _, text in sorted((times, -len(text), text) for text, times in Counter(texts).items())]
    usual = {bare(text): text for text in rarest_first}
    return {text: usual[bare(text)] for text in rarest_first if fold(text) != fold(usual[bare(text)])}


def with_labels_from(answers: Mapping[str, Iterable[str]], declared: Mapping[str, Any]) -> dict[str, list[str]]:
    """The declared lists, and one for each of these fields.

    In alphabetical order, which gives nothing away. Of spellings that differ only in case, the commonest.
    """
    stated = declared.get("labels", {})
    labels = dict(stated) if isinstance(stated, dict) else {"": stated}
    for name, texts in answers.items():
        rarest_first = sorted((times, text) for text, times in Counter(texts).items() if text)
        labels[name] = sorted({fold(text): text for _, text in rarest_first}.values(), key=fold)
    return labels
