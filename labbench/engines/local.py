"""A local engine while it runs: start it, check what it really loaded, watch its memory, and stop it."""

import secrets
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from families import Capability, Request, frozen_prompt, largest_image, text_of
from hardware import Calibration, Contention, Device, DeviceLock, Sampler, Usage, leaves_vectors_unused, why_busy
from labbench.base.errors import BadInputError, FaultError
from labbench.base.progress import Progress
from labbench.base.settings import Settings
from labbench.base.text import quoted
from labbench.engines.chat import Chat
from labbench.engines.client import Client
from labbench.engines.engine_log import Loaded, read_log
from labbench.engines.process import EngineProcess, OutOfMemoryError
from labbench.engines.program import GPU_NAME, SIMPLE_DRAFT, LocalModel, Program, environment_for
from labbench.engines.refusals import ServerRefusalError
from labbench.engines.reply import Reply
from labbench.engines.shared_prefix import SharedPrefix, folder_for_state
from labbench.engines.text_calls import leaves_calls_in_text
from labbench.models.gguf_header import MTP
from labbench.models.settings import Launch, LocalSettings

_RELEASE_SECONDS = 15
_GENERATED_WHEN_FILLING = 4
# Varied, so that a mixture of experts routes it to many of them.
_FILLING = (
    "Invoice 2291 lists 14 crates at $38.50 each, due on 9 March. La bodega cierra los viernes a las seis. "
    "def total(rows): return sum(r['qty'] * r['price'] for r in rows)\nThe river froze early, and the ferry waited. "
)


class DisturbedError(FaultError):
    """Another program came onto the device, so what was measured is not the engine's alone."""


@dataclass(slots=True)
class Launcher:
    """All that is needed to start one model on a locked, calibrated device."""

    model: LocalModel
    program_for: Callable[[LocalSettings], Program]
    calibration: Calibration
    lock: DeviceLock
    settings: Settings
    progress: Progress

    @property
    def program(self) -> Program:
        return self.program_for(self.model.settings)

    def keep_experts_on_host(self, layers: int) -> None:
        before = self.program
        self.model = replace(self.model, settings=self.model.settings.model_copy(update={"cpu_expert_layers": layers}))
        if self.program is not before:  # compiling it may have taken an hour
            self.recalibrate()

    def recalibrate(self) -> float:
        """With no engine running. Returns how many MiB other programs have given back since, or taken if negative."""
        before, device = self.calibration, self.calibration.device
        if not device.is_gpu:
            return 0  # the host's figure is the engine's own, whatever others do
        if device.processes().keys() - before.bystanders:
            wait_until_idle(device, self.settings, self.progress)
        self.calibration = before.repeated()
        self.progress.budget_mib = self.calibration.budget_mib
        return self.calibration.free_mib - before.free_mib

    @contextmanager
    def start(self, context_tokens: int) -> Iterator["LocalEngine"]:
        port, key = _free_port(), secrets.token_hex(16)
        # The key keeps other users of the machine from sending requests into a timed run.
        environment = environment_for(self.calibration.device) | {"LLAMA_API_KEY": key}
        root = f"http://127.0.0.1:{port}"
        try:
            with (
                folder_for_state(self.settings.home) if self.program.can_save_state else nullcontext() as folder,
                EngineProcess(
                    self._command(context_tokens, port, folder), environment, self.lock.descriptors
                ) as process,
                Sampler(self.calibration, lambda: process.pids, process.kill) as sampler,
                Client(root, key, self.settings, self.progress, own_engine=True, loopback=True) as client,
            ):
                self.progress.memory_mib = lambda: sampler.memory_mib
                yield LocalEngine(self, context_tokens, process, sampler, client, folder)
        finally:
            self.progress.memory_mib = lambda: None
            self._wait_for_release(in_a_hurry=isinstance(sys.exception(), KeyboardInterrupt))

    def _command(self, context_tokens: int, port: int, state_folder: Path | None) -> list[str]:
        command = [*self.program.command(self.model, context_tokens), "--host", "127.0.0.1", "--port", str(port)]
        return [*command, "--slot-save-path", str(state_folder)] if state_folder else command

    def _wait_for_release(self, *, in_a_hurry: bool) -> None:
        """Whoever has the device next must not take the remains of this engine for its idle level."""
        started = time.monotonic()
        while not self.calibration.is_released():
            if time.monotonic() - started > (1 if in_a_hurry or self.progress.stopping else _RELEASE_SECONDS):
                return
            time.sleep(0.05)


def wait_until_idle(device: Device, settings: Settings, progress: Progress) -> None:
    progress.wait_while(lambda: why_busy(device, settings.idle_mib), settings.device_wait_seconds)


class LocalEngine:
    def __init__(
        self,
        launcher: Launcher,
        context_tokens: int,
        process: EngineProcess,
        sampler: Sampler,
        client: Client,
        state_folder: Path | None,
    ) -> None:
        self._launcher = launcher
        self._process = process
        self._client = client
        self._sampler = sampler
        self._context_tokens = context_tokens
        with self._explaining_death():
            self._wait_until_ready()
            process.find_children()
            props = self._call("/props")
        self._props = props
        self.chat = self._new_chat()
        self.loaded = self._read_log()
        self._check_what_loaded(props, context_tokens)
        self._uses_processor = launcher.model.settings.uses_processor(has_gpu=launcher.calibration.device.is_gpu)
        self._contention = self._read_contention()
        offered: dict[Capability, Any] = {
            "tools": props.get("chat_template_caps", {}).get("supports_tools"),
            "vision": props.get("modalities", {}).get("vision"),
        }
        self.shares_prefix = False
        call = partial(self._call, seconds=launcher.settings.prefill_seconds)
        self._can_go_back = self.loaded.can_go_back and not launcher.model.settings.draft
        is_gpu = launcher.calibration.device.is_gpu
        self._prefix = SharedPrefix(call, context_tokens, state_folder, can_go_back=self._can_go_back, is_gpu=is_gpu)
        self.capabilities = [name for name, is_offered in offered.items() if is_offered]

    def hand_over(self, settings: LocalSettings, progress: Progress) -> None:
        """Serve another job, whose settings differ only in what goes with each request."""
        launcher = self._launcher
        launched = launcher.model.settings.model_dump(include=set(Launch.model_fields))
        launcher.model = replace(launcher.model, settings=settings.model_copy(update=launched))
        progress.memory_mib, progress.budget_mib = launcher.progress.memory_mib, launcher.progress.budget_mib
        launcher.progress = self._client.progress = progress
        self.chat, self.shares_prefix = self._new_chat(), False
        self._prefix.forget()

    def _new_chat(self) -> Chat:
        dialect, calls_in_text = self._launcher.model.dialect, leaves_calls_in_text(self._props)
        chat = Chat(self._client, "/v1", dialect, self._context_tokens, self._count_text, calls_in_text=calls_in_text)
        with self._explaining_death():
            chat.learn_preamble(self._props)
        return chat

    def can_share_prefix(self) -> bool:
        model = self._launcher.model
        if model.settings.engine != "llama-server" or model.settings.ngram:
            return False
        # A saved state lacks the last step of an EAGLE head, and may lack that of any head that is not named here.
        if model.drafting not in (None, SIMPLE_DRAFT, MTP):
            return False
        if self._can_go_back or model.slots > 1:
            return True
        return self._launcher.program.can_save_state and self._prefix.can_restore(with_draft=bool(model.drafting))

    def ask(self, request: Request, *, repetition: int = 0, cached: bool = False) -> Reply:
        started, shared = time.monotonic(), 0
        if self._launcher.model.slots > 1:
            cached = cached or self.shares_prefix  # as a server for several users would
        elif self.shares_prefix and request.may_share_prefix and not cached:
            instructions = replace(request, messages=without_own_turns(request), examples={})  # each case has its own
            shared = self._prefix.go_back_for(self.chat.dialect.body(instructions))
        elif not cached:
            self._prefix.forget()
        preparing = time.monotonic() - started
        with self._explaining_death():
            reply = self.chat.ask(request, repetition=repetition, cached=cached or shared > 0)
            kept = reply.reported.get("timings", {}).get("cache_n", shared)
            # A restored state holds nothing of another case, even where the engine resumes a few tokens earlier.
            if shared and kept != shared and self._can_go_back:
                self._prefix.forget()
                return self.chat.ask(request, repetition=repetition)
        if not shared:
            return reply
        reported = {**reply.reported, "shared_tokens": shared, "shared_seconds": preparing}
        if not self._can_go_back:
            reported["restored"] = True
        return replace(reply, reported=reported, wall_seconds=reply.wall_seconds + preparing)

    @property
    def is_scalar(self) -> bool:
        """Whether it computes on the processor without the vector instructions that the processor has."""
        instructions = self.loaded.instructions
        return self._uses_processor and instructions is not None and leaves_vectors_unused(instructions)

    @property
    def shrinks_images(self) -> bool:
        return self._launcher.model.shrinks_images or self.loaded.shrinks_images

    @property
    def has_slow_cache(self) -> bool:
        """Whether the card has no attention kernel for the type of its cache."""
        cache_type = self._launcher.model.settings.kv_cache_type
        return self._launcher.calibration.device.is_gpu and cache_type not in self.loaded.fast_cache_types

    def begin_measuring(self) -> None:
        self._sampler.begin()
        self._contention = self._read_contention()

    def has_shared_the_processor(self) -> bool:
        """Since `begin_measuring`."""
        return self._uses_processor and self._read_contention().was_shared_since(self._contention)

    def usage(self) -> Usage:
        usage = self._sampler.usage()
        # Under WSL, what does not fit the card spills into host memory, where the driver does not count it.
        return replace(usage, peak_memory_mib=max(usage.peak_memory_mib, round(self.loaded.gpu_buffers_mib, 1)))

    def prompt_tokens(self, request: Request) -> int:
        """Of its text. Only reading an image would tell how many it takes."""
        body = self.chat.dialect.body(Request(_as_text(request), 1, family=request.family))
        wanted: dict[str, Any] = {key: body[key] for key in ("messages", "chat_template_kwargs") if key in body}
        return len(self._tokenize(self._call("/apply-template", wanted)["prompt"], add_special=True))

    def warm_up(self, *, with_image: bool = False) -> None:
        """One tiny chat, because the template and the sampler take memory that a raw prompt does not.

        So does reading an image, and the largest is shown.
        """
        content, images = frozen_prompt([largest_image(), "Hello."]) if with_image else ("Hello.", {})
        # Without a system message, some templates put in a long one.
        messages: list[dict[str, Any]] = [{"role": "system", "content": "Greet."}, {"role": "user", "content": content}]
        body = self.chat.dialect.body(Request(messages, 1, images=images)) | {"max_tokens": 1, "stream": False}
        self._call("/v1/chat/completions", body, self._launcher.settings.prefill_seconds, may_overflow=True)

    def rates_every_token(self) -> bool:
        """Some builds give no probability for a token that was speculated. A head speculates from the second on."""
        body = {"prompt": _FILLING, "n_predict": 8, "n_probs": 1, "ignore_eos": True, "temperature": 0}
        rated = self._call("/completion", body, self._launcher.settings.prefill_seconds).get("completion_probabilities")
        return all(entry.get("top_logprobs") for entry in rated or ())

    def fill(self, depth_tokens: int) -> None:
        """Read and generate until the context holds this many tokens. A deeper call carries on from the last."""
        prompt = list(islice(cycle(self._tokenize(_FILLING)), depth_tokens - _GENERATED_WHEN_FILLING))
        body = {"prompt": prompt, "n_predict": _GENERATED_WHEN_FILLING, "ignore_eos": True, "cache_prompt": True}
        seconds = self._launcher.settings.prefill_seconds + depth_tokens / 5
        evaluated = self._call("/completion", body | {"temperature": 0}, seconds).get("tokens_evaluated")
        if evaluated != len(prompt):
            raise FaultError(f"The engine was sent {len(prompt):,} tokens to fill its context, and read {evaluated}.")

    def _read_contention(self) -> Contention:
        return Contention.read(self._process.pids, self._launcher.settings.lock_dir)

    def _read_log(self) -> Loaded:
        # The engine writes its log from another thread, so it can trail the port by a moment.
        for _ in range(20 if self._launcher.calibration.device.is_gpu else 0):
            before = self._process.first_lines
            time.sleep(0.05)
            if before == self._process.first_lines and read_log(before).offloaded_layers:
                break
        return read_log(self._process.first_lines)

    def _count_text(self, text: str) -> int:
        return len(self._tokenize(text))

    def _tokenize(self, text: str, *, add_special: bool = False) -> list[int]:
        return list(self._call("/tokenize", {"content": text, "add_special": add_special})["tokens"])

    def _call(
        self, path: str, body: dict[str, Any] | None = None, seconds: float = 120, *, may_overflow: bool = False
    ) -> Any:
        with self._explaining_death():
            try:
                return self._client.json(path, body, seconds=seconds)
            except ServerRefusalError as refusal:
                if may_overflow and refusal.is_about_context:
                    return None
                raise FaultError(
                    f"The engine answered {path} with HTTP {refusal.status}: {quoted(str(refusal))}."
                ) from None

    def _wait_until_ready(self) -> None:
        seconds = self._launcher.settings.load_seconds
        deadline = time.monotonic() + seconds
        while True:
            try:
                self._client.json("/health", seconds=5)
            except (FaultError, ServerRefusalError):
                if self._process.has_ended() or time.monotonic() > deadline:
                    raise FaultError(
                        f"The engine did not load {self._launcher.model.name} in {seconds:,.0f} s. "
                        "If the disk is only slow, raise LABBENCH_LOAD_SECONDS."
                    ) from None
                self._launcher.progress.sleep(0.05)
            else:
                return

    def _check_what_loaded(self, props: dict[str, Any], context_tokens: int) -> None:
        model = self._launcher.model
        readings: dict[str, tuple[object, object]] = {
            "a context of": (context_tokens, props.get("default_generation_settings", {}).get("n_ctx")),
            "a slot count of": (model.slots, props.get("total_slots")),
            "the weights": (model.weights.path.name, Path(props.get("model_path", "")).name),
        }
        if model.speculation and self.loaded.speculation_failure:
            raise BadInputError(
                f"The engine cannot speculate for {model.name}, and would go on without. Its log says: "
                f'{quoted(self.loaded.speculation_failure)}. State draft = "none", or remove ngram.'
            )
        is_on_gpu = self._launcher.calibration.device.is_gpu
        if strangers := self.loaded.gpus - ({GPU_NAME} if is_on_gpu else set()):
            readings["the device"] = (GPU_NAME if is_on_gpu else "CPU", ", ".join(sorted(strangers)))
        if is_on_gpu:
            found, layers = self.loaded.offloaded_layers or (0, None)
            stated = model.settings.gpu_layers
            wanted = (layers or "all") if stated is None else min(stated, layers or stated)
            readings["a number of GPU layers of"] = (wanted, found)
        for subject, (asked, loaded) in readings.items():
            if asked != loaded:
                raise FaultError(
                    f"The engine was asked for {subject} {asked} and loaded {loaded}, so its results would be "
                    "mislabelled. Look for a llama.cpp config file or wrapper script that overrides its flags.",
                    lasting=True,
                )

    @contextmanager
    def _explaining_death(self) -> Iterator[None]:
        """A broken connection is only the symptom. The log has the cause, if the engine ended or overflowed."""
        try:
            yield
        except FaultError as fault:
            if type(fault) is not FaultError:
                raise
            subject = f"{self._launcher.model.name} at {self._context_tokens:,} tokens"
            has_ended = self._process.has_ended(within=1)
            if has_ended and self._sampler.exhausted:
                raise OutOfMemoryError(f"The engine took all free memory with {subject}, and was stopped.") from None
            death = self._process.why_it_ended(subject) if has_ended else self._process.overflow(subject)
            if death is None:
                raise
            if isinstance(death, OutOfMemoryError) and self._sampler.usage().intruded:
                raise DisturbedError(f"Another program came onto the device. {death}") from None
            raise death from None


def without_own_turns(request: Request) -> list[dict[str, Any]]:
    """The first of them takes the prompt's place, if it is a user's too. Otherwise they all count as instructions."""
    messages = _as_text(request)
    first = len(messages) - 1 - request.own_turns
    return messages[: first + 1] if messages[first]["role"] == "user" else messages


def _as_text(request: Request) -> list[dict[str, Any]]:
    return [{**message, "content": text_of(message["content"])} for message in request.messages]


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
