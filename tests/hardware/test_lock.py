import os

from hardware import DeviceLock


def test_taking_a_lock_refreshes_its_age(tmp_path):
    with DeviceLock(tmp_path, "cpu"):
        files = list(tmp_path.iterdir())
    for file in files:
        os.utime(file, (0, 0))
    with DeviceLock(tmp_path, "cpu"):
        assert [file.stat().st_mtime > 0 for file in files] == [True, True]


def test_a_lock_whose_file_is_cleaned_away_admits_no_second_holder(tmp_path):
    with DeviceLock(tmp_path, "cpu") as first:
        assert first.try_acquire()
        for file in tmp_path.iterdir():
            file.unlink()
        with DeviceLock(tmp_path, "cpu") as second:
            assert not second.try_acquire()
    with DeviceLock(tmp_path, "cpu") as third:
        assert third.try_acquire()
