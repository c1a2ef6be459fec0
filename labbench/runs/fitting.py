"""The context search against a real engine. Every load is stored, and later searches start from them."""

from dataclasses import asdict, dataclass
from typing import Literal

from db import machines
from hardware import STEP_TOKENS, Load, find_context
from labbench.engines.local import DisturbedError, Rig
from labbench.engines.process import OutOfMemoryError
from labbench.errors import BadInputError
from labbench.lab import Lab
from labbench.models.identity import digest
from labbench.models.settings import Launch


@dataclass(frozen=True, slots=True)
class Fit:
    context_tokens: int
    budget_mib: int
    peak_memory_mib: float
    filled_tokens: int
    limited_by: Literal["model", "memory", "cap"]
    loads: list[dict[str, int | float | bool | None]]


class Fitter:
    def __init__(self, lab: Lab, rig: Rig) -> None:
        self._lab = lab
        self._rig = rig
        self._last_overflow: OutOfMemoryError | None = None
        model, device = rig.model, rig.calibration.device
        launch = model.settings.model_dump(include=set(Launch.model_fields))
        files = {key: file.sha256 for key, file in model.files.items()}
        self._setup = digest([launch | files, rig.program.build, lab.machine_name, device.id, device.driver()])

    def known(self) -> list[Load]:
        with self._lab.db.read() as connection:
            return [Load(**load) for load in machines.loads_of(connection, self._setup)]

    def search(self, *, cap: int | None, depth_tokens: int | None, fresh: bool = False) -> Fit:
        """Without a depth, each context is filled to its end."""
        model, budget = self._rig.model, self._rig.calibration.budget_mib
        trained = model.weights.header.context_tokens
        if not trained or trained < STEP_TOKENS:
            raise BadInputError(f"{model.weights.path} is not a language model with a context of 256 tokens or more.")
        top = min(trained, model.settings.max_context or trained, cap or trained)
        depth = depth_tokens or top
        known = [] if fresh else self.known()
        best, loads = find_context(
            lambda tokens: self._measure(tokens, min(depth, tokens)),
            max_tokens=top,
            budget_mib=budget,
            depth_tokens=depth,
            known=known,
        )
        if best is None or best.peak_memory_mib is None:
            needed = min(loads, key=lambda load: load.context_tokens).peak_memory_mib
            raise self.fits_nowhere(needed or self._last_overflow)
        reached_top = best.context_tokens + STEP_TOKENS > top
        return Fit(
            best.context_tokens,
            budget,
            best.peak_memory_mib,
            best.filled_tokens,
            ("model" if top == trained else "cap") if reached_top else "memory",
            [
                {
                    "context_tokens": load.context_tokens,
                    "peak_memory_mib": load.peak_memory_mib,
                    "fits": load.fits(budget, depth),
                    "filled_tokens": load.filled_tokens,
                    "remembered": any(load is each for each in known),
                }
                for load in loads
            ],
        )

    def fits_nowhere(self, evidence: float | OutOfMemoryError | None) -> BadInputError:
        calibration = self._rig.calibration
        need = f"needs {evidence:,.0f} MiB" if isinstance(evidence, float) else "runs out of memory"
        limited = calibration.budget_mib == calibration.limit_mib
        return BadInputError(
            f"{self._rig.model.name} {need} at the smallest context, {STEP_TOKENS} tokens; the budget is "
            f"{calibration.budget_mib:,} MiB. Choose a smaller quantisation"
            f"{', or raise the memory limit' if limited else ', or put fewer gpu_layers on the GPU'}."
            + (f"\n{evidence}" if isinstance(evidence, OutOfMemoryError) else "")
        )

    def record_overflow(self, context_tokens: int) -> None:
        """For a context that was proved once, and now fails to load."""
        self._store(Load(context_tokens, 0, None, self._rig.calibration.free_mib), intruded=False)

    def _measure(self, context_tokens: int, depth: int) -> Load:
        rig = self._rig
        rig.progress.begin("fitting", f"loading {context_tokens:,} tokens")
        filled, peak, intruded = 0, None, False
        try:
            with rig.start(context_tokens) as engine:
                engine.warm_up()
                # One batch shows most overflows, and spares the long wait for a context that cannot win.
                for filled in sorted({min(depth, rig.model.settings.micro_batch_tokens + 8), depth}):
                    rig.progress.begin("fitting", f"filling {filled:,} of {context_tokens:,} tokens")
                    engine.fill(filled)
                    usage = engine.sampler.usage()
                    peak, intruded = usage.peak_memory_mib, usage.intruded
                    if peak > rig.calibration.budget_mib:
                        break
        except OutOfMemoryError as error:
            peak, self._last_overflow = None, error
        return self._store(Load(context_tokens, filled, peak, rig.calibration.free_mib), intruded=intruded)

    def _store(self, load: Load, *, intruded: bool) -> Load:
        # Stored, a disturbed load would shrink this model's context in every later run.
        if intruded or not self._rig.calibration.is_released():
            raise DisturbedError(
                "Another program took memory on the device during the context search. Stop it and repeat the command."
            )
        with self._lab.db.write() as connection:
            machines.add_load(connection, self._setup, asdict(load))
            self._rig.progress.on_store(connection)
        return load
