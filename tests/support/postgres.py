"""A PostgreSQL server of the tests' own, on a socket in its own folder."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.optional import need


@contextmanager
def running_postgres():
    """Gives its folder, and a function that crashes it for as long as its argument runs."""
    folders = [*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)), os.environ["PATH"]]
    initdb = Path(need(shutil.which("initdb", path=os.pathsep.join(folders)), "PostgreSQL is not installed")).resolve()
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory(prefix="labbench-pg-") as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            command = [initdb.with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, capture_output=True, timeout=120)

        call("initdb", "-U", "lab", "-A", "trust", "-E", "UTF8", "--no-sync")
        start = ("pg_ctl", "-l", f"{folder}/log", "-o", f"-k {folder} -c listen_addresses= -c fsync=off", "-w", "start")

        def crash(meanwhile):
            call("pg_ctl", "-m", "immediate", "stop")
            try:
                meanwhile()
            finally:
                call(*start)

        call(*start)
        try:
            yield folder, crash
        finally:
            call("pg_ctl", "-m", "immediate", "stop")
