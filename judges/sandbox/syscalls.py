"""A seccomp filter against memory that no limit would count, and against corners of the kernel that no task needs."""

import errno
import platform
import struct

# By architecture: its audit number, `clone`, and the calls to deny:
# unshare, ptrace, memfd_create, shmget, msgget, add_key, request_key, keyctl, bpf, perf_event_open, userfaultfd.
_TABLES = {
    "x86_64": (0xC000003E, 56, (272, 101, 319, 29, 68, 248, 249, 250, 321, 298, 323)),
    "aarch64": (0xC00000B7, 220, (97, 117, 279, 194, 186, 217, 218, 219, 280, 241, 282)),
}
_DENIED_EVERYWHERE = (425, 435, 447)  # io_uring_setup, clone3 (whose flags a filter cannot read), memfd_secret
_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_X32_CALL, _CLONE_NEWUSER = 0x40000000, 0x10000000
# "Not implemented" is the one error after which libraries fall back on an older call.
_DENY, _ALLOW = (_RETURN, 0, 0, 0x00050000 | errno.ENOSYS), (_RETURN, 0, 0, 0x7FFF0000)


def seccomp_filter() -> bytes:
    if platform.machine() not in _TABLES:
        return struct.pack("HBBI", *_ALLOW)
    architecture, clone, denied = _TABLES[platform.machine()]
    steps = [(_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, architecture), _DENY]
    steps += [(_LOAD, 0, 0, _NUMBER), (_IF_ANY_BIT, 0, 1, _X32_CALL), _DENY]
    for number in (*denied, *_DENIED_EVERYWHERE):
        steps += [(_IF_EQUAL, 0, 1, number), _DENY]
    # In a user namespace of its own, the code could mount a disk without our limit.
    steps += [(_IF_EQUAL, 0, 3, clone), (_LOAD, 0, 0, _FIRST_ARGUMENT), (_IF_ANY_BIT, 0, 1, _CLONE_NEWUSER), _DENY]
    return b"".join(struct.pack("HBBI", *step) for step in (*steps, _ALLOW))
