"""A lab wires the settings, the database and the device together once."""

import copy
import secrets
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from sqlalchemy import Connection

from db import Database
from db.facts import Hardware
from db.machines import Machine
from families import FamilyError
from hardware import Device, hardware_sheet, open_device
from judges import Sandboxes
from labbench.base.errors import BadInputError
from labbench.base.expiry import expire_uploads
from labbench.base.files import write_whole
from labbench.base.progress import Progress
from labbench.base.settings import Settings, load_settings
from labbench.base.tariff import Tariff
from labbench.downloads.toolchains import open_sandboxes


class Lab:
    def __init__(self, settings: Settings | None = None, *, unconfined: bool = False) -> None:
        self._unconfined = unconfined
        self.settings = settings or load_settings()
        # Prompts and replies may be confidential.
        self.settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.tariff = Tariff.of(self.settings)
        url = self.settings.database_url
        home = self.settings.home
        self.db = Database(url.get_secret_value() if url else home / "labbench.db", home / "figures")
        expire_uploads(home)  # after an upgrade has taken in the documents of drafts
        self.loads_db = self.db
        """Where the context search keeps its loads."""

    @property
    def is_shared(self) -> bool:
        """Tell whether the lab is in PostgreSQL, where several machines can work on it."""
        return self.db.file is None

    @cached_property
    def device(self) -> Device:
        return open_device(self.settings.device)

    @cached_property
    def machine_name(self) -> str:
        return self.settings.machine or _kept(self.settings.home / "machine", f"lab-{secrets.token_hex(2)}")

    @property
    def token(self) -> str:
        """It is read each time, so that a changed one takes effect at once."""
        stated = self.settings.token
        with suppress(BadInputError, FamilyError):  # a settings file that is being edited
            stated = load_settings().token if (self.settings.home / "settings.toml").exists() else stated
        if stated:
            return stated.get_secret_value()
        return _kept(self.settings.home / "token", secrets.token_urlsafe(32))

    @cached_property
    def salt(self) -> str:
        """It salts the hashes of answer keys in publications. With it, a short key could be found by trying."""
        return _kept(self.settings.home / "salt", secrets.token_hex(32))

    def guarded(self, guard: Callable[[Connection], None]) -> Self:
        """Give the same lab, in which every write first has to pass the guard."""
        other = copy.copy(self)
        other.db = other.loads_db = self.db.guarded(guard)
        return other

    @contextmanager
    def scratch(self) -> Iterator[Self]:
        """Give the same machine and measured loads, with an empty database that is deleted afterwards."""
        other = copy.copy(self)
        with tempfile.TemporaryDirectory() as folder, closing(Database(Path(folder, "scratch.db"))) as other.db:
            yield other

    def sandboxes(self, progress: Progress) -> Sandboxes:
        return open_sandboxes(self.settings, progress, unconfined=self._unconfined)

    def machine(self, memory_limit_mib: int | None) -> Machine:
        return Machine(self.machine_name, self.device.id, self.device.name, memory_limit_mib or 0)


def hardware_of(device: Device, **more: Any) -> Hardware:
    return Hardware(**hardware_sheet(device), **more)


def _kept(file: Path, first_value: str) -> str:
    """Read the file. If there is none, the first of any racing processes writes it, for its owner's eyes only."""
    if file.exists() and (text := file.read_text().strip()):
        return text
    with suppress(FileExistsError), write_whole(file, private=True) as draft:
        draft.write_text(f"{first_value}\n")
        if file.exists() and not file.read_text().strip():
            file.unlink()
    return file.read_text().strip()
