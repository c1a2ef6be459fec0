"""Workers record their own heartbeat and job. Cron expressions that cronsim would read differently are rewritten."""

import re

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")


def upgrade() -> None:
    op.add_column("workers", sa.Column("heard_at", sa.DateTime))
    op.add_column("workers", sa.Column("job_id", sa.Integer))
    schedules = sa.table("schedules", sa.column("id"), sa.column("cron"))
    for schedule_id, cron in op.get_bind().execute(sa.select(schedules)).all():
        if (standard := _in_standard_form(cron)) != " ".join(cron.split()):
            op.execute(schedules.update().where(schedules.c.id == schedule_id).values(cron=standard))


def _in_standard_form(cron: str) -> str:
    """The expression keeps the meaning that it had to APScheduler."""
    # That took the digits of any script, and ignored whatever followed `last` or the name of a month.
    minute, hour, day, month, weekday = re.sub(r"\d", lambda digit: str(int(digit[0])), cron).split()
    day = re.sub(r"(?i)(last)[^,]*", r"\1", day)
    month = re.sub(r"(?i)([a-z]+(?:-[a-z]+)?)[^,]*", r"\1", month)
    weekday = ",".join(map(_without_step, weekday.split(",")))
    return f"{minute} {hour} {day} {month} {weekday}"


def _without_step(term: str) -> str:
    """Steps from one weekday ended on Saturday, and steps through a range could run over the weekend."""
    numeric = re.sub(r"[a-z]+", lambda name: str(_WEEKDAYS.index(name[0])), term.lower())
    match = re.fullmatch(r"(\d)(?:-(\d))?/(\d)", numeric)
    if match is None:
        return term
    first, last, step = int(match[1]), int(match[2] or 6), int(match[3])
    if last < first:
        last += 7
    elif match[2]:
        return term
    return ",".join(str(number % 7) for number in range(first, last + 1, step))
