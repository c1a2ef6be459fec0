"""Find llama.cpp's programs, or install conda-forge's build into the cache."""

import os
import re
import shutil
from pathlib import Path

from labbench import conda
from labbench.errors import BadInputError
from labbench.progress import Progress
from labbench.settings import Settings

PACKAGE = "llama.cpp"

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
        str(conda.programs_folder(PACKAGE, settings.cache)),
    ]
    found = shutil.which(name, path=os.pathsep.join(folders))
    return Path(found).resolve() if found else None


def find_program(name: str, settings: Settings, progress: Progress) -> Path:
    return installed_program(name, settings) or conda.install(PACKAGE, settings.cache, progress) / name


def engine_environment() -> dict[str, str]:
    """Our environment, without what would silently change an engine's settings and without our secrets."""
    kept = {name: value for name, value in os.environ.items() if not _WITHHELD.search(name)}
    return kept | {"XDG_CONFIG_HOME": os.devnull}
