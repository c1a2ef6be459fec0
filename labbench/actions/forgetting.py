"""Forget an edition, a batch, a draft or an upload, or say first what would go with it."""

from contextlib import ExitStack

from db import erasing, forgotten
from labbench.base.errors import ConflictError, NotFoundError, Step
from labbench.forgetting import home, removal, subjects
from labbench.forgetting.notice import Notice as Notice
from labbench.forgetting.notice import notice_of, out_of_reach
from labbench.forgetting.scope import Scope
from labbench.forgetting.subjects import Kind as Kind
from labbench.lab import Lab


def preview_forgetting(lab: Lab, name: str, kind: Kind | None = None) -> Notice:
    """Say what would go. Nothing is changed."""
    if notice := _interrupted(lab, name, kind):
        return notice
    with lab.db.read() as connection, ExitStack() as claims:
        scope = Scope(lab, connection, subjects.find(lab, connection, name, kind))
        notice = notice_of(lab, connection, scope, home.leftovers_of(lab, scope))
        notice.blocked_by = removal.jobs_in_the_way(lab, connection, scope, claims)
    return notice


def forget(lab: Lab, name: str, kind: Kind | None = None) -> Notice:
    """Remove it for good. This also finishes any forgetting that was interrupted."""
    notice = _interrupted(lab, name, kind) or _delete_rows(lab, name, kind)
    removal.finish(lab)
    return notice.model_copy(update={"forgotten": True})


def require_no_jobs(notice: Notice) -> None:
    if notice.blocked_by:
        job = notice.blocked_by[0]
        raise ConflictError(
            f"Job {job} is being worked, and uses {notice.name}. Nothing was changed. Let it end, or cancel it.",
            Step("cancel_job", job),
        )


class CacheKeeper:
    """No id is given twice, so a daemon's caches never serve what is forgotten. But they would go on holding it."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._seen: int | None = None

    def clear_if_due(self) -> None:
        with self._lab.db.read() as connection:
            count = forgotten.count(connection)
        # On SQLite the files went with the forgetting. On PostgreSQL, this machine may have been off at the time.
        is_news = count != self._seen if self._seen is not None else self._lab.is_shared and count > 0
        if is_news:
            home.clear_caches(self._lab)
        self._seen = count


def _delete_rows(lab: Lab, name: str, kind: Kind | None) -> Notice:
    with ExitStack() as claims, lab.db.write() as connection, erasing.unguarded(connection):
        scope = Scope(lab, connection, subjects.find(lab, connection, name, kind))
        leftovers = home.leftovers_of(lab, scope)
        notice = notice_of(lab, connection, scope, leftovers)
        notice.blocked_by = removal.jobs_in_the_way(lab, connection, scope, claims)
        require_no_jobs(notice)
        removal.delete_rows(connection, scope, leftovers)
    return notice


def _interrupted(lab: Lab, name: str, kind: Kind | None) -> Notice | None:
    """Describe what is left to do, if the name means nothing but a forgetting that was interrupted."""
    with lab.db.read() as connection:
        try:
            subjects.find(lab, connection, name, kind)
        except NotFoundError:
            earlier = [past for past in forgotten.named(connection, name) if kind in (None, past.kind)]
            if not earlier:
                raise
        else:
            return None
    last = earlier[-1]
    if last.leftovers is None:
        raise NotFoundError(last.sentence)
    goes = ["What an interrupted forgetting left of it: files in the home folder, and the database's free pages."]
    notice = Notice.model_validate({"kind": last.kind, "name": name, "goes": goes})
    notice.out_of_reach = out_of_reach(lab)
    return notice
