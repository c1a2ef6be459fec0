"""Find what earlier context searches have measured of a model, without loading it."""

from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from db import machines
from hardware import Load
from labbench.base.errors import BadInputError, FaultError
from labbench.downloads.engine_builds import SERVER, every_installed_server, own_program
from labbench.engines.embedded import Embedded
from labbench.engines.llama_server import build_of
from labbench.lab import Lab
from labbench.models.settings import Launch
from labbench.runs.context_search import setup_hash


class Measurement(NamedTuple):
    fits: bool
    memory_mib: float | None
    """None if the engine ran out of memory."""
    context_tokens: int


class KnownLoads:
    def __init__(self, lab: Lab, budget_mib: int) -> None:
        self._lab = lab
        self._budget_mib = budget_mib

    def measurement(self, launch: Launch, file_hashes: dict[str, str], working_tokens: int) -> Measurement | None:
        """Give the largest context that is proved to fit. None if the loads leave open whether the working one does."""
        for build in self._server_builds if launch.engine == "llama-server" else self._embedded_builds:
            setup = setup_hash(self._lab, self._lab.device, build, launch, file_hashes)
            with self._lab.loads_db.read() as connection:
                loads = [Load(**load) for load in machines.loads_of(connection, setup)]
            if measurement := self._settled_by(loads, working_tokens):
                return measurement
        return None

    def _settled_by(self, loads: list[Load], working_tokens: int) -> Measurement | None:
        latest = {load.context_tokens: load for load in loads if load.fits(self._budget_mib) is not None}
        fitting = [tokens for tokens, load in latest.items() if load.fits(self._budget_mib)]
        too_large = [tokens for tokens in latest if tokens not in fitting]
        if max(fitting, default=0) < working_tokens and not any(tokens <= working_tokens for tokens in too_large):
            return None
        load = latest[max(fitting) if fitting else min(too_large)]
        return Measurement(bool(fitting), load.peak_memory_mib, load.context_tokens)

    @cached_property
    def _server_builds(self) -> list[str]:
        builds = []
        with suppress(BadInputError):  # the setting names no program
            own = own_program(SERVER, self._lab.settings)
            for executable in [own] if own else reversed(every_installed_server(self._lab.settings)):
                with suppress(FaultError):  # a build for a driver that is gone
                    builds.append(build_of(executable, self._lab.device))
        return builds

    @cached_property
    def _embedded_builds(self) -> list[str]:
        try:
            return [Embedded(self._lab.device).build]
        except (BadInputError, FaultError):
            return []
