"""Search for the context on a real engine. Every undisturbed load is stored, and later searches start from them."""

from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial

from db import machines
from db.facts import Fit, TriedLoad
from hardware import STEADY_MIB, STEP_TOKENS, Device, Load, find_context
from labbench.base.errors import BadInputError
from labbench.base.hashes import digest
from labbench.engines.local import Launcher, LocalEngine
from labbench.engines.process import OutOfMemoryError
from labbench.lab import Lab
from labbench.models.settings import Launch
from labbench.runs.context_load import measure

_METHOD = 2  # loads that were measured in another way are not used


class FitsNowhereError(BadInputError):
    pass


class ContextSearch:
    def __init__(self, lab: Lab, launcher: Launcher, *, whole: bool = False, fresh: bool = False) -> None:
        """With `whole`, every context is filled to its end. With `fresh`, no stored load is used."""
        self._lab = lab
        self._whole = whole
        self._fresh = fresh
        self._last_overflow: OutOfMemoryError | None = None
        self.launcher = launcher
        self.engine: LocalEngine | None = None
        """The last load's, if a search left it running."""

    def known(self) -> list[Load]:
        with self._lab.loads_db.read() as connection:
            loads = [] if self._fresh else [Load(**load) for load in machines.loads_of(connection, self._setup())]
        return [replace(load, bound_mib=None) for load in loads] if self._whole else loads

    def largest_context(self, cap: int | None) -> int:
        """Give the largest that the model and the caps allow, whatever the memory."""
        model = self.launcher.model
        trained = model.weights.header.context_tokens
        if not trained or trained < STEP_TOKENS:
            raise BadInputError(f"{model.weights.path} is not a language model with a context of 256 tokens or more.")
        return min(trained, model.settings.max_context or trained, cap or trained)

    def holds(self, context_tokens: int) -> bool:
        budget = self.launcher.calibration.budget_mib
        proofs = [load.fits(budget) for load in self.known() if load.context_tokens == context_tokens]
        if proofs and proofs[-1] is not None:
            return proofs[-1]
        return bool(self._measure(context_tokens, budget=budget).fits(budget))

    def find(self, cap: int | None, keep: ExitStack | None = None) -> Fit:
        """With `keep`, the engine of a load that ends the search may be left running on it."""
        top, budget = self.largest_context(cap), None
        known = loads = self.known()
        # A desktop that grows lowers the budget. The loads so far still hold, so going round again costs few more.
        while budget != self.launcher.calibration.budget_mib:
            budget = self.launcher.calibration.budget_mib
            load_once = partial(self._measure, budget=budget, keep=keep, top=top)
            best, loads = find_context(load_once, max_tokens=top, budget_mib=budget, known=loads)
        assert budget is not None
        if best is None or best.peak_memory_mib is None:
            needed = min(loads, key=lambda load: load.context_tokens).peak_memory_mib
            raise self.fits_nowhere(needed or self._last_overflow)
        reached_top = best.context_tokens + STEP_TOKENS > top
        top_is = "model" if top == self.launcher.model.weights.header.context_tokens else "cap"
        return Fit(
            context_tokens=best.context_tokens,
            budget_mib=budget,
            peak_memory_mib=best.peak_memory_mib,
            filled_tokens=best.filled_tokens,
            bound_mib=best.bound_mib,
            limited_by=top_is if reached_top else "memory",
            loads=[
                TriedLoad(
                    context_tokens=load.context_tokens,
                    peak_memory_mib=load.peak_memory_mib,
                    fits=load.fits(budget),
                    filled_tokens=load.filled_tokens,
                    remembered=any(load is stored for stored in known),
                )
                for load in loads
            ],
            cpu_expert_layers=None,
        )

    def fits_nowhere(self, evidence: float | OutOfMemoryError | None) -> FitsNowhereError:
        calibration = self.launcher.calibration
        need = f"needs {evidence:,.0f} MiB" if isinstance(evidence, float) else "runs out of memory"
        remedy = "Choose a smaller quantisation"
        if calibration.budget_mib == calibration.limit_mib:
            remedy += ", or raise the memory limit"
        elif calibration.device.is_gpu:
            remedy += ", or put fewer gpu_layers on the GPU"
        if self.launcher.model.drafting:
            remedy += '. Its draft takes memory too, unless you state draft = "none"'
        return FitsNowhereError(
            f"{self.launcher.model.name} {need} at the smallest context, {STEP_TOKENS} tokens; the budget is "
            f"{calibration.budget_mib:,} MiB. {remedy}."
            + (f"\n{evidence}" if isinstance(evidence, OutOfMemoryError) else "")
        )

    def record_overflow(self, context_tokens: int) -> None:
        """Record that a context which was proved once now fails to load."""
        load = Load(context_tokens, 0, None, self.launcher.calibration.free_mib)
        if self.launcher.recalibrate() >= -STEADY_MIB:
            self._store(load)

    def _measure(self, context_tokens: int, *, budget: int, keep: ExitStack | None = None, top: int = 0) -> Load:
        # Only the largest context is known to be the last load while its engine still runs.
        is_top = context_tokens + STEP_TOKENS > top
        measured = measure(self.launcher, context_tokens, budget, whole=self._whole, keep=keep if is_top else None)
        self.engine, self._last_overflow = measured.engine, measured.overflow or self._last_overflow
        if measured.is_clean:
            self._store(measured.load)
        return measured.load

    def _store(self, load: Load) -> None:
        with self._lab.loads_db.write() as connection:
            machines.add_load(connection, self._setup(), asdict(load))
            self.launcher.progress.on_store(connection)

    def _setup(self) -> str:
        model, device = self.launcher.model, self.launcher.calibration.device
        hashes = {key: file.sha256 for key, file in model.files.items()}
        return setup_hash(self._lab, device, self.launcher.program.build, model.settings, hashes, model.slots)


def setup_hash(
    lab: Lab, device: Device, build: str, settings: Launch, file_hashes: dict[str, str], slots: int = 1
) -> str:
    """Name all that a load's memory depends on. Loads are stored under this."""
    launch = settings.model_dump(include=set(Launch.model_fields))
    launch |= {"slots": slots} if slots > 1 else {}
    return digest([launch | file_hashes, build, lab.machine_name, device.id, device.driver(), _METHOD])
