import shutil
import subprocess

import pytest

from tests.support.optional import need


@pytest.fixture
def new_key(tmp_path):
    need(shutil.which("ssh-keygen"), "ssh-keygen is not on PATH")

    def make(name="key", kind="ed25519", passphrase=""):
        command = ["ssh-keygen", "-q", "-t", kind, "-N", passphrase, "-C", "MARKuser@MARKhost", "-f", tmp_path / name]
        subprocess.run(command, check=True)
        return tmp_path / name, tmp_path / f"{name}.pub"

    return make
