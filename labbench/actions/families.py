"""Read, start, import, check and list families, and judge replies from elsewhere. None of these needs a lab."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel

import families
from families import Family, bundled_families, bundled_summary, write_folder
from families.importers.imported import Imported, write_family
from families.readers import humaneval
from hardware import heavy_work
from judges import Sandboxes
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.base.settings import Settings
from labbench.base.text import Printable
from labbench.catalog import checks, responses
from labbench.catalog.checks import FamilyCheck as FamilyCheck
from labbench.catalog.checks import Preview as Preview
from labbench.catalog.families import columns_from, families_from, reading_for
from labbench.catalog.responses import Judged as Judged
from labbench.catalog.responses import Submissions as Submissions
from labbench.downloads.toolchains import open_sandboxes


class ImportedFamily(BaseModel):
    family: str
    folder: Path
    cases: int
    stages: list[str]
    left_out: int
    """The records that made no case. The remarks say why."""
    remarks: list[Printable]

    @classmethod
    def of(cls, family: Family, folder: Path, left_out: int, remarks: list[str]) -> Self:
        cases, stages = len(family.cases), list(family.terms.stages)
        return cls(family=family.name, folder=folder, cases=cases, stages=stages, left_out=left_out, remarks=remarks)


def read_family(
    settings: Settings, source: str, progress: Progress, *, seed: int | None = None, table: Mapping[str, Any] = {}
) -> Family:
    first, *others = families_from([source], settings, progress, seed=seed, table=table)
    if others:
        names = ", ".join(family.name for family in (first, *others))
        raise BadInputError(f"{source} holds several families. Give one: {names}.")
    return first


def list_bundled_families() -> list[dict[str, Any]]:
    return [bundled_summary(name) for name in bundled_families()]


def write_template(folder: Path, kind: str) -> Sequence[str]:
    """Write a small working family, and return the names of its files."""
    return write_folder(folder, families.template_files(kind))


def copy_family(settings: Settings, source: str, folder: Path, seed: int | None, progress: Progress) -> Sequence[str]:
    return write_folder(folder, families.copied_files(source, reading_for(settings, progress, seed=seed)))


def write_submission_template(family: Family, folder: Path) -> Sequence[str]:
    return write_folder(folder, families.submission_template(family))


def import_humaneval(
    settings: Settings, file: Path, out: Path, progress: Progress, *, unconfined: bool
) -> ImportedFamily:
    problems = humaneval.read_problems(file)
    with _sandboxes(settings, progress, unconfined=unconfined) as sandboxes:
        progress.begin("importing", total=len(problems))
        write_folder(out, humaneval.family_files(problems, sandboxes, progress.advance))
    return ImportedFamily.of(families.read_family(str(out.absolute())), out, 0, [])


def import_chat_log(
    settings: Settings, file: Path, out: Path, progress: Progress, *, answered_by: str | None, encoding: str | None
) -> ImportedFamily:
    from families.importers.chat import read_chat_log

    return _written(settings, read_chat_log(file, answered_by=answered_by, encoding=encoding), out, progress)


def import_inspect(
    settings: Settings,
    file: Path,
    out: Path,
    progress: Progress,
    *,
    columns: Sequence[str],
    scorer: Literal["exact", "includes"],
    encoding: str | None,
) -> ImportedFamily:
    from families.importers.inspect_ai import read_dataset

    imported = read_dataset(file, columns=columns_from(columns), scorer=scorer, encoding=encoding)
    return _written(settings, imported, out, progress)


def import_promptfoo(
    settings: Settings,
    file: Path,
    out: Path,
    progress: Progress,
    *,
    prompt: str | None,
    without: Sequence[str],
    encoding: str | None,
) -> ImportedFamily:
    from families.importers.promptfoo import read_tests

    return _written(settings, read_tests(file, prompt=prompt, without=without, encoding=encoding), out, progress)


def _written(settings: Settings, imported: Imported, out: Path, progress: Progress) -> ImportedFamily:
    with _sandboxes(settings, progress, unconfined=False) as sandboxes:
        write_family(imported, out, sandboxes)
    family = families.read_family(str(out.absolute()))
    remarks = [*imported.omissions(), *imported.remarks, *families.doubts_about(family)]
    return ImportedFamily.of(family, out, sum(map(len, imported.left_out.values())), remarks)


def check_family(
    settings: Settings, family: Family, case: str | None, progress: Progress, *, unconfined: bool
) -> tuple[Preview, FamilyCheck]:
    """Show a case as a model will see it, the first by default, and judge every reference answer."""
    preview = checks.preview(family, case)
    with _sandboxes(settings, progress, unconfined=unconfined) as sandboxes:
        return preview, checks.check_family(family, sandboxes, progress)


def judge_responses(settings: Settings, family: Family, file: Path, progress: Progress, *, unconfined: bool) -> Judged:
    answers = responses.read_responses(family, file)
    with _sandboxes(settings, progress, unconfined=unconfined) as sandboxes:
        return responses.judge_answers(family, answers, sandboxes, progress)


def judge_submissions(
    settings: Settings, family: Family, folder: Path, progress: Progress, *, unconfined: bool
) -> Submissions:
    with _sandboxes(settings, progress, unconfined=unconfined) as sandboxes:
        return responses.judge_submissions(family, folder, sandboxes, progress)


@contextmanager
def _sandboxes(settings: Settings, progress: Progress, *, unconfined: bool) -> Iterator[Sandboxes]:
    with heavy_work(settings.lock_dir):
        yield open_sandboxes(settings, progress, unconfined=unconfined)
