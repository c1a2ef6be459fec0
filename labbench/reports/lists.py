"""Report a family's lists by their items: what was found, missed and invented, by field and by label."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from judges import Part
from labbench.base.text import Printable, PrintableData
from labbench.reports.evidence import OTHER_ANSWER, Group
from labbench.reports.groups import Grouping, lists_among


class LabelItems(BaseModel):
    field: Printable
    """The list, or the field of its rows that holds the label."""
    name: Printable
    expected: int
    found: int
    extra: int


class ListItems(BaseModel):
    field: Printable
    """Empty where the whole answer is the list."""
    expected: int
    found: int
    """Wholly right."""
    extra: int
    """Given, and paired with no expected item."""
    misread: int = 0
    """Rows that were paired with an expected one, and have a wrong field."""
    wrong_fields: PrintableData = {}
    """In how many of those rows each field is wrong, commonest first."""
    labels: list[LabelItems] = []
    """From the one that is missed most."""

    @property
    def missed(self) -> int:
        return self.expected - self.found - self.misread


def list_items(verdicts: Iterable[Sequence[Part]], grouping: Grouping) -> list[ListItems]:
    """Add up each verdict's parts."""
    items: defaultdict[str, list[Part]] = defaultdict(list)
    for parts in verdicts:
        for listed in lists_among(parts):
            items[listed.path] += listed.parts
    return [_added_up(path, parts, grouping) for path, parts in sorted(items.items())]


def _added_up(path: str, items: Sequence[Part], grouping: Grouping) -> ListItems:
    outcomes = Counter(item.outcome for item in items)
    wrong_fields = Counter(cell.path for item in items for cell in item.parts if cell.outcome != "right")
    by_label: defaultdict[Group, Counter[str]] = defaultdict(Counter)
    for item in items:
        for label in grouping.labels_of(item.path, item.given if item.outcome == "extra" else item.expected):
            by_label[grouping.spelled(label) or label._replace(name=OTHER_ANSWER)][item.outcome] += 1
    labels = [
        LabelItems(
            field=label.field or "",
            name=label.name,
            expected=counts.total() - counts["extra"],
            found=counts["right"],
            extra=counts["extra"],
        )
        for label, counts in by_label.items()
    ]
    return ListItems(
        field=path,
        expected=len(items) - outcomes["extra"],
        found=outcomes["right"],
        extra=outcomes["extra"],
        misread=outcomes["wrong"],
        wrong_fields=dict(sorted(wrong_fields.items(), key=lambda pair: (-pair[1], pair[0]))),
        labels=sorted(labels, key=lambda label: ((label.found + 1) / (label.expected + 1), -label.extra, label.name)),
    )
