"""Find the files of a sentence encoder: an ONNX model and its tokenizer, in a hub repository or in a folder."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from db.models import Model
from labbench.base.errors import BadInputError, FaultError
from labbench.base.hashes import digest
from labbench.base.progress import Progress
from labbench.downloads.cache import sha256_of
from labbench.models import hub

DEFAULT_ENCODER = "hf:Xenova/all-MiniLM-L6-v2@751bff37182d3f1213fa05d7196b954e230abad9"
NO_ENCODER = "none"

_MODELS = ("onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"


class EncoderFiles(NamedTuple):
    model: Path
    tokenizer: Path


def encoder_name(model: Model) -> str:
    return str(model.settings.get("encoder", DEFAULT_ENCODER))


def pin_encoder(written: str, locate: Callable[[str], Path], progress: Progress) -> tuple[str, str]:
    """Give a reference that will keep meaning the same files, and what stands for them in a model's identity."""
    if written == NO_ENCODER:
        return written, written
    if not written.startswith("hf:"):
        folder = str(locate(written))
        return folder, _hash_of(_in_folder(folder), progress)
    repo, commit = hub.repo_of(written), written.partition("@")[2]
    if not commit:
        commit, names = hub.files_of(repo)
        _model_among(names, repo)
    return f"hf:{repo}@{commit}", f"hf:{repo}@{commit}"


def fetch_encoder(reference: str, identity: str, progress: Progress) -> EncoderFiles:
    if not reference.startswith("hf:"):
        files = _in_folder(reference)
        if _hash_of(files, progress) != identity:
            raise BadInputError(f"The encoder in {reference} has changed since its model was queued. Queue it afresh.")
        return files
    repo, commit = hub.repo_of(reference), reference.partition("@")[2]
    try:
        model = hub.cached_among(repo, commit, _MODELS) or _model_among(hub.files_of(repo, commit)[1], repo)
        return EncoderFiles(*hub.download(repo, commit, [model, _TOKENIZER], progress))
    except FaultError as fault:
        raise FaultError(f'{fault} To do without an encoder, set encoder = "{NO_ENCODER}".', lasting=True) from None


def _in_folder(written: str) -> EncoderFiles:
    folder = Path(written)
    names = [name for name in (*_MODELS, _TOKENIZER) if (folder / name).is_file()]
    return EncoderFiles(folder / _model_among(names, written), folder / _TOKENIZER)


def _model_among(names: Collection[str], place: str) -> str:
    models = [name for name in _MODELS if name in names]
    if not (models and _TOKENIZER in names):
        raise BadInputError(
            f"{place} is no encoder: it needs {_TOKENIZER}, and {' or '.join(_MODELS)}. "
            f'Name such a folder, hf:OWNER/REPO, or "{NO_ENCODER}".'
        )
    return models[0]


def _hash_of(files: EncoderFiles, progress: Progress) -> str:
    return digest([sha256_of(path, progress) for path in files])
