import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from families import write_folder
from labbench.base.files import write_whole
from tests.support.optional import long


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


@pytest.mark.parametrize("place", ["new", "empty", "current"])
def test_a_family_that_the_disk_has_no_room_for_can_be_written_again(tmp_path, monkeypatch, place):
    def until_full():
        yield "family.toml", "a"
        raise OSError(errno.ENOSPC, "full")

    out = tmp_path / "family"
    if place != "new":
        out.mkdir()
    if place == "current":
        monkeypatch.chdir(out)
        (out / ".labbench-partial-killed").mkdir()
    with pytest.raises(OSError, match="full"):
        write_folder(out, until_full())
    assert write_folder(out, [("family.toml", "b"), ("in/side", b"c")]) == ["family.toml", "in/side"]
    assert sorted(path.name for path in (Path() if place == "current" else out).iterdir()) == ["family.toml", "in"]
    assert list(tmp_path.iterdir()) == [out]


@long
@pytest.mark.parametrize("command", ["draft", "tune", "recipe", "publish", "backup", "export"])
def test_a_command_that_met_a_full_disk_can_be_repeated(bench, endpoint, monkeypatch, command):
    served = ["m", "--base-url", endpoint.url]
    bench.run("run", *served, "--family", bench.sums(10), "--practice", "0.5", status=0)
    *arguments, name = {
        "draft": [*served, "--family", bench.write("t.csv", "prompt\nAdd 1 and 100.\n"), "--out", "d.csv"],
        "tune": [*served, "--edition", "sums-1", "--out", "best.toml"],
        "recipe": ["official-1", "--out", "recipe"],
        "publish": ["sums-1", "--out", "site"],
        "backup": ["lab.db"],
        "export": ["--out", "."],
    }[command]
    (folder := bench.folder / "written").mkdir()

    def full(descriptor):
        if os.path.realpath(f"/proc/self/fd/{descriptor}").startswith(str(folder.resolve())):
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "The disk is full" in bench.run(command, *arguments, folder / name, status=1).err
    assert [path for path in folder.iterdir() if path.suffix != ".lock"] == []
    bench.run(command, *arguments, folder / name, status=0)
    assert (folder / name).stat().st_size
