import json
import pkgutil
import subprocess
import sys
from importlib import import_module

import pytest
import typer

import labbench.cli
from labbench.base.errors import Step
from labbench.cli.commands import GROUPS, commands_of
from labbench.cli.main import app
from labbench.cli.remedies import COMMANDS, spelled
from tests.support.optional import long

LIST_IMPORTS = """
import json, sys
from labbench.cli.main import main
try:
    main(sys.argv[1:])
except SystemExit as ending:
    assert not ending.code
print(json.dumps(list(sys.modules)))
"""


def every_command(command=None, name="labbench"):
    command = command or typer.main.get_command(app)
    yield name, command
    for word, child in getattr(command, "commands", {}).items():
        yield from every_command(child, f"{name} {word}")


def imported_by(*arguments):
    done = subprocess.run([sys.executable, "-c", LIST_IMPORTS, *arguments], capture_output=True, text=True, check=True)
    return set(json.loads(done.stdout.splitlines()[-1]))


def test_help_begins_with_the_commands_for_a_first_user(bench):
    first_group = bench.run("--help", status=0).out.partition("Start here:\n")[2].partition("\n\n")[0]
    assert [line.split()[0] for line in first_group.splitlines()] == [
        "demo",
        "family",
        "choose",
        "run",
        "report",
        "show",
        "serve",
    ]


def test_every_command_is_listed_once_with_its_module():
    modules = [module.name for module in pkgutil.iter_modules(labbench.cli.__path__)]
    # These are the program itself, and parts of `family`.
    modules = [name for name in modules if name not in ("main", "family_build", "family_check", "family_import")]
    defined = [
        (name, module)
        for module in modules
        if hasattr(import_module(f"labbench.cli.{module}"), "app")
        for name in commands_of(module)
    ]
    assert sorted(defined) == sorted((listed.name, listed.module) for group in GROUPS.values() for listed in group)


def test_every_command_argument_and_option_is_described():
    commands = dict(every_command())
    assert "labbench edition amend" in commands
    assert [name for name, command in commands.items() if not command.help] == []
    assert [(name, one.name) for name, command in commands.items() for one in command.params if not one.help] == []


def test_a_mistyped_command_gets_a_suggestion(bench):
    assert "Did you mean 'report'" in bench.run("reprot", status=2).err


def test_help_imports_no_command(bench):
    imported = imported_by("--help")
    assert {name for name in imported if name.startswith("labbench.")} == {
        *("labbench.cli", "labbench.cli.main", "labbench.cli.commands")
    }
    assert not imported & {"db", "families", "pydantic", "sqlalchemy", "fastapi"}


@long
@pytest.mark.parametrize("command", ["jobs", "edition list"])
def test_a_command_that_only_reads_imports_no_server_and_no_writer_of_files(bench, command):
    assert not imported_by(*command.split()) & {"fastapi", "uvicorn", "xlsxwriter", "labbench.sharing"}


@pytest.mark.parametrize("step", COMMANDS)
def test_each_remedy_is_a_command_that_exists(step):
    commands, words = dict(every_command()), spelled(Step(step, "X")).split()
    command = commands.get(" ".join(words[:3])) or commands[" ".join(words[:2])]
    assert not hasattr(command, "commands")
    assert {word for word in words if word.startswith("--")} <= {name for one in command.params for name in one.opts}
