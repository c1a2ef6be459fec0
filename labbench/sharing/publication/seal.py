"""A sealed folder: a canonical JSON document that holds its own hash and that of every file beside it.

The hashes show that nothing changed by accident. Anyone can seal a folder anew, so only a signature, checked against a
key that the reader already trusts, shows who wrote it. What the document says is no concern of this module.
"""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from pydantic import BaseModel

from labbench.base.errors import NotFoundError
from labbench.base.hashes import canonical, sha256
from labbench.sharing.new_folder import check_free, write_files
from labbench.sharing.publication import signatures

DOCUMENT = "result.json"
SIGNATURE = "result.json.sig"


class Seal(BaseModel, strict=True):
    """The keys that sealing adds to a document."""

    files: dict[str, str]
    signed: bool
    """So that a signature cannot be removed or added unnoticed, even by a reader who has no key."""
    artifact_sha256: str


class Verification(BaseModel):
    ok: bool
    problems: list[str]
    artifact_sha256: str | None
    signature: Literal["verified", "not_checked", "absent", "failed"]
    signer: str | None
    """The fingerprint of the reader's key, once the signature is verified against it."""


def seal(
    document: Mapping[str, Any],
    files: Mapping[str, bytes],
    out: Path,
    key: Path | None = None,
    *,
    may_ask: bool = False,
) -> Seal:
    """Write the folder `out`, whole or not at all. `may_ask` lets the terminal be asked for the key's passphrase."""
    if taken := document.keys() & Seal.model_fields.keys() or {name for name in files if not _may_name_a_file(name)}:
        raise ValueError(f"A sealed folder cannot take {sorted(taken)}")
    check_free(out)
    body = {**document, "files": {name: sha256(content) for name, content in files.items()}, "signed": key is not None}
    body["artifact_sha256"] = sha256(canonical(body))
    written = {**files, DOCUMENT: canonical(body) + b"\n"}
    if key:
        written[SIGNATURE] = signatures.sign(written[DOCUMENT], key, may_ask=may_ask)
    write_files(written, out)
    return Seal.model_validate(body)


def verify(folder: Path, key: Path | None = None) -> Verification:
    """`key` is the reader's: a public key file or an allowed_signers file."""
    if not folder.is_dir():
        raise NotFoundError(f"There is no folder {folder}. Give the folder that holds {DOCUMENT}.")
    signers = signatures.read_signers(key) if key else None
    entries = dict(_entries(folder))
    present = {name for name, kind in entries.items() if kind == "file"}
    problems = [f"{name} is a {kind}." for name, kind in entries.items() if kind not in ("file", "folder")]
    content = (folder / DOCUMENT).read_bytes() if DOCUMENT in present else None
    stated, faults = _read_seal(content)
    problems += faults
    if stated:
        expected = {*stated.files, DOCUMENT}
        if stated.signed:
            expected.add(SIGNATURE)
        folders = {str(parent) for name in expected for parent in PurePosixPath(name).parents}
        problems += [f"{name} is missing." for name in sorted(expected - present)]
        problems += [f"{name} was added." for name in sorted(entries.keys() - expected - folders)]
        problems += [
            f"{name} has changed."
            for name in sorted(present & stated.files.keys())
            if sha256((folder / name).read_bytes()) != stated.files[name]
        ]
    state: Literal["verified", "not_checked", "absent", "failed"] = "failed"
    signer = None
    if SIGNATURE not in present:
        state = "absent"
        if signers is not None:
            problems.append("There is no signature to check against the key.")
    elif not signatures.is_intact(content or b"", signature := (folder / SIGNATURE).read_bytes()):
        problems.append(f"{SIGNATURE} is not a signature of this {DOCUMENT}.")
    elif signers is None:
        state = "not_checked"
    elif signer := signatures.signer_of(content or b"", signature, signers):
        state = "verified"
    else:
        problems.append("It was signed by another key than the one given, or by one that may not sign for labbench.")
    return Verification(
        ok=not problems,
        problems=problems,
        artifact_sha256=stated.artifact_sha256 if stated and not faults else None,
        signature=state,
        signer=signer,
    )


def _read_seal(content: bytes | None) -> tuple[Seal | None, list[str]]:
    if content is None:
        return None, [f"{DOCUMENT} is missing."]
    try:
        body = json.loads(content)
        stated, rewritten = Seal.model_validate(body), canonical(body) + b"\n"
    except (ValueError, RecursionError):
        return None, [f"{DOCUMENT} is not a sealed document."]
    del body["artifact_sha256"]
    # The hash is of the parsed value, so it would not notice spaces, escapes or a repeated key.
    if content != rewritten:
        return stated, [f"{DOCUMENT} has changed: it is not in canonical form."]
    if sha256(canonical(body)) != stated.artifact_sha256:
        return stated, [f"{DOCUMENT} has changed: it does not match its own hash."]
    return stated, []


def _entries(folder: Path, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each name with its kind. Links are not followed: what one points to can change, and is not the publisher's."""
    for path in sorted(folder.iterdir()):
        name = prefix + path.name
        if path.is_symlink():
            yield name, "symbolic link"
        elif path.is_dir():
            yield name, "folder"
            yield from _entries(path, f"{name}/")
        else:
            yield name, "file" if path.is_file() else "special file"


def _may_name_a_file(name: str) -> bool:
    return name not in (DOCUMENT, SIGNATURE) and not {"", ".", ".."} & set(name.split("/"))
