"""Serve the REST API, and the static pages that use it."""

from collections.abc import Callable
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from labbench import __version__
from labbench.actions.uploads import MOST_BYTES
from labbench.api import (
    amendments,
    audits,
    batches,
    catalog,
    choices,
    dashboard,
    drafts,
    experiments,
    families,
    forgetting,
    jobs,
    monitoring,
    months,
    problems,
    reviews,
    runs,
    schedules,
    sharing,
    stored_uploads,
    tunings,
    upload_work,
)
from labbench.api.auth import MAX_BODY_BYTES, Authentication
from labbench.api.paging import MAX_PAGE_ITEMS
from labbench.base.progress import Progress
from labbench.lab import Lab

_WEB = Path(__file__).parent.parent / "web"


def create_app(lab: Lab, progress: Progress, *, is_working: Callable[[], bool]) -> FastAPI:
    """Stopping `progress` ends the requests that are hashing or fetching weights."""
    app = FastAPIOffline(
        title="labbench",
        version=__version__,
        description=f"A request's body may have {MAX_BODY_BYTES:,} bytes, an upload {MOST_BYTES >> 20} MiB, "
        f"and a page {MAX_PAGE_ITEMS} items. Send the lab's token as `Authorization: Bearer TOKEN`. "
        "An error is `application/problem+json`.",
        redoc_url=None,
        static_url="/static/docs",
        swagger_ui_parameters={"validatorUrl": None},  # or the page would call its maker's site
    )
    app.state.lab, app.state.progress, app.state.is_working = lab, progress, is_working
    app.state.upload_work = upload_work.UploadWork(lab)
    # The middleware checks the token. This only declares it in the schema.
    guarded = APIRouter(dependencies=[Depends(HTTPBearer(auto_error=False))], responses=problems.RESPONSES)
    for module in (
        jobs,
        families,
        stored_uploads,
        upload_work,
        catalog,
        amendments,
        runs,
        experiments,
        tunings,
        choices,
        drafts,
        reviews,
        batches,
        audits,
        months,
        sharing,
        schedules,
        forgetting,
        dashboard,
    ):
        guarded.include_router(module.router, prefix="/api/v1")
    guarded.include_router(monitoring.guarded)
    app.include_router(guarded)
    app.include_router(monitoring.public)
    app.add_api_route("/", lambda: FileResponse(_WEB / "index.html"), include_in_schema=False)
    app.mount("/static", StaticFiles(directory=_WEB))
    problems.install(app)
    app.add_middleware(Authentication, token=lambda: lab.token)
    return app
