"""Choose llama.cpp's programs: the user's own, else conda-forge's package, or a build for this processor."""

import os
import re
import shutil
from pathlib import Path

from hardware import Device
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.base.settings import Settings
from labbench.downloads import conda
from labbench.downloads.llama_build import build_name, compile_llama

SERVER = "llama-server"

_PACKAGE = "llama.cpp"
_WITHHELD = re.compile(r"^(LLAMA|GGML|LABBENCH)_|KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)


def own_program(name: str, settings: Settings) -> Path | None:
    """From the setting, else PATH."""
    if settings.llama_server:
        if not (settings.llama_server.is_file() and os.access(settings.llama_server, os.X_OK)):
            raise BadInputError(f"LABBENCH_LLAMA_SERVER names {settings.llama_server}, which is not a program.")
        if name == SERVER:
            return settings.llama_server
    folders = [*([str(settings.llama_server.parent)] if settings.llama_server else []), os.environ.get("PATH", "")]
    found = shutil.which(name, path=os.pathsep.join(folders))
    return Path(found).resolve() if found else None


def installed_server(settings: Settings, device: Device) -> Path | None:
    """The one that a model wholly on this device would get, if it is here already."""
    ours = conda.programs_folder(_PACKAGE if device.is_gpu else build_name(None), settings.cache) / SERVER
    is_usable = ours.exists() and (not device.is_gpu or _package_has_cuda(settings.cache))
    return own_program(SERVER, settings) or (ours.resolve() if is_usable else None)


def every_installed_server(settings: Settings) -> list[Path]:
    """Also those that an update has replaced. A build for another processor is left out."""
    names = (_PACKAGE, f"{build_name(None)}*")
    return [path for name in names for path in sorted(settings.cache.glob(f"{name}/build-*/bin/{SERVER}"))]


def install_server(
    settings: Settings, device: Device, progress: Progress, *, uses_processor: bool, update: bool = False
) -> Path:
    cache = settings.cache
    if uses_processor:
        return compile_llama(cache, device.cuda_architecture(), progress, update=update) / SERVER
    # Left to itself, the solver may choose a processor build.
    update = update or not _package_has_cuda(cache)
    return conda.install(_PACKAGE, cache, progress, packages=[f"{_PACKAGE} * cuda*"], update=update) / SERVER


def update_servers(settings: Settings, device: Device, progress: Progress) -> None:
    install_server(settings, device, progress, uses_processor=not device.is_gpu, update=True)
    if device.is_gpu and any(settings.cache.glob(f"{build_name(None)}-sm*/current")):
        install_server(settings, device, progress, uses_processor=True, update=True)


def packaged_program(name: str, settings: Settings, progress: Progress) -> Path:
    """For work whose speed is not measured, and that should not wait for a compiler."""
    return conda.install(_PACKAGE, settings.cache, progress) / name


def engine_environment() -> dict[str, str]:
    """Our environment, without what would silently change an engine's settings and without our secrets."""
    kept = {name: value for name, value in os.environ.items() if not _WITHHELD.search(name)}
    return kept | {"XDG_CONFIG_HOME": os.devnull}


def _package_has_cuda(cache: Path) -> bool:
    return any(conda.programs_folder(_PACKAGE, cache).parent.glob(f"conda-meta/{_PACKAGE}-*-cuda*.json"))
