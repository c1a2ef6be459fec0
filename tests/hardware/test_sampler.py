import signal
import subprocess
import sys
from contextlib import contextmanager

from hardware.calibration import Calibration
from hardware.devices import Host
from hardware.sampler import Sampler

HOLDS_200_MIB_BRIEFLY = "input(); b'x' * 200 * 2**20; print(flush=True); input()"


@contextmanager
def sampled(free_mib):
    command = [sys.executable, "-c", HOLDS_200_MIB_BRIEFLY]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as engine,
        Sampler(Calibration(Host(), free_mib, None, frozenset()), lambda: [engine.pid], engine.kill) as sampler,
    ):
        engine.stdin.write(b"\n")
        try:
            yield engine, sampler
        finally:
            engine.kill()


def test_a_peak_between_two_samples_of_host_memory_is_not_missed():
    with sampled(free_mib=100_000) as (engine, sampler):
        engine.stdout.readline()
        assert 200 < sampler.usage().peak_memory_mib < 250
        assert not sampler.exhausted


def test_an_engine_that_takes_more_host_memory_than_is_free_is_stopped():
    with sampled(free_mib=100) as (engine, sampler):
        assert engine.wait(60) == -signal.SIGKILL
        assert sampler.exhausted
