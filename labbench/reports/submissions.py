"""Judge folders of files that were produced elsewhere, and set them side by side. Nothing is stored or ranked."""

from pathlib import Path

from pydantic import BaseModel

from families import Family, read_submissions
from judges import SandboxError, Workshop
from labbench.progress import Progress
from labbench.reports.grading import points_text
from labbench.reports.responses import Judged, judge_answers
from labbench.reports.tabular import score_text


class JudgedModel(Judged):
    model: str
    remarks: list[str]


class Comparison(BaseModel):
    family: str
    models: list[JudgedModel]
    """In the order of their names."""
    remarks: list[str]


def judge_submissions(family: Family, folder: Path, workshop: Workshop, progress: Progress) -> Comparison:
    submissions, remarks = read_submissions(family, folder)
    workshop.versions(family.terms.toolchain)
    models = []
    for each in submissions:
        try:
            judged = judge_answers(family, each.answers, workshop, progress)
        except SandboxError as error:
            raise SandboxError(f"Cannot judge {folder / each.model}. {error}") from None
        models.append(JudgedModel(**dict(judged), model=each.model, remarks=each.remarks))
    return Comparison(family=family.name, models=models, remarks=remarks)


def comparison_table(comparison: Comparison) -> tuple[list[str], list[list[str]]]:
    """The columns, and a row for each model."""
    categories = [name.capitalize() for name in comparison.models[0].categories or ()]
    rows = [
        [
            each.model,
            *map(points_text, (each.categories or {}).values()),
            score_text(each.score),
            *([each.grade] if each.grade else []),
            each.verdict.replace("_", " "),
        ]
        for each in comparison.models
    ]
    return ["Model", *categories, "Score", *(["Grade"] if categories else []), "Verdict"], rows
