"""These routes forget an edition, a batch, a draft or an upload."""

from fastapi import APIRouter

from labbench.actions.forgetting import Kind, Notice, forget, preview_forgetting
from labbench.api.requests import TheLab

router = APIRouter(tags=["forgetting"])


@router.get("/forgetting")
def get_forgetting(lab: TheLab, kind: Kind, name: str) -> Notice:
    """Say what a DELETE of this `kind` and `name` would remove, and what would stay. Nothing is changed."""
    return preview_forgetting(lab, name, kind)


@router.delete("/editions/{name}")
def delete_edition(lab: TheLab, name: str) -> Notice:
    """Forget an edition or a study for good, with its runs, batches and uploads. 409 while a job works on it."""
    return forget(lab, name, "edition")


@router.delete("/batches/{name}")
def delete_batch(lab: TheLab, name: str) -> Notice:
    """Forget a batch for good, with its items, all answers to them, and its upload. 409 while a job works on it."""
    return forget(lab, name, "batch")


@router.delete("/drafts/{name}")
def delete_draft(lab: TheLab, name: str) -> Notice:
    """Forget a draft for good, with its confirmations and its upload. 409 while a job works on it."""
    return forget(lab, name, "draft")


@router.delete("/families/{family}")
def delete_upload(lab: TheLab, family: str) -> Notice:
    """Forget an upload, by its id or by that of a family read from it. What was frozen from it stays, and is named."""
    return forget(lab, family, "upload")
