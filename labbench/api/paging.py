"""Lists come in pages: `{"items", "next"}`, where `next` is the cursor of the following page."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query
from pydantic import BaseModel

MAX_PAGE_ITEMS = 500

_Item = TypeVar("_Item")
_Stored = TypeVar("_Stored")


class Page(BaseModel, Generic[_Item]):
    items: list[_Item]
    next: str | None


class _Paging:
    def __init__(
        self,
        cursor: Annotated[str, Query(pattern=r"^[0-9]{0,9}$", description="The `next` of the page before.")] = "",
        limit: Annotated[int, Query(ge=1, le=MAX_PAGE_ITEMS)] = 100,
    ) -> None:
        self._limit = limit
        self.after = int(cursor or 0)
        self.fetch = limit + 1  # one more, to tell whether a page follows

    def by_id(self, found: Iterable[tuple[int, _Stored]], show: Callable[[_Stored], _Item]) -> Page[_Item]:
        """From rows with ids above `after`, of which it takes `fetch` at most."""
        rows = list(islice(found, self.fetch))
        following = str(rows[self._limit - 1][0]) if len(rows) > self._limit else None
        return Page(items=[show(stored) for _, stored in rows[: self._limit]], next=following)

    def by_position(self, everything: Sequence[_Stored], show: Callable[[_Stored], _Item]) -> Page[_Item]:
        return self.by_id(enumerate(everything[self.after : self.after + self.fetch], self.after + 1), show)


Paging = Annotated[_Paging, Depends()]
