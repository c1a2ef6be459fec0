"""Processor time and peak memory of the work that grows with a lab: many labels, many fields, and a year of nights."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from instant import endpoint
from measuring import LABBENCH, Process, environment, require, whole_process
from office import Table, store_passes

ROWS, NIGHTS, ROWS_A_NIGHT = 20_000, 365, 200


def labbench(home: Path, *arguments: object) -> Process:
    return whole_process([LABBENCH, *arguments], environment(home))


def show(work: str, process: Process, more: str = "") -> None:
    print(f"| {work} | {process.cpu_seconds:.2f} s | {process.peak_mib:,.0f} MiB | {more} |", flush=True)


def freeze_and_report(home: Path, work: str, table: Table, *options: str) -> None:
    show(
        f"{work}: freeze",
        labbench(home, "edition", "freeze", "e", "--family", table.write(home / "t.csv", ROWS), *options),
    )
    store_passes(home, "e", table)
    show(f"{work}: figures worked out, once for each run", labbench(home, "report", "e"))
    show(f"{work}: report", labbench(home, "report", "e"))
    (result,) = json.loads(labbench(home, "report", "e", "--json").output)["results"]
    wrong = sum(table.answer(row)["f0"] not in table.reply(row, "m")[0].split('"')[:4] for row in range(ROWS))
    require(result["outcomes"]["incorrect"] == wrong, f"{work}: the score is wrong.")


def amend(home: Path) -> None:
    table, file = Table(), home / "t.csv"
    labbench(home, "edition", "freeze", "e", "--family", table.write(file, ROWS_A_NIGHT))
    store_passes(home, "e", table, nights=NIGHTS)
    before = (home / "labbench.db").stat().st_size
    table.write(file, ROWS_A_NIGHT, corrected=7)
    process = labbench(home, "edition", "amend", "e", "--family", file, "--reason", "A slip.", "--json")
    judged = sum(run["judged"] for run in json.loads(process.output)["runs"])
    grown = ((home / "labbench.db").stat().st_size - before) / 1024
    show("Amending one cell after a year of nights", process, f"{judged:,} replies judged, {grown:,.0f} KiB stored")


def main(scratch: Path) -> None:
    first = scratch / "first"
    with endpoint(Table().reply_to) as server:
        labbench(first, "run", "m", "--base-url", server.url, "--family", Table().write(scratch / "one.csv", 1))

    def new_lab(name: str) -> Path:
        return Path(shutil.copytree(first, scratch / name))

    print("| Work | Processor time | Peak memory | |")
    for title, command in (
        ("`labbench --help`", [LABBENCH, "--help"]),
        ("Importing FastAPI and SQLAlchemy", [sys.executable, "-c", "import fastapi, sqlalchemy"]),
    ):
        show(
            title, min((whole_process(command, environment(first)) for _ in range(5)), key=lambda one: one.cpu_seconds)
        )
    amend(new_lab("nights"))
    for labels in (10, 500):
        freeze_and_report(new_lab(f"labels-{labels}"), f"{labels} labels", Table(labels=labels), "--labels")
    freeze_and_report(new_lab("fields"), "30 fields", Table(fields=30))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
