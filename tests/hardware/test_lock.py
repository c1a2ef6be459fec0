import os

from hardware import DeviceLock


def test_taking_a_lock_refreshes_its_age(tmp_path):
    with DeviceLock(tmp_path, "cpu"):
        files = list(tmp_path.iterdir())
    for file in files:
        os.utime(file, (0, 0))
    with DeviceLock(tmp_path, "cpu"):
        assert [file.stat().st_mtime > 0 for file in files] == [True, True]
