"""The seal, on a document that has nothing to do with editions."""

import base64
import hashlib
import json
import os
import subprocess
import textwrap

import pytest

from labbench.base.errors import BadInputError, FaultError
from labbench.sharing.publication.seal import seal, verify
from tests.support.optional import long

DOCUMENT = {"study": "ñandú", "rate": 0.25, "arms": [1, None]}
FILES = {"index.html": b"<p>Hello</p>\n", "arms/a.txt": b"a\n"}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "site"


@pytest.fixture
def public(new_key, out):
    """The reader's key, with `out` signed."""
    private, public = new_key()
    seal(DOCUMENT, FILES, out, private)
    return public


def test_the_document_is_canonical_and_holds_its_own_hash_and_every_files(out):
    sealed = seal({"b": "ñ", "a": [1, None]}, {"x": b"1"}, out)
    rest = f'"b":"ñ","files":{{"x":"{hashlib.sha256(b"1").hexdigest()}"}},"signed":false}}'
    own = hashlib.sha256(f'{{"a":[1,null],{rest}'.encode()).hexdigest()
    assert (out / "result.json").read_bytes() == f'{{"a":[1,null],"artifact_sha256":"{own}",{rest}\n'.encode()
    assert sealed.artifact_sha256 == verify(out).artifact_sha256 == own


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa", "rsa"])
def test_ssh_keygen_and_verify_accept_the_signature(new_key, out, tmp_path, kind):
    private, public = new_key(kind=kind)
    seal(DOCUMENT, FILES, out, private)
    allowed = tmp_path / "allowed_signers"
    allowed.write_text(f"lab@example.org {public.read_text()}")
    command = ["ssh-keygen", "-Y", "verify", "-f", allowed, "-I", "lab@example.org", "-n", "labbench", "-s"]
    content = (out / "result.json").read_bytes()
    done = subprocess.run([*command, out / "result.json.sig"], input=content, capture_output=True, check=True)
    for key in (public, allowed):
        found = verify(out, key)
        assert (found.ok, found.signature, found.signer) == (True, "verified", done.stdout.decode().split()[-1])


@long
@pytest.mark.parametrize("name", [*FILES, "result.json", "result.json.sig"])
def test_any_changed_byte_fails_with_or_without_the_key(out, public, name):
    whole = (out / name).read_bytes()
    changes = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(0, len(whole), 3)]
    for changed in [*changes, whole + b"\n", whole[:-1], b" " + whole, whole.replace(b"\n", b"\r\n"), b""]:
        (out / name).write_bytes(changed)
        assert not verify(out).ok, changed
        assert not verify(out, public).ok, changed
    (out / name).write_bytes(whole)
    assert verify(out, public).ok


@pytest.mark.parametrize(
    ("old", "new"), [(b',"', b', "'), ("ñ".encode(), rb"\u00f1"), (b"0.25", b"0.250"), (b'"rate"', b'"rate":9,"rate"')]
)
def test_another_spelling_of_the_same_json_fails(out, old, new):
    seal(DOCUMENT, FILES, out)
    whole = (out / "result.json").read_bytes()
    (out / "result.json").write_bytes(whole.replace(old, new))
    assert json.loads((out / "result.json").read_bytes()) == json.loads(whole)
    assert verify(out).problems == ["result.json has changed: it is not in canonical form."]


@pytest.mark.parametrize(
    ("old", "new", "width"),
    [(b"", b"", 64), (b"SIG\0\0\0\1", b"SIG\0\0\0\0", 70), (b"labbench\0\0\0\0", b"labbench\0\0\0\1x", 70)],
    ids=["line length", "version", "reserved field"],
)
def test_changes_to_a_signature_that_ssh_keygen_forgives_fail(out, public, old, new, width):
    first, *body, last = (out / "result.json.sig").read_text().splitlines()
    changed = base64.b64encode(base64.b64decode("".join(body)).replace(old, new)).decode()
    (out / "result.json.sig").write_text("\n".join([first, *textwrap.wrap(changed, width), last, ""]))
    assert verify(out, public).problems == ["result.json.sig is not a signature of this result.json."]


@pytest.mark.parametrize("name", [*FILES, "result.json", "result.json.sig"])
def test_a_missing_file_fails_and_so_does_a_link_to_the_same_bytes(out, public, tmp_path, name):
    kept = (out / name).rename(tmp_path / "kept")
    assert f"{name} is missing." in verify(out).problems
    (out / name).symlink_to(kept)
    assert f"{name} is a symbolic link." in verify(out, public).problems


def test_anything_added_fails(out, public):
    (out / "arms" / ".hidden").write_text("")
    (out / "empty").mkdir()
    os.mkfifo(out / "pipe")
    assert verify(out, public).problems == [
        "pipe is a special file.",
        "arms/.hidden was added.",
        "empty was added.",
        "pipe was added.",
    ]


def test_a_folder_sealed_anew_passes_only_without_the_key(new_key, public, tmp_path):
    seal(DOCUMENT | {"rate": 1}, FILES, tmp_path / "unsigned")
    seal(DOCUMENT | {"rate": 1}, FILES, tmp_path / "other", new_key("another")[0])
    found = [verify(tmp_path / name, key) for name in ("unsigned", "other") for key in (None, public)]
    assert [(each.ok, each.signature) for each in found] == [
        (True, "absent"),
        (False, "absent"),
        (True, "not_checked"),
        (False, "failed"),
    ]


def test_allowed_signers_are_held_to_their_options(out, public, new_key, tmp_path):
    allowed = tmp_path / "allowed_signers"
    lines = f'# ours\nb@example.org {new_key("b")[1].read_text()}a@example.org namespaces="git" {public.read_text()}'
    allowed.write_text(lines)
    assert not verify(out, allowed).ok
    allowed.write_text(f'{lines}*@example.org namespaces="labbench" {public.read_text()}')
    assert verify(out, allowed).ok


def test_a_readers_key_that_is_none_is_bad_input(out, public, tmp_path):
    for key, said in [("key", "is a private key"), ("nowhere", "no key at"), ("site/index.html", "holds no SSH key")]:
        with pytest.raises(BadInputError, match=said):
            verify(out, tmp_path / key)


def test_a_key_that_cannot_sign_leaves_nothing(new_key, tmp_path, monkeypatch):
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    locked, public = new_key(passphrase="open sesame")
    for key in (locked, public, tmp_path / "nowhere"):
        with pytest.raises(BadInputError, match=key.name):
            seal(DOCUMENT, FILES, tmp_path / "new" / "site", key)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(FaultError, match="Install openssh-client"):
        seal(DOCUMENT, FILES, tmp_path / "new" / "site", locked)
    assert sorted(tmp_path.iterdir()) == [locked, public]


def test_a_failed_write_leaves_nothing(out, tmp_path):
    with pytest.raises(FileExistsError):
        seal(DOCUMENT, {"a": b"", "a/b": b""}, out)
    assert list(tmp_path.iterdir()) == []


def test_only_a_new_or_empty_folder_is_written(out, tmp_path, monkeypatch):
    out.mkdir()
    (tmp_path / "mine.txt").write_text("mine")
    (tmp_path / "link").symlink_to(out)
    monkeypatch.chdir(out)
    for taken in (tmp_path, tmp_path / "mine.txt", tmp_path / "mine.txt" / "site", tmp_path / "link", out):
        with pytest.raises(BadInputError, match="Name a"):
            seal(DOCUMENT, FILES, taken)
    assert (tmp_path / "mine.txt").read_text() == "mine"
    monkeypatch.chdir(tmp_path)
    mode = out.stat().st_mode
    seal(DOCUMENT, FILES, out)
    assert (verify(out).ok, out.stat().st_mode) == (True, mode)


@pytest.mark.parametrize("name", ["result.json", "result.json.sig", "../a", "/a"])
def test_a_file_cannot_take_the_seals_name_or_leave_the_folder(out, name):
    with pytest.raises(ValueError, match="cannot take"):
        seal(DOCUMENT, {name: b""}, out)
