"""Read the lab's settings from LABBENCH_* variables, then `settings.toml` in the home folder, then the defaults."""

import os
import re
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

import platformdirs
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from families import explain_invalid, read_toml
from labbench.base.errors import BadInputError

_UNITS = {"mib": 1024**2, "gib": 1024**3, "tib": 1024**4, "mb": 1000**2, "gb": 1000**3, "tb": 1000**4}


def parse_size_mib(text: object) -> int:
    match = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) *([mgt]i?b)", str(text).strip().lower())
    mib = int(Decimal(match[1]) * _UNITS[match[2]] / 1024**2) if match else 0
    if not 0 < mib < 2**31:
        raise ValueError("Write a size with its unit, such as 15.4GiB or 260MiB")
    return mib


def _absolute(path: Path) -> Path:
    return path.expanduser().absolute()


def _names_one(machine: str) -> str:
    if machine in ("any", "all"):
        raise ValueError("That word chooses among machines. Use another name")
    return machine


def _split_paths(value: Any) -> Any:
    return [path for path in value.split(os.pathsep) if path] if isinstance(value, str) else value


_Folder = Annotated[Path, AfterValidator(_absolute)]
_Seconds = Annotated[float, Field(gt=0)]
_Amount = Annotated[float, Field(ge=0, le=1e12, allow_inf_nan=False)]


class Workload(BaseModel):
    """This is what a family's work takes by hand, for the monthly figures."""

    volume: Annotated[int, Field(gt=0, le=10**12)] | None = None
    """Items a month."""
    manual_minutes: _Amount | None = None
    review_minutes: _Amount | None = None
    hourly_cost: _Amount | None = None
    hardware_price: _Amount | None = None
    catch_rate: Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)] | None = None
    """The share of the errors that a person who checks finds."""
    error_cost: _Amount | None = None
    """Of one error that nobody finds."""


class FamilyWorkload(Workload, extra="forbid"):
    """One family differs from the rest in these figures."""

    hardware_price: None = None


class Settings(BaseSettings, Workload):
    model_config = SettingsConfigDict(env_prefix="LABBENCH_", env_ignore_empty=True, extra="forbid")

    home: _Folder
    cache: _Folder = Field(default_factory=lambda: platformdirs.user_cache_path("labbench"))
    database_url: SecretStr | None = None
    machine: Annotated[str, Field(pattern=r"^[\w. -]+$", max_length=60), AfterValidator(_names_one)] | None = None
    device: str = "auto"
    memory_limit: Annotated[int, BeforeValidator(parse_size_mib)] | None = None
    idle_mib: Annotated[int, Field(ge=0)] | None = None
    # Not the user's temporary folder: every labbench on the machine must find the same locks.
    lock_dir: _Folder = Path("/tmp")
    llama_server: _Folder | None = None
    model_dirs: Annotated[list[_Folder], NoDecode, BeforeValidator(_split_paths)] = []
    watch_dirs: Annotated[list[_Folder] | None, NoDecode, BeforeValidator(_split_paths)] = None
    sandbox_dirs: Annotated[list[_Folder], NoDecode, BeforeValidator(_split_paths)] = []
    token: SecretStr | None = None
    webhook_url: SecretStr | None = None
    electricity_price: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    currency: Annotated[str, Field(pattern=r"^[^\s\d]{1,8}$")] | None = None
    workloads: dict[str, FamilyWorkload] = {}
    signing_key: _Folder | None = None
    no_metadata: bool = False
    load_seconds: _Seconds = 900
    prefill_seconds: _Seconds = 900
    stall_seconds: _Seconds = 180
    worker_silence_seconds: _Seconds = 30
    device_wait_seconds: _Seconds = 86_400
    try_seconds: _Seconds = 300

    @classmethod
    def settings_customise_sources(cls, settings_cls: Any, **sources: Any) -> Any:  # type: ignore[override]
        return sources["env_settings"], sources["init_settings"]


def load_settings() -> Settings:
    home = _absolute(Path(os.environ.get("LABBENCH_HOME") or platformdirs.user_data_path("labbench")))
    file = home / "settings.toml"
    stated = read_toml(file, exact_numbers=False) if file.exists() else {}
    try:
        return Settings(**{"model_dirs": [home / "models"], **stated, "home": home})
    except ValidationError as error:
        variable = f"LABBENCH_{str(error.errors()[0]['loc'][0]).upper()}"
        place = variable if os.environ.get(variable) else file
        raise BadInputError(explain_invalid(place, error, Settings.model_fields)) from None
