"""Lists come in pages: `{"items", "next"}`, where `next` is the cursor of the following page."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query
from pydantic import BaseModel

from labbench.actions.window import Window

MAX_PAGE_ITEMS = 500

_Item = TypeVar("_Item")


class Page(BaseModel, Generic[_Item]):
    items: list[_Item]
    next: str | None


class _Paging:
    def __init__(
        self,
        cursor: Annotated[str, Query(pattern=r"^[0-9]{0,9}$", description="The `next` of the page before.")] = "",
        limit: Annotated[int, Query(ge=1, le=MAX_PAGE_ITEMS, description="The most items on the page.")] = 100,
    ) -> None:
        self._limit = limit
        self.window = Window(int(cursor or 0), limit + 1)  # one more, to tell whether a page follows

    def page(self, by_key: Mapping[int, _Item]) -> Page[_Item]:
        """Make the page from what an action gave for `window`."""
        keys = list(by_key)[: self._limit]
        following = str(keys[-1]) if len(by_key) > self._limit else None
        return Page(items=[by_key[key] for key in keys], next=following)

    def page_of_all(self, everything: Sequence[_Item]) -> Page[_Item]:
        return self.page(self.window.of(everything))


Paging = Annotated[_Paging, Depends()]
