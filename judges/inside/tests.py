"""This program runs a hidden unittest file.

No delivered code runs in this process, which it can neither read nor write to, and the tests never touch the disk. So
the code cannot see what is expected, and cannot end the tests early and have that pass for success.
"""

import json
import linecache
import os
import random
import sys
import traceback
import unittest
from functools import cache
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import PurePosixPath
from types import ModuleType
from typing import Any

from . import labkit
from .remote import Ended
from .supervisor import REPORT_FD

_shared_host = cache(labkit.python_host)


class _Importer(MetaPathFinder, Loader):
    """It finds the hidden files beside the test, and makes stand-ins for the modules in the working folder."""

    def __init__(self, tests_folder: PurePosixPath) -> None:
        self._tests_folder = tests_folder

    def find_spec(self, fullname: str, path: object = None, target: object = None) -> ModuleSpec | None:
        place = fullname.replace(".", "/")
        if (hidden := str(self._tests_folder / f"{place}.py")) in labkit.hidden:
            return ModuleSpec(fullname, self, origin=hidden)
        # The standard library tries some modules that do not exist here, and must not be given delivered ones.
        if fullname.partition(".")[0] in sys.stdlib_module_names:
            return None
        exists = os.path.isdir(place) or os.path.isfile(f"{place}.py")
        return ModuleSpec(fullname, self, is_package=os.path.isdir(place)) if exists else None

    def exec_module(self, module: ModuleType) -> None:
        if module.__spec__ and (path := module.__spec__.origin):
            source = labkit.hidden[path]
            linecache.cache[path] = (len(source), None, source.splitlines(keepends=True), path)
            exec(compile(source, path, "exec"), vars(module))
        else:
            vars(module)["__getattr__"] = _shared_host().ask("import", module.__name__).__getattr__


class _Reporter(unittest.TestResult):
    """It writes a line for each test as it ends. A test without one did not pass."""

    def addSuccess(self, test: Any) -> None:  # noqa: N802
        _report(_name(test), None)

    def addError(self, test: Any, err: Any) -> None:  # noqa: N802
        _report(_name(test), err[1])

    addFailure = addError  # noqa: N815

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:  # noqa: N802
        if err:
            _report(_name(test), err[1])


def main(path: str, hidden: dict[str, str], only: str | None, libraries: list[str]) -> None:
    labkit.hidden.update(hidden)
    sys.modules["labkit"] = labkit
    sys.path += libraries
    importer = _Importer(PurePosixPath(path).parent)
    sys.meta_path.append(importer)
    random.seed(0)
    module = sys.modules["hidden_tests"] = module_from_spec(ModuleSpec("hidden_tests", importer, origin=path))
    try:
        importer.exec_module(module)
    except BaseException as error:
        _report("importing", error)
        return
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*.{only}"] if only else None
    try:
        loader.loadTestsFromModule(module).run(_Reporter())
    except Ended as error:  # unittest lets it through from a fixture of a class or module
        _report("setting up", error)


def _name(test: Any) -> str:
    return str(test.id().replace("hidden_tests.", ""))


def _report(test: str, error: BaseException | None) -> None:
    entry: dict[str, Any] = {"test": test}
    if error:
        trace, file, line = vars(error).get("raised_at", ("", None, None))
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in labkit.hidden]
        label = "" if type(error).__name__ in ("AssertionError", "Ended") else f"{type(error).__name__}: "
        message = f"{label}{error}"[:1200] or "an assertion failed"
        log = f"{''.join(traceback.format_list(frames[-2:]))}{trace}".rstrip()
        place = {"file": file, "line": line} if isinstance(file, str) and isinstance(line, int) else {}
        entry["failure"] = {"message": message, "trace": log, **place}
    with open(REPORT_FD, "w", closefd=False) as report:
        print(json.dumps(entry), file=report)
