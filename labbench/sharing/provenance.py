"""With what a result was made, and when. Nothing here names a host, a user, a path or a device."""

import hashlib
import json
import os
import platform
import re
import subprocess
from collections.abc import Iterable
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

from pydantic import BaseModel

from db.runs import Run
from labbench import __version__

_SOURCE = Path(__file__).resolve().parents[2]
_DISTRIBUTION = "llm-labbench"


class EngineUsed(BaseModel):
    run: str
    engine: str
    build: str | None
    labbench_version: str
    """The one that made the run, which may be older than the one that reports it."""


class Provenance(BaseModel):
    labbench_version: str
    commit: str | None
    """Of labbench itself, with `-dirty` after it if tracked files had changed."""
    python_version: str
    platform: str
    timestamp_utc: str
    dependency_fingerprint: str
    engines: list[EngineUsed]


def provenance(runs: Iterable[Run]) -> Provenance:
    """The caller leaves it out under `--no-metadata` or the setting `no_metadata`."""
    return Provenance(
        labbench_version=__version__,
        commit=commit_of(_SOURCE) or _installed_commit(),
        python_version=platform.python_version(),
        # A kernel's release can end in the name of whoever built it.
        platform=f"{platform.system()} {re.split(r'[^0-9.]', platform.release())[0]} {platform.machine()}",
        timestamp_utc=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        dependency_fingerprint=_fingerprint(),
        engines=[
            EngineUsed(run=run.name, engine=run.engine, build=_build(run), labbench_version=run.labbench_version)
            for run in runs
        ],
    )


def commit_of(source: Path) -> str | None:
    """Only if `source` is the top of a checkout: an environment may well lie inside the user's own repository."""
    if not ((source / ".git").exists() and (source / "labbench").is_dir()):
        return None
    # Under a hook, git's variables would point it to another repository.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}

    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", "--git-dir=.git", *arguments]
        done = subprocess.run(command, cwd=source, env=environment, capture_output=True, check=True, timeout=20)
        return done.stdout.decode(errors="replace").strip()

    try:
        return git("rev-parse", "HEAD") + ("-dirty" if git("status", "--porcelain", "--untracked-files=no") else "")
    except (OSError, subprocess.SubprocessError):
        return None


def _installed_commit() -> str | None:
    """An installer records it when it installs from a repository's address."""
    for found in metadata.distributions(name=_DISTRIBUTION, path=[str(_SOURCE)]):
        commit: str | None = json.loads(found.read_text("direct_url.json") or "{}").get("vcs_info", {}).get("commit_id")
        return commit
    return None


def _fingerprint() -> str:
    """Of what is installed, which need not be what the lock file says."""
    installed = sorted({f"{each.name}=={each.version}".lower() for each in metadata.distributions()})
    return hashlib.sha256("\n".join(installed).encode()).hexdigest()[:16]


def _build(run: Run) -> str | None:
    """A server words this itself, so whatever could be a path or an address is dropped."""
    return run.engine_build if re.fullmatch(r"[\w .,()+-]{1,100}", run.engine_build or "") else None
