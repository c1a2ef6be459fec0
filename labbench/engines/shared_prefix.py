"""Read a family's instructions once, and start each of its cases from exactly that state.

An engine's cache would also keep whatever a case happens to share with the one before. The arithmetic differs a little
with where reading resumes, so a reply would depend on the order of the cases. Here it always resumes at one place.

A cache that keeps every token is cut back to that place. A sliding window or a recurrent state has lost what it held
there, and so has a draft's. Their state is saved at that place, and restored before every case, the first included.
"""

import json
import mmap
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from labbench.base.errors import FaultError

FEWEST_TOKENS = 48  # below that, going back costs about as much as reading again
FEWEST_RESTORED_TOKENS_ON_A_GPU = 512  # a card reads fewer sooner than their state comes over the bus
MOST_SAVED_TOKENS = 1024  # the file grows with them, until loading it costs as much as reading a token

_SPARE_DISK_BYTES = 2**30  # the lab's database is on the same disk
_DRAFT_SECTION = b"SDFT"  # of a saved state. Older builds leave the draft's state out
_TRIAL_TOKENS = list(range(1, 17))
_TEMPLATE_FIELDS = ("messages", "tools", "chat_template_kwargs")


@contextmanager
def folder_for_state(home: Path) -> Iterator[Path | None]:
    """It is in the home, since /tmp may take the memory that the engine was given."""
    root, folder = home / "engine-state", None
    shutil.rmtree(root, ignore_errors=True)  # what a killed worker left
    with ExitStack() as stack:
        with suppress(OSError):  # a full disk must not stop the engine
            root.mkdir(exist_ok=True)
            folder = Path(stack.enter_context(TemporaryDirectory(dir=root)))
        yield folder


class SharedPrefix:
    def __init__(
        self,
        call: Callable[[str, dict[str, Any]], Any],
        context_tokens: int,
        folder: Path | None,
        *,
        can_go_back: bool,
        is_gpu: bool,
    ) -> None:
        """`call` posts to one of llama-server's routes. `folder` is where that server saves its state, if it can."""
        self._call = call
        self._context_tokens = context_tokens
        self._can_go_back = can_go_back
        self._fewest_tokens = FEWEST_RESTORED_TOKENS_ON_A_GPU if is_gpu and not can_go_back else FEWEST_TOKENS
        # A GPU that can go back does so sooner than it would fetch a file.
        self._file = folder / "instructions" if folder and not (is_gpu and can_go_back) else None
        self._known: dict[str, list[int]] = {}
        self._held: list[int] = []
        self._saved: list[int] = []

    def go_back_for(self, body: Mapping[str, Any]) -> int:
        """Leave only this request's instructions in the cache. Returns their tokens, or 0 if it is to be read whole."""
        tokens = self._tokens_before_prompt(body)
        if tokens and not self._can_go_back:
            self._restore(tokens)
        elif tokens and not self._return_to(tokens):
            self._read(tokens, cached=False)
        self._held = tokens
        return len(tokens)

    def forget(self) -> None:
        """After any other request."""
        self._held = []

    def can_restore(self, *, with_draft: bool) -> bool:
        """Try it on a few tokens. A full disk says nothing against the engine, and must not change a run's settings."""
        if not (self._file and _has_room(self._file.parent)):
            return True
        self._restore(_TRIAL_TOKENS)
        if not (self._file and self._read(_TRIAL_TOKENS, cached=True)):
            return False
        return not with_draft or _holds(self._file, _DRAFT_SECTION)

    def _restore(self, tokens: list[int]) -> None:
        """Without the file, the same state is reached by reading the instructions again."""
        if tokens != self._saved and self._file:
            self._read_exactly(tokens)
            self._saved = tokens if self._transfer("save") else []
        if not self._transfer("restore"):
            self._read_exactly(tokens)

    def _read_exactly(self, tokens: list[int]) -> None:
        self._call("/completion", {"prompt": tokens, "n_predict": 0, "temperature": 0, "cache_prompt": False})

    def _return_to(self, tokens: list[int]) -> bool:
        """Both ways leave the same state. The server cannot just cut its cache short: it must read a token to do so."""
        if tokens == self._saved and self._file:
            return self._transfer("restore")
        if tokens != self._held or self._read(tokens, cached=True) != len(tokens):
            return False
        # Only now, since instructions that no second case shares are not worth a file.
        if len(tokens) <= MOST_SAVED_TOKENS and self._transfer("save"):
            self._saved = tokens
        return True

    def _transfer(self, action: Literal["save", "restore"]) -> bool:
        """Whether it was done. The file only saves time, so after any trouble it is given up, with its space."""
        if not (file := self._file):
            return False
        with suppress(FaultError, OSError):
            if _has_room(file.parent):
                self._call(f"/slots/0?action={action}", {"filename": file.name})
                if _has_room(file.parent):  # the server may not notice that the end of the file was lost
                    return True
        self._file = None
        with suppress(OSError):
            file.unlink()
        return False

    def _read(self, tokens: list[int], *, cached: bool) -> int | None:
        """How many came from the cache. The token after them is one that no prompt has there, so no case keeps it."""
        body = {"prompt": [*tokens, 0], "n_predict": 0, "temperature": 0, "cache_prompt": cached}
        found: int | None = self._call("/completion", body).get("timings", {}).get("cache_n")
        return found

    def _tokens_before_prompt(self, body: Mapping[str, Any]) -> list[int]:
        """They follow from the instructions alone, so that adding a case changes them for no other."""
        fields = {name: body[name] for name in _TEMPLATE_FIELDS if name in body} | {"messages": body["messages"][:-1]}
        if (key := json.dumps(fields)) not in self._known:
            one, other = (self._tokens(fields, prompt) for prompt in ("a", "1"))
            # The last may merge with the first characters of a prompt.
            shared = [token for token, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))]
            self._known[key] = shared[:-1] if self._fewest_tokens < len(shared) < self._context_tokens - 8 else []
        return self._known[key]

    def _tokens(self, fields: dict[str, Any], prompt: str) -> list[int]:
        messages = [*fields["messages"], {"role": "user", "content": prompt}]
        text = self._call("/apply-template", fields | {"messages": messages})["prompt"]
        return list(self._call("/tokenize", {"content": text, "add_special": True})["tokens"])


def _holds(file: Path, text: bytes) -> bool:
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.rfind(text) >= 0


def _has_room(folder: Path) -> bool:
    return shutil.disk_usage(folder).free > _SPARE_DISK_BYTES
