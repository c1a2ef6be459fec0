import errno
import os
import subprocess
import sys

import pytest

from labbench.base.files import write_whole


def make(draft, kind, text="new"):
    if kind == "folder":
        draft.mkdir()
        draft = draft / "inside"
    draft.write_text(text)


@pytest.mark.parametrize("kind", ["file", "folder"])
def test_an_error_leaves_nothing(tmp_path, kind):
    def fill_the_disk():
        with write_whole(tmp_path / "out") as draft:
            make(draft, kind)
            raise OSError(errno.ENOSPC, "full")

    with pytest.raises(OSError, match="full"):
        fill_the_disk()
    assert list(tmp_path.iterdir()) == []


def test_the_repeat_clears_what_a_kill_left(tmp_path):
    killed = (
        "import os, pathlib, sys; from labbench.base.files import write_whole\n"
        "with write_whole(pathlib.Path(sys.argv[1])) as draft: draft.write_text('half'); os.kill(os.getpid(), 9)"
    )
    out = tmp_path / "out.csv"
    assert subprocess.run([sys.executable, "-c", killed, out], check=False).returncode == -9
    assert not out.exists()
    with write_whole(out) as draft:
        draft.write_text("whole")
    assert list(tmp_path.iterdir()) == [out]
    assert out.read_text() == "whole"


def test_writers_in_one_folder_leave_each_other_alone(tmp_path):
    with write_whole(tmp_path / "a") as first:
        first.write_text("a")
        with write_whole(tmp_path / "b") as second:
            second.write_text("b")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "a", "b": "b"}


@pytest.mark.parametrize("has_links", [True, False])
def test_a_file_is_replaced_only_when_asked(tmp_path, monkeypatch, has_links):
    def no_links(*_):
        raise PermissionError

    if not has_links:
        monkeypatch.setattr(os, "link", no_links)
    out = tmp_path / "out"
    with write_whole(out, private=True) as draft:
        draft.write_text("old")
    with pytest.raises(FileExistsError), write_whole(out) as draft:
        draft.write_text("new")
    assert out.read_text() == "old"
    with write_whole(out, replace=True) as draft:
        draft.write_text("new")
    assert (out.read_text(), out.stat().st_mode & 0o777) == ("new", 0o600)
