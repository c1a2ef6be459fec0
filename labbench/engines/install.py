"""Find llama.cpp's programs, or install conda-forge's build into the cache."""

import asyncio
import os
import re
import shutil
import tempfile
from pathlib import Path

from labbench.errors import BadInputError, FaultError
from labbench.models.files import require_space, sole_writer
from labbench.progress import Progress
from labbench.settings import Settings

_INSTALL_BYTES = 1_500_000_000
_INSTALL_SECONDS = 3600
_WITHHELD = re.compile(r"^(LLAMA|GGML|LABBENCH)_|KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)


def installed_program(name: str, settings: Settings) -> Path | None:
    """From the setting, else PATH, else the build that labbench installed."""
    if settings.llama_server:
        if not (settings.llama_server.is_file() and os.access(settings.llama_server, os.X_OK)):
            raise BadInputError(f"LABBENCH_LLAMA_SERVER names {settings.llama_server}, which is not a program.")
        if name == "llama-server":
            return settings.llama_server
    folders = [
        *([str(settings.llama_server.parent)] if settings.llama_server else []),
        os.environ.get("PATH", ""),
        str(settings.cache / "llama.cpp" / "current" / "bin"),
    ]
    found = shutil.which(name, path=os.pathsep.join(folders))
    return Path(found).resolve() if found else None


def find_program(name: str, settings: Settings, progress: Progress) -> Path:
    return installed_program(name, settings) or install(settings, progress) / "bin" / name


def install(settings: Settings, progress: Progress, *, update: bool = False) -> Path:
    """Install the newest build, unless there is one. An update leaves the old build to any job that is using it."""
    root = settings.cache / "llama.cpp"
    current = root / "current"
    with sole_writer(root / "lock", "llama.cpp", progress):
        if update or not current.exists():
            require_space(root, _INSTALL_BYTES, "Installing llama.cpp")
            progress.begin("installing", "llama.cpp from conda-forge")
            # Conda packages are bound to the folder that they were installed in, so only the link is moved.
            prefix = Path(tempfile.mkdtemp(prefix="build-", dir=root))
            try:
                asyncio.run(asyncio.wait_for(_install(prefix, settings.cache / "conda"), _INSTALL_SECONDS))
            except BaseException as error:
                shutil.rmtree(prefix, ignore_errors=True)
                if not isinstance(error, Exception):
                    raise
                raise FaultError(
                    f"Cannot install llama.cpp from conda-forge: {error or 'it took too long'}. "
                    "Check the network, or put your own llama-server on PATH."
                ) from error
            prefix.chmod(0o755)
            (prefix / "link").symlink_to(prefix.name)
            (prefix / "link").replace(current)
    return current.resolve()


def engine_environment() -> dict[str, str]:
    """Our environment, without what would silently change an engine's settings and without our secrets."""
    kept = {name: value for name, value in os.environ.items() if not _WITHHELD.search(name)}
    return kept | {"XDG_CONFIG_HOME": os.devnull}


async def _install(prefix: Path, cache: Path) -> None:
    import rattler

    # The virtual packages tell the solver of the CUDA driver, so that it can choose a CUDA build.
    records = await rattler.solve(
        ["conda-forge"],
        ["llama.cpp"],
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)
