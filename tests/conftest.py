import os
import shutil
import signal
import uuid

import psycopg
import pytest

from db import Database, database
from hardware import Host
from judges import SandboxError
from labbench.base.progress import Progress
from labbench.base.settings import load_settings
from labbench.downloads.engine_builds import SERVER, installed_server, packaged_program
from labbench.downloads.toolchains import find_tool, open_sandboxes
from tests.support.bench import Bench
from tests.support.endpoint import Endpoint
from tests.support.native import build_library
from tests.support.optional import long, need
from tests.support.postgres import running_postgres

pytest_plugins = ["tests.support.fleet", "tests.support.sums"]


def pytest_configure():
    # A shell starts its background jobs with SIGINT ignored, and every process under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """Copying it is quicker than running the migrations for each test."""
    Database(file := tmp_path_factory.mktemp("empty") / "labbench.db").close()
    return file


@pytest.fixture(autouse=True)
def _commits_do_not_wait_for_the_disk(monkeypatch):
    """That wait is a quarter of the suite's time, and no test cuts the power. Child processes still wait."""
    configure = database._configure_sqlite

    def without_waiting(connection, record):
        configure(connection, record)
        connection.execute("PRAGMA synchronous = OFF")

    monkeypatch.setattr(database, "_configure_sqlite", without_waiting)


@pytest.fixture
def bench(tmp_path, monkeypatch, empty_database):
    """On SQLite and the processor, with the scripted engine."""
    made = Bench(tmp_path, monkeypatch)
    shutil.copy(empty_database, made.home)
    yield made
    made.close()


@pytest.fixture
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def endpoint():
    made = Endpoint()
    yield made
    made.close()


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres, bench):
    """Of an empty database."""
    folder, name = postgres[0], f"lab_{uuid.uuid4().hex}"

    def administer(statement):
        with psycopg.connect(host=folder, user="lab", dbname="postgres", autocommit=True) as admin:
            admin.execute(statement)

    administer(f"CREATE DATABASE {name}")
    yield f"postgresql://lab@/{name}?host={folder}"
    bench.close()
    administer(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=long)])
def either_database(request, bench):
    """Runs a test that uses `bench` once on each database."""
    if request.param == "postgres":
        bench.set(database_url=request.getfixturevalue("postgres_url"))


@pytest.fixture(scope="session")
def user_cache():
    return load_settings().cache


@pytest.fixture(scope="session")
def real_server():
    """The compiled one if it is there, since no test should wait for a compiler."""
    settings = load_settings()
    return installed_server(settings, Host()) or packaged_program(SERVER, settings, Progress())


@pytest.fixture
def real_engine(user_cache, real_server, bench):
    """The real llama-server and starter model. They are fetched once, into the user's cache."""
    bench.set(cache=user_cache, llama_server=real_server)


@pytest.fixture(scope="session")
def toolchain_folder(tmp_path_factory):
    """bubblewrap and Node, from PATH or the user's cache, so that no test installs its own."""
    folder, settings = tmp_path_factory.mktemp("toolchain"), load_settings()
    try:
        open_sandboxes(settings, Progress()).versions(["python", "node"])
    except SandboxError as error:
        need(False, str(error))
    for name in ("bwrap", "node"):
        (folder / name).symlink_to(find_tool(settings, Progress(), name))
    return folder


@pytest.fixture
def sandbox(toolchain_folder, bench, monkeypatch):
    """Commands can judge code. Its value is a workshop, for tests of the judges themselves."""
    monkeypatch.setenv("PATH", f"{toolchain_folder}:{os.environ['PATH']}")
    return open_sandboxes(load_settings(), Progress())


@pytest.fixture(scope="session")
def nvml_folder(tmp_path_factory):
    return build_library("nvml_stub.c", tmp_path_factory.mktemp("nvml") / "libnvidia-ml.so.1").parent


@pytest.fixture
def gpu(nvml_folder, bench, monkeypatch):
    """The folder of a stub card with 8,192 MiB, of which 300 are reserved. Only spawned processes see it."""
    card = bench.write("gpu/total", "8192").parent
    (card / "millijoules").write_text("1000")
    monkeypatch.setenv("STUB_GPU", str(card))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(nvml_folder))
    bench.set(device="auto")
    return card
