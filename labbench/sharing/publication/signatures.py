"""SSH signatures, made and checked by `ssh-keygen -Y`, so that a reader needs nothing of ours to check one."""

import base64
import os
import re
import subprocess
import tempfile
import textwrap
from pathlib import Path

from labbench.base.errors import BadInputError, FaultError

NAMESPACE = "labbench"

_KEY = r"(?:ssh|ecdsa|sk)-\S+[ \t]+AAAA\S+"
_SECONDS = 60


def sign(content: bytes, key: Path, *, may_ask: bool = False) -> bytes:
    """With `may_ask`, the terminal is asked for a passphrase. Without, a key that needs one is refused."""
    if not key.is_file():
        raise BadInputError(f"There is no key at {key}. Make one with: ssh-keygen -t ed25519 -f {key}")
    with tempfile.TemporaryDirectory() as scratch:
        # As a file, since ssh-keygen may read the passphrase from its input.
        file = Path(scratch, "content")
        file.write_bytes(content)
        done = _keygen("sign", "-n", NAMESPACE, "-f", key.absolute(), file, may_ask=may_ask)
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().splitlines() or ["it gave no reason"]
            raise BadInputError(
                f"ssh-keygen cannot sign with {key}: {said[-1].strip()}. Give a private key that only you can read. "
                "If it has a passphrase and there is no terminal, add it to ssh-agent and give its .pub file."
            )
        return file.with_suffix(".sig").read_bytes()


def read_signers(key: Path) -> str:
    """A public key file or an allowed_signers file, as the text of the latter."""
    if not key.is_file():
        raise BadInputError(f"There is no key at {key}. Give the publisher's public key, or an allowed_signers file.")
    text = key.read_text(encoding="utf-8-sig", errors="replace")
    if "PRIVATE KEY" in text:
        raise BadInputError(f"{key} is a private key. Give the public one, whose name ends in .pub.")
    if not re.search(_KEY, text):
        raise BadInputError(f"{key} holds no SSH key. Give the publisher's public key, or an allowed_signers file.")
    return re.sub(rf"(?m)^[ \t]*({_KEY}).*", r"publisher \1", text)


def is_intact(content: bytes, signature: bytes) -> bool:
    """Whether this is a signature of the content, by whatever key, and still as ssh-keygen wrote it."""
    if not _is_canonical(signature):
        return False
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "signature")
        file.write_bytes(signature)
        return _keygen("check-novalidate", "-n", NAMESPACE, "-s", file, content=content).returncode == 0


def signer_of(content: bytes, signature: bytes, signers: str) -> str | None:
    """The fingerprint of the key that signed, if it is one of `signers` and they allow it to sign for labbench."""
    with tempfile.TemporaryDirectory() as scratch:
        file, allowed = Path(scratch, "signature"), Path(scratch, "allowed_signers")
        file.write_bytes(signature)
        # Line by line, because ssh-keygen names the principals of the first matching line only.
        for line in signers.splitlines():
            allowed.write_text(line + "\n", encoding="utf-8")
            found = _keygen("find-principals", "-f", allowed, "-s", file)
            for name in found.stdout.decode(errors="replace").splitlines():
                done = _keygen("verify", "-n", NAMESPACE, "-f", allowed, "-I", name, "-s", file, content=content)
                if done.returncode == 0:
                    return done.stdout.decode(errors="replace").split()[-1]
    return None


def _is_canonical(signature: bytes) -> bool:
    """ssh-keygen forgives other line breaks, trailing text, a lower version and a filled reserved field."""
    try:
        blob = base64.b64decode(b"".join(signature.split(b"\n")[1:-2]), validate=True)
    except ValueError:
        return False
    lines = textwrap.wrap(base64.b64encode(blob).decode(), 70)
    armoured = "\n".join(["-----BEGIN SSH SIGNATURE-----", *lines, "-----END SSH SIGNATURE-----", ""])
    after_key = blob[14 + int.from_bytes(blob[10:14]) :]
    return (
        signature == armoured.encode()
        and blob.startswith(b"SSHSIG\0\0\0\1")
        and after_key.startswith(len(NAMESPACE).to_bytes(4) + NAMESPACE.encode() + bytes(4))
    )


def _keygen(*arguments: str | Path, content: bytes = b"", may_ask: bool = False) -> subprocess.CompletedProcess[bytes]:
    command = ["ssh-keygen", "-Y", *map(str, arguments)]
    try:
        if may_ask:
            return subprocess.run(command, capture_output=True)
        # In a session of its own it has no terminal, so a daemon never waits for a passphrase.
        unattended = os.environ | {"SSH_ASKPASS_REQUIRE": "never"}
        return subprocess.run(
            command, input=content, capture_output=True, env=unattended, start_new_session=True, timeout=_SECONDS
        )
    except FileNotFoundError:
        raise FaultError("Signatures need ssh-keygen, which is not on PATH. Install openssh-client.") from None
    except subprocess.TimeoutExpired:
        raise FaultError(f"ssh-keygen gave no answer in {_SECONDS} s. Check the key and ssh-agent.") from None
