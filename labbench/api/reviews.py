"""These routes serve a person who answers a batch's items or a draft's cases."""

import json
import subprocess
import sys
import threading
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Response

from labbench.actions import reviews
from labbench.actions.download import Download
from labbench.api.paging import Page
from labbench.api.requests import TheLab
from labbench.base.errors import BadInputError
from labbench.reports.reviews import ReviewStep
from labbench.reports.transcript import Part

router = APIRouter(tags=["batches"])

_A_FILE: dict[int | str, dict[str, Any]] = {200: {"content": {"*/*": {}}}}
_DRAWING_SECONDS = 60
_drawing_turns = threading.Semaphore(2)

_PageCursor = Annotated[str, Query(pattern=r"^[0-9]{0,4}$", description="The `next` of the pages before.")]


@router.get("/batches/{name}/review")
def get_batch_step(
    lab: TheLab,
    name: str,
    status: Annotated[Literal["automatic", "review", "audit"], Query(description="The list to work through.")],
    item: Annotated[int | None, Query(description="The number of the item to open.")] = None,
) -> ReviewStep:
    """Get how far a list is confirmed, the inputs that its answers need, and one item with its neighbours."""
    return reviews.get_batch_step(lab, name, status, item)


@router.get("/drafts/{name}/review")
def get_draft_step(
    lab: TheLab, name: str, case: Annotated[str | None, Query(alias="id", description="The case to open.")] = None
) -> ReviewStep:
    """Get how far a draft is confirmed, the inputs that its answers need, and one case with its neighbours."""
    return reviews.get_draft_step(lab, name, case)


@router.get("/batches/{name}/items/{item}/attachments/{place}", response_class=Response, responses=_A_FILE)
def get_attachment(lab: TheLab, name: str, item: int, place: int) -> Response:
    """Download one of an item's `attachments`. The first has the place 0."""
    return _unshown(reviews.get_attachment(lab, "batch", name, item, place))


@router.get("/drafts/{name}/items/{item}/attachments/{place}", response_class=Response, responses=_A_FILE)
def get_drafted_attachment(lab: TheLab, name: str, item: int, place: int) -> Response:
    """Download one of the `attachments` of the case with this `number`. The first has the place 0."""
    return _unshown(reviews.get_attachment(lab, "draft", name, item, place))


@router.get("/batches/{name}/items/{item}/attachments/{place}/pages")
def list_pages(lab: TheLab, name: str, item: int, place: int, cursor: _PageCursor = "") -> Page[Part]:
    """List the pages of an item's PDF as images, a few at a time."""
    return _pages(reviews.get_attachment(lab, "batch", name, item, place), int(cursor or 0))


@router.get("/drafts/{name}/items/{item}/attachments/{place}/pages")
def list_drafted_pages(lab: TheLab, name: str, item: int, place: int, cursor: _PageCursor = "") -> Page[Part]:
    """List the pages of a case's PDF as images, a few at a time."""
    return _pages(reviews.get_attachment(lab, "draft", name, item, place), int(cursor or 0))


def _unshown(file: Download) -> Response:
    """Whatever it holds, a browser must not show it as one of our pages."""
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.name, errors='replace')}"}
    return Response(file.content, headers=headers, media_type="application/octet-stream")


def _pages(file: Download, after: int) -> Page[Part]:
    """Draw them in a process of their own, so that a damaged file cannot take the daemon down."""
    command = [sys.executable, "-P", "-m", "labbench.api.page_process", str(after)]
    try:
        with _drawing_turns:
            drawn = subprocess.run(
                command, input=file.content, capture_output=True, timeout=_DRAWING_SECONDS, check=True
            )
    except subprocess.SubprocessError:
        raise BadInputError(f"The pages of {file.name} cannot be drawn. Download it, and open it yourself.") from None
    images, following = json.loads(drawn.stdout)
    return Page(items=[Part(image=image) for image in images], next=following)
