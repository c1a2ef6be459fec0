"""Find and install llama.cpp's programs: the user's own, conda-forge's package, or a build for this machine."""

import mmap
import os
import re
import shutil
from pathlib import Path

from hardware import Device
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.base.settings import Settings
from labbench.downloads import conda
from labbench.downloads.llama_build import SOUND_CUDA, UNSOUND_CUDA, build_name, compile_llama

SERVER = "llama-server"
OLDEST_PACKAGE = 9222
"""The oldest build that is known to take all our flags."""
OLDEST_PACKAGE_TO_SPECULATE = 10574
"""Earlier builds give no probability for a speculated token, so there would be no gate."""

_PACKAGE = "llama.cpp"
# nvcc signs its kernels. Compression may take the repeated "13.2" out, and the release after these two is sound.
_UNSOUND_SIGNATURE = re.compile(rb"release 13\.2, V(?:13\.2)?\.(?:51|78)")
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
    """The first that a model wholly on this device would be tried on, if it is here already."""
    packaged = packaged_server(settings, OLDEST_PACKAGE) if device.is_gpu else None
    return own_program(SERVER, settings) or packaged or compiled_server(settings, device)


def packaged_server(settings: Settings, oldest: int) -> Path | None:
    """The installed package's, if that is for CUDA and new enough."""
    server = (conda.programs_folder(_PACKAGE, settings.cache) / SERVER).resolve()
    package = package_of(server)
    if package is None or not package.build.startswith("cuda") or is_miscompiled(server):
        return None
    return None if package.version.isdigit() and int(package.version) < oldest else server


def compiled_server(settings: Settings, device: Device) -> Path | None:
    server = (conda.programs_folder(build_name(device.cuda_architecture()), settings.cache) / SERVER).resolve()
    return server if server.exists() and not is_miscompiled(server) else None


def every_installed_server(settings: Settings) -> list[Path]:
    """Also those that an update has replaced. A build for another processor is left out."""
    names = (_PACKAGE, f"{build_name(None)}*")
    servers = (path for name in names for path in sorted(settings.cache.glob(f"{name}/build-*/bin/{SERVER}")))
    return [server for server in servers if not is_miscompiled(server)]


def package_of(server: Path) -> conda.Package | None:
    return conda.installed_package(_PACKAGE, server)


def compiler_of(server: Path) -> str | None:
    """Give the version of CUDA that built it, if it is in a conda environment."""
    if package := package_of(server):
        cuda = re.match(r"cuda(\d+)(\d)_", package.build)
        return f"{cuda[1]}.{cuda[2]}" if cuda else None
    nvcc = conda.installed_package("cuda-nvcc", server)
    return ".".join(nvcc.version.split(".")[:2]) if nvcc else None


def is_miscompiled(server: Path) -> bool:
    return compiler_of(server) == UNSOUND_CUDA


def holds_miscompiled_kernels(server: Path) -> bool:
    """For a build of the user's own, whose kernels are in the program or in a library near it."""
    folder = server.resolve().parent
    libraries = [*folder.glob("libggml-cuda.so"), *folder.parent.glob("lib*/libggml-cuda.so")]
    for file in (server, *libraries):
        with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content:
            if _UNSOUND_SIGNATURE.search(content):
                return True
    return False


def install_package(settings: Settings, oldest: int, progress: Progress) -> Path | None:
    """Install the newest CUDA package, unless conda-forge has none from that build on for this driver."""
    # Left to itself, the solver may choose a processor build.
    packages = [f"{_PACKAGE} >={oldest} cuda*", SOUND_CUDA]
    try:
        return conda.install(_PACKAGE, settings.cache, progress, packages=packages, update=True) / SERVER
    except conda.NoPackageError:
        return None


def compile_server(settings: Settings, device: Device, progress: Progress, *, update: bool = False) -> Path:
    architecture = device.cuda_architecture()
    current = conda.programs_folder(build_name(architecture), settings.cache)
    if is_miscompiled(current / SERVER):
        current.parent.unlink(missing_ok=True)
    return compile_llama(settings.cache, architecture, progress, update=update) / SERVER


def update_servers(settings: Settings, device: Device, progress: Progress) -> None:
    has_package = device.is_gpu and install_package(settings, OLDEST_PACKAGE, progress)
    if not has_package or compiled_server(settings, device):
        compile_server(settings, device, progress, update=True)


def packaged_program(name: str, settings: Settings, progress: Progress) -> Path:
    """For work whose speed is not measured, and that should not wait for a compiler."""
    return conda.install(_PACKAGE, settings.cache, progress) / name


def engine_environment() -> dict[str, str]:
    """Our environment, without what would silently change an engine's settings and without our secrets."""
    kept = {name: value for name, value in os.environ.items() if not _WITHHELD.search(name)}
    return kept | {"XDG_CONFIG_HOME": os.devnull}
