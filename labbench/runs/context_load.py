"""Make one load of the context search: fill an engine until it is known whether it fits, and check the reading."""

from contextlib import ExitStack
from dataclasses import dataclass, replace

from hardware import HEADROOM_MIB, STEADY_MIB, Load, Reading, bound_when_full, fill_depths
from labbench.engines.local import DisturbedError, Launcher, LocalEngine
from labbench.engines.process import OutOfMemoryError

_TRIES = 3
_SAME_PEAK = 1.005
_QUICK_FILL_TOKENS = 1024


@dataclass(frozen=True, slots=True)
class Measured:
    load: Load
    is_clean: bool
    """Whether no other program can have changed the reading, so that later searches may rely on it."""
    overflow: OutOfMemoryError | None = None
    engine: LocalEngine | None = None
    """Still running, for the run to use."""


def measure(
    launcher: Launcher, context_tokens: int, budget_mib: int, *, whole: bool, keep: ExitStack | None = None
) -> Measured:
    """With `whole`, no bound stands in for filling. With `keep`, an engine that can serve a run is left running."""
    for _ in range(_TRIES):
        try:
            measured = _load(launcher, context_tokens, budget_mib, whole, keep)
        except DisturbedError:
            launcher.recalibrate()
            drift = None
            continue
        if measured.engine:
            return measured
        drift = launcher.recalibrate()
        if measured.is_clean and abs(drift) <= STEADY_MIB:
            return measured
        # What others gave back was taken off our peak, and what they took was added to it.
        highest, lowest = _shifted(measured.load, abs(drift)), _shifted(measured.load, -abs(drift))
        overflows = measured.is_clean and lowest.peak_memory_mib is not None and lowest.fits(budget_mib) is False
        if highest.fits(budget_mib) or overflows:
            return replace(measured, load=_shifted(measured.load, max(drift, 0)), is_clean=False)
    # A desktop is never quite still. A context that its drift leaves in doubt is taken not to fit.
    if drift is not None and measured.is_clean and abs(drift) <= HEADROOM_MIB:
        return replace(measured, load=highest, is_clean=False)
    raise DisturbedError(
        f"Other programs changed their memory on the device during {_TRIES} loads in a row. Stop them and try again."
    )


def _load(launcher: Launcher, context_tokens: int, budget_mib: int, whole: bool, keep: ExitStack | None) -> Measured:
    launcher.progress.begin("fitting", f"loading {context_tokens:,} tokens")
    load, earlier = Load(context_tokens, 0, None, launcher.calibration.free_mib), None
    try:
        with ExitStack() as stack:
            engine = stack.enter_context(launcher.start(context_tokens))
            engine.warm_up()
            unfilled_mib = engine.usage().peak_memory_mib
            if "vision" in engine.capabilities:
                engine.warm_up(with_image=True)
            untouched_mib = engine.loaded.host_compute_mib if launcher.calibration.device.uses_host_memory else 0
            for depth in fill_depths(context_tokens, launcher.model.settings.micro_batch_tokens):
                launcher.progress.begin("fitting", f"filling {depth:,} of {context_tokens:,} tokens")
                engine.fill(depth)
                usage = engine.usage()
                reading, bound = Reading(depth, usage.peak_memory_mib), None
                if earlier and depth < context_tokens and not whole:
                    bound = bound_when_full(earlier, reading, context_tokens, untouched_mib)
                load, earlier = replace(load, **reading._asdict(), bound_mib=bound), reading
                if load.fits(budget_mib) is not None:
                    break
            if keep is not None and not usage.intruded and _can_serve(launcher, load, unfilled_mib, budget_mib):
                keep.push(stack.pop_all())
                return Measured(load, is_clean=not launcher.calibration.device.is_gpu, engine=engine)
    except OutOfMemoryError as error:
        return Measured(replace(load, peak_memory_mib=None, bound_mib=None), is_clean=True, overflow=error)
    return Measured(load, is_clean=not usage.intruded)


def _can_serve(launcher: Launcher, load: Load, unfilled_mib: float, budget_mib: int) -> bool:
    """The run must get the peak and the speed that a fresh engine would give it."""
    if launcher.model.settings.ngram == "mod" or (load.peak_memory_mib or 0) > unfilled_mib * _SAME_PEAK:
        return False
    if not launcher.calibration.device.is_gpu:
        return bool(load.fits(budget_mib))
    # With no reading after it, the load is not remembered, and must fit even if all others gave their memory back.
    return load.filled_tokens <= _QUICK_FILL_TOKENS and bool(
        _shifted(load, launcher.calibration.used_mib).fits(budget_mib)
    )


def _shifted(load: Load, mib: float) -> Load:
    peak, bound = (
        None if figure is None else round(figure + mib, 1) for figure in (load.peak_memory_mib, load.bound_mib)
    )
    return replace(load, peak_memory_mib=peak, bound_mib=bound)
