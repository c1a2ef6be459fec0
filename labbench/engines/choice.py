"""Choose the program that runs a model: the first that is known to be good for it."""

import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from hardware import Device
from labbench.base.errors import BadInputError, FaultError
from labbench.base.progress import Progress
from labbench.base.settings import Settings
from labbench.downloads import engine_builds as builds
from labbench.engines.embedded import Embedded
from labbench.engines.llama_server import LlamaServer, build_of
from labbench.engines.needs import Needs
from labbench.engines.program import Program
from labbench.models.identity import has_found_head
from labbench.models.settings import LocalSettings


class Programs:
    """The programs for one model. There can be two, since the package is slow at whatever the processor computes."""

    def __init__(
        self, name: str, model: LocalSettings, settings: Settings, device: Device, earlier_build: str | None = None
    ) -> None:
        """`earlier_build` is that of a run to resume or imitate. It is kept if it is still here."""
        self._name = name
        self._model = model
        self._settings = settings
        self._device = device
        self._earlier_build = earlier_build or ""
        self._found: dict[bool, Program | None] = {}
        is_speculating = model.draft or model.ngram
        self._oldest_package = builds.OLDEST_PACKAGE_TO_SPECULATE if is_speculating else builds.OLDEST_PACKAGE

    def find_installed(self, launch: LocalSettings, progress: Progress) -> Program | None:
        """None if one must be installed. Raises BadInputError if that would not help."""
        uses_processor = self._uses_processor(launch)
        if uses_processor not in self._found:
            self._found[uses_processor] = self._first_installed(launch, progress)
        return self._found[uses_processor]

    def get(self, launch: LocalSettings, progress: Progress) -> Program:
        program = self.find_installed(launch, progress) or self._install(launch, progress)
        self._found[self._uses_processor(launch)] = program
        return program

    def _first_installed(self, launch: LocalSettings, progress: Progress) -> Program | None:
        if launch.engine == "llama-cpp-python":
            return Embedded(self._device)
        if own := builds.own_program(builds.SERVER, self._settings):
            if self._settings.llama_server:
                return self._insist_on(own, launch, "Name another in LABBENCH_LLAMA_SERVER, or unset that.")
            if server := self._try(own, launch, progress):
                return server
        for executable in builds.every_installed_server(self._settings):
            if self._made_the_earlier_run(executable):
                return self._open(executable)
        packaged = builds.packaged_server(self._settings, self._oldest_package)
        if packaged and not self._uses_processor(launch) and (server := self._try(packaged, launch, progress)):
            return server
        compiled = builds.compiled_server(self._settings, self._device)
        return self._insist_on(compiled, launch) if compiled else None

    def _install(self, launch: LocalSettings, progress: Progress) -> Program:
        if not self._uses_processor(launch) and not builds.packaged_server(self._settings, self._oldest_package):
            packaged = builds.install_package(self._settings, self._oldest_package, progress)
            if packaged is None:
                progress.tell("conda-forge has no llama.cpp for this GPU that is new enough, so it is compiled.")
            elif server := self._try(packaged, launch, progress):
                return server
        return self._insist_on(builds.compile_server(self._settings, self._device, progress), launch)

    def _try(self, executable: Path, launch: LocalSettings, progress: Progress) -> LlamaServer | None:
        needs = replace(self._needs, settings=launch)
        try:
            server = self._open(executable)
            lack = server.shortcoming(needs) or _loses_confidence(server, launch)
        except FaultError as fault:  # it does not even start
            lack = f"{' '.join(str(fault).split()).rstrip('.')}."
        if lack:
            progress.warn(f"{lack} labbench uses another build.")
            return None
        return server

    def _insist_on(
        self,
        executable: Path,
        launch: LocalSettings,
        remedy: str = "For the newest build, run `labbench doctor --update-engine`.",
    ) -> LlamaServer:
        server = self._open(executable)
        if lack := server.shortcoming(replace(self._needs, settings=launch)):
            without = ' To do without the draft, state draft = "none".' if launch.draft else ""
            raise BadInputError(f"{lack} {remedy}{without}")
        return server

    @cached_property
    def _needs(self) -> Needs:
        return Needs.of(self._name, self._model)

    def _open(self, executable: Path) -> LlamaServer:
        return LlamaServer(executable, self._device, self._earlier_build)

    def _uses_processor(self, launch: LocalSettings) -> bool:
        return launch.uses_processor(has_gpu=self._device.is_gpu)

    def _made_the_earlier_run(self, executable: Path) -> bool:
        if not self._earlier_build:
            return False
        try:
            # An outside agent's version stands before the engine's.
            return self._earlier_build.endswith(build_of(executable, self._device, self._earlier_build))
        except FaultError:
            return False  # a build for a driver that is gone


def _loses_confidence(server: LlamaServer, launch: LocalSettings) -> str | None:
    """A head that nobody asked for is not worth another build. It is tried when the model is launched."""
    # A small number counts the commits of a shallow clone, and tells nothing.
    number = re.search(r"(?:^|\(build )(\d{4,})\b", server.build)
    is_old = number is not None and int(number[1]) < builds.OLDEST_PACKAGE_TO_SPECULATE
    if is_old and (launch.draft or launch.ngram) and not has_found_head(launch):
        return f"Build {server.build} gives no probability for a speculated token, so there would be no gate."
    return None
