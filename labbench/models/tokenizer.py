"""One tokenizer for all models, so that lengths can be compared. It never decides what fits."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from labbench.base.errors import BadInputError, FaultError
from labbench.base.progress import Progress
from labbench.models import hub

YARDSTICK = "tiktoken gpt2"

# tiktoken's own download has no time limit and no offline mode, so the vocabulary comes through the hub's cache.
_REPO, _COMMIT = "openai-community/gpt2", "607a30d783dfa663caf39e06633721c8d4cfcd7e"
_PATIENCE_SECONDS = 10
_CHARACTERS_PER_TOKEN = 4


def yardstick_tokens(text: str) -> int | None:
    """None where its vocabulary cannot be had."""
    count = _counter()
    return count(text) if count else None


def rough_tokens(characters: int) -> int:
    """For a forecast, never for a result."""
    return characters // _CHARACTERS_PER_TOKEN


@cache
def _counter() -> Callable[[str], int] | None:
    import tiktoken
    from tiktoken_ext.openai_public import r50k_pat_str

    files: list[Path] = []

    def download() -> None:
        with suppress(BadInputError, FaultError, OSError):
            files.extend(hub.download(_REPO, _COMMIT, ["vocab.json"], Progress()))

    downloading = threading.Thread(target=download, name="yardstick", daemon=True)
    downloading.start()
    downloading.join(_PATIENCE_SECONDS)
    if not files:
        return None
    # The vocabulary spells each byte as a printable character: itself if it is one, else the next from U+0100.
    printable = [byte for byte in range(256) if chr(byte).isprintable() and byte != ord(" ")]
    others = [byte for byte in range(256) if byte not in printable]
    bytes_by_character = {chr(byte): byte for byte in printable} | {chr(256 + n): byte for n, byte in enumerate(others)}
    ranks = {
        bytes(map(bytes_by_character.__getitem__, token)): rank
        for token, rank in json.loads(files[0].read_bytes()).items()
        if token != "<|endoftext|>"
    }
    encoding = tiktoken.Encoding("gpt2", pat_str=r50k_pat_str, mergeable_ranks=ranks, special_tokens={})
    return lambda text: len(encoding.encode_ordinary(text))
