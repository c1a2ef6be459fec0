"""Reads what a worker left in the folder, without regard to quoting, line ends or a byte order mark."""

import csv
import io
import re
import shutil
import sys
import tempfile
from decimal import Decimal
from pathlib import Path

import labkit


def text(path):
    if not Path(path).is_file():
        raise AssertionError(f"there is no file {path}")
    return Path(path).read_text(encoding="utf-8-sig")


def lines(path):
    return [line.strip() for line in text(path).splitlines() if line.strip()]


def rows(path, *columns):
    """The named columns of each row of a CSV file that has commas or semicolons."""
    content = text(path).strip()
    delimiter = ";" if ";" in content.partition("\n")[0] else ","
    reader = csv.reader(io.StringIO(content), delimiter=delimiter, skipinitialspace=True)
    table = [[cell.strip() for cell in row] for row in reader if "".join(row).strip()]
    header = [name.lower() for name in table[0]] if table else []
    if missing := [name for name in columns if name not in header]:
        raise AssertionError(f"{path} has no column {missing[0]}")
    if uneven := [row for row in table if len(row) != len(header)]:
        raise AssertionError(f"{path} has {len(header)} columns, but not in the row {uneven[0]}")
    return [tuple(row[header.index(name)] for name in columns) for row in table[1:]]


def number(cell):
    if not re.fullmatch(r"[-+]?\d+(\.\d+)?", cell):
        raise AssertionError(f"{cell!r} is not a plain number with a decimal point")
    return Decimal(cell)


def files(folder):
    """The paths of all files below a folder, relative to it."""
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file())


def python(*arguments, cwd="."):
    return labkit.run(sys.executable, "-B", *arguments, cwd=cwd, env={"PYTHONUTF8": "1"})


def run_tests(*arguments, replacing=None):
    """Runs unittest in a copy of the folder, in which some files may be replaced."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(".", f"{scratch}/copy", symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
        for path, content in (replacing or {}).items():
            Path(copy, path).write_text(content, encoding="utf-8")
        return python("-m", "unittest", *arguments, cwd=copy)


def assert_tests_pass(module, *, at_least):
    done = run_tests(module)
    ran = re.search(r"^Ran (\d+) tests? in \S+\n\nOK$", done.stderr, re.MULTILINE)
    if done.returncode or not ran or int(ran[1]) < at_least:
        raise AssertionError(f"{module} does not pass {at_least} tests:\n{done.stderr[-800:]}")
