"""What Docker Compose makes of our files. `config` needs no Docker engine."""

import json
import os
import shutil
import subprocess

import pytest

from tests.support.optional import ROOT, need

BASE = ("docker-compose.yml",)
WITH_GPU = (*BASE, "docker-compose.gpu.yml")
PASSWORD = "p@ss:/?#%41 &x"


@pytest.fixture(scope="module")
def compose():
    working = (
        command
        for command in (["docker", "compose"], ["docker-compose"])
        if shutil.which(command[0]) and subprocess.run([*command, "version"], capture_output=True).returncode == 0
    )
    return need(next(working, None), "neither `docker compose` nor `docker-compose` is on PATH")


@pytest.fixture
def config(compose, tmp_path):
    """Works on a copy and with a bare environment, so that the developer's own .env and settings play no part."""

    def run(files, dotenv):
        if dotenv is not None:
            (tmp_path / ".env").write_text(dotenv)
        options = [f"--file={shutil.copy(ROOT / name, tmp_path)}" for name in files]
        return subprocess.run(
            [*compose, *options, "config", "--format=json"],
            cwd=tmp_path,
            env={name: os.environ[name] for name in ("PATH", "HOME", "DOCKER_CONFIG") if name in os.environ},
            capture_output=True,
            text=True,
        )

    return run


@pytest.fixture
def services(config):
    def read(files=BASE, dotenv=""):
        result = config(files, f"POSTGRES_PASSWORD='{PASSWORD}'\n{dotenv}")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)["services"]

    return read


@pytest.mark.parametrize("files", [BASE, WITH_GPU], ids=["base", "gpu"])
def test_only_labbench_is_published_and_only_on_loopback(services, files):
    found = services(files)
    assert [(port["host_ip"], port["target"]) for port in found["labbench"]["ports"]] == [("127.0.0.1", 8080)]
    assert "ports" not in found["postgres"]
    assert not any(service.get("privileged") or service.get("network_mode") for service in found.values())


def test_the_gpu_is_reserved_only_with_the_override(services):
    assert "nvidia" not in json.dumps(services()).lower()
    labbench = services(WITH_GPU)["labbench"]
    [device] = labbench["deploy"]["resources"]["reservations"]["devices"]
    assert (device["driver"], device["capabilities"]) == ("nvidia", ["gpu"])
    assert labbench["environment"]["LABBENCH_DEVICE"] == "0"


@pytest.mark.parametrize("dotenv", [None, "POSTGRES_PASSWORD="], ids=["unset", "empty"])
def test_it_refuses_without_a_password(config, dotenv):
    result = config(BASE, dotenv)
    assert result.returncode != 0
    assert "Set POSTGRES_PASSWORD" in result.stderr


def test_the_password_reaches_both_services_outside_the_url(services):
    found = services()
    assert found["postgres"]["environment"]["POSTGRES_PASSWORD"] == PASSWORD
    assert found["labbench"]["environment"]["PGPASSWORD"] == PASSWORD
    assert found["labbench"]["environment"]["LABBENCH_DATABASE_URL"] == "postgresql://labbench@postgres/labbench"


@pytest.mark.parametrize(("dotenv", "folder"), [("", "/tmp"), ("LABBENCH_LOCK_DIR=/srv/locks", "/srv/locks")])
def test_the_device_locks_are_the_hosts(services, dotenv, folder):
    labbench = services(dotenv=dotenv)["labbench"]
    sources = {volume["target"]: volume["source"] for volume in labbench["volumes"]}
    assert sources[labbench["environment"]["LABBENCH_LOCK_DIR"]] == folder
