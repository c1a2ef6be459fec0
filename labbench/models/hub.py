"""Weights from the Hugging Face hub, kept in the user's own hub cache."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import httpx2
import huggingface_hub as hf
from huggingface_hub import constants, errors
from huggingface_hub.utils.tqdm import disable_progress_bars

from labbench.base.errors import BadInputError, FaultError
from labbench.base.progress import Progress
from labbench.downloads.cache import require_space, sha256_of, sole_writer
from labbench.models.file_names import draft_heads_for, models_among, projectors_for
from labbench.models.gguf_header import BEGINNING_BYTES
from labbench.models.weights import joint_hash, part_names

_REFERENCE = re.compile(r"hf:(\w[\w.-]*/\w[\w.-]*)(?::([\w./+ -]+))?(?:@([0-9a-f]{40}))?", re.ASCII)
_SHA256 = re.compile(r"[0-9a-f]{64}")
_USUAL_QUANT = "Q4_K_M"
_TIMEOUT_SECONDS = 30
_UNREACHABLE = (httpx2.TransportError, errors.OfflineModeIsEnabled)


@dataclass(frozen=True, slots=True)
class _RemoteFile:
    name: str
    size: int
    blob: str
    """Its name in the cache: the SHA-256 of a large file, the git hash of a small one."""

    @property
    def sha256(self) -> str | None:
        """Without access to a gated repository, the hub gives asterisks in its place."""
        return self.blob if _SHA256.fullmatch(self.blob) else None


class Pinned(NamedTuple):
    reference: str
    """Names one file at one commit."""
    sha256: str | None
    """If the hub knows it, so that nothing is downloaded to learn it."""
    companions: dict[str, str]
    """The references of the `projector` and the `draft` head, where the repository has them for it."""


class Offer(NamedTuple):
    repo: str
    name: str
    sizes: dict[str, int]
    """The bytes of each model in the repository, by the name of its first part."""


def pin(reference: str) -> Pinned:
    repo, choice, commit = _parse(reference)
    with _explained(repo):
        try:
            commit = commit or str(hf.HfApi().model_info(repo, timeout=_TIMEOUT_SECONDS).sha)
            files = {file.name: file for file in _listing(repo, commit)}
        except _UNREACHABLE:
            commit, files = _cached_listing(repo, commit)
            if not files:
                raise
    name = _choose(repo, choice, list(files))
    parts = [files[part] for part in part_names(name) if part in files]
    hashes = [part.sha256 for part in parts if part.sha256]
    names = [other for other in files if other.lower().endswith(".gguf")]
    # A folder named MTP may also hold whole models.
    heads = [head for head in draft_heads_for(name, names) if files[head].size < sum(part.size for part in parts) / 2]
    companions = {"projector": projectors_for(name, names), "draft": heads}
    return Pinned(
        f"hf:{repo}:{name}@{commit}",
        joint_hash(hashes) if len(hashes) == len(part_names(name)) else None,
        {key: f"hf:{repo}:{found[0]}@{commit}" for key, found in companions.items() if found},
    )


def is_head_of(draft: str, weights: str) -> bool:
    """By their pinned references alone, so that a cached model needs no hub."""
    theirs, ours = _REFERENCE.fullmatch(draft), _REFERENCE.fullmatch(weights)
    if not (theirs and ours and theirs[2] and ours[2]) or theirs.group(1, 3) != ours.group(1, 3):
        return False
    return theirs[2] in draft_heads_for(ours[2], [ours[2], theirs[2]])


def offer(pinned: str) -> Offer | None:
    """None for a file that is in the cache. Refuses one that the disk has no room for."""
    repo, name, commit = _parse_pinned(pinned)
    if all((_repo_folder(repo) / "snapshots" / commit / part).exists() for part in part_names(name)):
        return None
    with _explained(repo):
        listed = {file.name: file for file in _listing(repo, commit)}
    _require_disk(repo, [listed[part] for part in part_names(name) if part in listed])
    names = {name, *models_among(listed)}
    return Offer(repo, name, {each: sum(listed[p].size for p in part_names(each) if p in listed) for each in names})


def beginning_of(pinned: str) -> bytes:
    """Read a file's first bytes, without downloading the rest."""
    repo, name, commit = _parse_pinned(pinned)
    if (cached := _repo_folder(repo) / "snapshots" / commit / name).exists():
        with cached.open("rb") as file:
            return file.read(BEGINNING_BYTES)
    with _explained(repo), _stream(hf.hf_hub_url(repo, name, revision=commit), f"0-{BEGINNING_BYTES - 1}") as response:
        return next(response.iter_bytes(BEGINNING_BYTES), b"")


def repo_of(reference: str) -> str:
    return _parse(reference)[0]


def cached_among(repo: str, commit: str, names: Sequence[str]) -> str | None:
    return next((name for name in names if (_repo_folder(repo) / "snapshots" / commit / name).exists()), None)


def files_of(repo: str, commit: str | None = None) -> tuple[str, list[str]]:
    """Give the commit, by default the newest, and its files."""
    with _explained(repo):
        commit = commit or str(hf.HfApi().model_info(repo, timeout=_TIMEOUT_SECONDS).sha)
        return commit, [file.name for file in _listing(repo, commit)]


def cached_path(pinned: str) -> Path:
    """Give the place of the file, whether or not it has been downloaded."""
    repo, name, commit = _parse_pinned(pinned)
    return _repo_folder(repo) / "snapshots" / commit / name


def fetch(pinned: str, progress: Progress) -> Path:
    repo, name, commit = _parse_pinned(pinned)
    return download(repo, commit, part_names(name), progress)[0]


def download(repo: str, commit: str, names: Sequence[str], progress: Progress) -> list[Path]:
    root = _repo_folder(repo)
    paths = [root / "snapshots" / commit / name for name in names]
    if all(path.exists() for path in paths):
        return paths
    with _explained(repo):
        listed = {file.name: file for file in _listing(repo, commit)}
        if absent := [name for name in names if name not in listed]:
            raise BadInputError(f"The repository {repo} lacks {absent[0]}. Choose another quantisation.")
        files = [listed[name] for name, path in zip(names, paths, strict=True) if not path.exists()]
        blobs = root / "blobs"
        _require_disk(repo, files)
        for file in files:
            with sole_writer(root.parent / ".locks" / root.name / f"{file.blob}.lock", file.name, progress):
                if file.sha256 and not (blobs / file.blob).exists():
                    _download_blob(hf.hf_hub_url(repo, file.name, revision=commit), file, blobs, progress)
            # The library finds the blob in place and only links it, so the cache keeps the library's own layout.
            disable_progress_bars()  # we draw our own
            hf.hf_hub_download(repo, file.name, revision=commit)
    return paths


def _download_blob(url: str, file: _RemoteFile, blobs: Path, progress: Progress) -> None:
    """The library deletes a partial download when its process ends. This one carries on from it."""
    partial = blobs / f"{file.blob}.incomplete"
    partial.touch()
    while (held := partial.stat().st_size) < file.size:
        progress.begin("downloading", file.name, total=file.size, unit="bytes", done=held)
        try:
            with (
                _stream(url, f"{held}-") as response,
                partial.open("ab" if response.status_code == 206 else "wb") as out,
            ):
                for chunk in response.iter_bytes():
                    out.write(chunk)
                    progress.phase.done = out.tell()
                    progress.check()
        except httpx2.TransportError:
            if partial.stat().st_size <= held:
                raise
        if partial.stat().st_size <= held:
            raise FaultError(f"The download of {file.name} makes no progress. Try again to resume it.")
    if sha256_of(partial, progress) != file.blob:
        partial.unlink()
        raise FaultError(f"The download of {file.name} arrived damaged and was removed. Try again.")
    partial.replace(blobs / file.blob)


@contextmanager
def _stream(url: str, span: str) -> Iterator[httpx2.Response]:
    headers = {"Range": f"bytes={span}", "Accept-Encoding": "identity"}
    if token := hf.get_token():
        headers["Authorization"] = f"Bearer {token}"  # httpx2 drops it when redirected to another host
    with httpx2.stream("GET", url, headers=headers, follow_redirects=True, timeout=_TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        yield response


def _parse(reference: str) -> tuple[str, str | None, str | None]:
    match = _REFERENCE.fullmatch(reference)
    if match is None or ".." in reference or ":/" in reference:
        raise BadInputError(f"{reference!r} does not name a hub model. Write hf:OWNER/REPO or hf:OWNER/REPO:QUANT.")
    return match[1], match[2], match[3]


def _parse_pinned(reference: str) -> tuple[str, str, str]:
    repo, name, commit = _parse(reference)
    assert name
    assert commit
    return repo, name, commit


def _choose(repo: str, choice: str | None, names: list[str]) -> str:
    if choice in names:
        return part_names(choice)[0]
    models = models_among(names)
    if not models:
        raise BadInputError(f"The repository {repo} has no GGUF file. Look for one whose name ends in -GGUF.")
    quant = re.compile(rf"(?:^|[-./_]){re.escape(choice or _USUAL_QUANT)}(?:-[0-9]{{5}}-of-[0-9]{{5}})?\.gguf$", re.I)
    found = models if choice is None and len(models) == 1 else [name for name in models if quant.search(name)]
    if len(found) != 1:
        problem = "several files" if found else "no file"
        raise BadInputError(
            f"The repository {repo} has {problem} for {choice or _USUAL_QUANT}. "
            f"Write hf:{repo}:FILE with one of: {', '.join(found or models)}."
        )
    return found[0]


def _listing(repo: str, commit: str) -> list[_RemoteFile]:
    hf.get_session().timeout = httpx2.Timeout(
        _TIMEOUT_SECONDS
    )  # this call takes none, and the default is to wait forever
    return [
        _RemoteFile(entry.path, entry.size, entry.lfs.sha256 if entry.lfs else entry.blob_id)
        for entry in hf.HfApi().list_repo_tree(repo, recursive=True, revision=commit)
        if isinstance(entry, hf.hf_api.RepoFile)
    ]


def _cached_listing(repo: str, commit: str | None) -> tuple[str | None, dict[str, _RemoteFile]]:
    """It gives no hashes: a file in the cache may be named by its Xet hash, which looks just like a SHA-256."""
    snapshots = (_repo_folder(repo) / "snapshots").glob(commit or "*")
    newest = max(snapshots, key=lambda folder: folder.stat().st_mtime, default=None)
    if newest is None:
        return None, {}
    sizes = {str(path.relative_to(newest)): path.stat().st_size for path in newest.rglob("*.gguf") if path.exists()}
    return newest.name, {name: _RemoteFile(name, size, blob="") for name, size in sizes.items()}


def _require_disk(repo: str, files: Sequence[_RemoteFile]) -> None:
    blobs = _repo_folder(repo) / "blobs"
    require_space(blobs, sum(file.size - _bytes_held(blobs, file) for file in files), f"Downloading {repo}")


def _bytes_held(blobs: Path, file: _RemoteFile) -> int:
    held = (blobs / file.blob, blobs / f"{file.blob}.incomplete")
    return max((path.stat().st_size for path in held if path.exists()), default=0)


def _repo_folder(repo: str) -> Path:
    return Path(constants.HF_HUB_CACHE) / f"models--{repo.replace('/', '--')}"


@contextmanager
def _explained(repo: str) -> Iterator[None]:
    try:
        yield
    except errors.HFValidationError as error:
        raise BadInputError(f"{repo!r} does not name a hub repository: {error}") from None
    except (errors.HfHubHTTPError, httpx2.HTTPStatusError) as error:
        status = error.response.status_code
        if status in (401, 403, 404):
            raise BadInputError(
                f"The hub refuses {repo} (HTTP {status}). Check the name; for a gated or private model, "
                "accept its terms and set HF_TOKEN."
            ) from None
        raise FaultError(f"The hub failed on {repo} (HTTP {status}). Try again later.") from None
    except (*_UNREACHABLE, errors.LocalEntryNotFoundError) as error:
        raise FaultError(
            f"Cannot reach the hub for {repo}: {str(error).rstrip('.')}. Try again to resume the download."
        ) from None
