"""Lists the files that a child asks for. Runs in containers too: see container/program.py.

Landlock refuses a file without telling anyone but the child. A seccomp filter therefore reports
each such system call to us, and we let it go ahead: this enforces nothing.
"""

import contextlib
import ctypes
import errno
import fcntl
import os
import select
import struct
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

# By name: the arguments that are paths, and the one that has an open's flags.
_CALLS = {
    "open": ((0,), 1),
    "openat": ((1,), 2),
    "creat": ((0,), None),
    "truncate": ((0,), None),
    "unlink": ((0,), None),
    "unlinkat": ((1,), None),
    "rename": ((0, 1), None),
    "renameat": ((1, 3), None),
    "renameat2": ((1, 3), None),
    "mkdir": ((0,), None),
    "mkdirat": ((1,), None),
    "rmdir": ((0,), None),
}
# By machine: its audit number, the number of seccomp(), and those of the calls above, in order.
_MACHINES = {
    "x86_64": (0xC000003E, 317, (2, 257, 85, 76, 87, 263, 82, 264, 316, 83, 258, 84)),
    "aarch64": (0xC00000B7, 277, (None, 56, None, 45, None, 35, None, 38, 276, None, 34, None)),
}
_AUDIT, _SECCOMP, _NUMBERS = _MACHINES.get(os.uname().machine, (0, 0, ()))
_BY_NUMBER = {n: call for n, call in zip(_NUMBERS, _CALLS.values()) if n}  # noqa: B905 - Python 3.6

_LOAD, _AND, _IF_EQUAL, _IF_ANY_SET, _RETURN = 0x20, 0x54, 0x15, 0x45, 0x06
_ALLOW, _NOTIFY, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
_NUMBER_AT, _MACHINE_AT, _ARGUMENTS_AT = 0, 4, 16
_NO_NEW_PRIVILEGES, _SET_FILTER, _NEW_LISTENER = 38, 1, 8
_RECEIVE, _SEND, _GO_AHEAD = 0xC0502100, 0xC0182101, 1
_NOTICE, _ANSWER = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
_AT_FDCWD = -100 & 0xFFFFFFFF
_PATH_MAX = 4096
_MOST_REQUESTS = 10_000
_POLL_MILLISECONDS = 1000


class FileWatch:
    """For one child and its descendants. Where seccomp cannot report, the list stays empty."""

    def __init__(self) -> None:
        self._requests: dict[tuple[str, bool], None] = {}
        self._closed = False

    def take(self) -> list[tuple[str, bool]]:
        """Each path since it was last asked, in order, and whether the call would change it."""
        requests, self._requests = self._requests, {}
        return list(requests)

    def close(self) -> None:
        self._closed = True

    def call(self, work: Callable[[], T]) -> T:
        """Do `work` in a thread of its own, whose children are watched. Raises OSError."""
        try:
            with ThreadPoolExecutor(1) as thread:
                listener = thread.submit(_install_filter).result()
                if listener is not None:
                    threading.Thread(target=self._listen, args=(listener,), daemon=True).start()
                done = thread.submit(work)
        except RuntimeError as error:  # No more threads can be had.
            raise OSError(errno.EAGAIN, str(error)) from error
        return done.result()

    def _listen(self, listener: int) -> None:
        waiting = select.poll()
        waiting.register(listener, select.POLLIN)
        try:
            while not self._closed:
                for _, events in waiting.poll(_POLL_MILLISECONDS):
                    if events & select.POLLHUP:
                        return
                    with contextlib.suppress(OSError):  # The caller was killed or interrupted.
                        self._answer(listener)
        finally:
            os.close(listener)

    def _answer(self, listener: int) -> None:
        notice = fcntl.ioctl(listener, _RECEIVE, bytes(_NOTICE.size))
        identity, pid, _, number, _, _, *arguments = _NOTICE.unpack(notice)
        try:
            if len(self._requests) < _MOST_REQUESTS:
                self._requests.update(dict.fromkeys(_requests(pid, number, arguments)))
        finally:
            fcntl.ioctl(listener, _SEND, _ANSWER.pack(identity, 0, 0, _GO_AHEAD))


def is_available() -> bool:
    with ThreadPoolExecutor(1) as thread:
        listener = thread.submit(_install_filter).result()
    if listener is not None:
        os.close(listener)
    return listener is not None


def _requests(pid: int, number: int, arguments: list[int]) -> Iterator[tuple[str, bool]]:
    paths, flags = _BY_NUMBER[number]
    changes = flags is None or bool(arguments[flags] & (os.O_ACCMODE | os.O_CREAT))
    memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
    try:
        for index in paths:
            if arguments[index] >> 63:  # No address of the child's, and too large for pread.
                continue
            path = os.fsdecode(os.pread(memory, _PATH_MAX, arguments[index]).partition(b"\0")[0])
            # An `at` call's path starts from the folder that the argument before it has open.
            folder = arguments[index - 1] & 0xFFFFFFFF if paths[0] else _AT_FDCWD
            if path and (folder == _AT_FDCWD or path.startswith("/")):
                yield path, changes
    finally:
        os.close(memory)


def _install_filter() -> int | None:
    """On this thread alone. Returns the descriptor on which calls are reported."""
    if sys.platform != "linux" or not _BY_NUMBER or _kernel() < (5, 5):
        return None
    instructions = [struct.pack("HBBI", *each) for each in _program()]
    code = ctypes.create_string_buffer(b"".join(instructions))
    program = struct.pack("HP", len(instructions), ctypes.addressof(code))
    libc, word = ctypes.CDLL(None), ctypes.c_ulong
    libc.prctl(_NO_NEW_PRIVILEGES, word(1), word(0), word(0), word(0))
    listener: int = libc.syscall(word(_SECCOMP), word(_SET_FILTER), word(_NEW_LISTENER), program)
    return listener if listener >= 0 else None


def _kernel() -> tuple[int, ...]:
    """Before 5.5 a call could be reported, and not then allowed."""
    return tuple(map(int, os.uname().release.partition("-")[0].split(".")[:2]))


def _program() -> Iterator[tuple[int, int, int, int]]:
    """In BPF: an operation, how far to jump if true and if false, and an operand."""
    yield from [(_LOAD, 0, 0, _MACHINE_AT), (_IF_EQUAL, 1, 0, _AUDIT), (_RETURN, 0, 0, _ALLOW)]
    yield _LOAD, 0, 0, _NUMBER_AT
    for number, (_, flags) in _BY_NUMBER.items():
        body = [(_RETURN, 0, 0, _NOTIFY)]
        if flags is not None:
            load_flags = (_LOAD, 0, 0, _ARGUMENTS_AT + 8 * flags)
            body = [
                # Before Linux 6.2, Landlock lets a file that may only be read be emptied this way.
                load_flags,
                (_AND, 0, 0, os.O_TRUNC | os.O_ACCMODE),
                (_IF_EQUAL, 0, 1, os.O_TRUNC | os.O_RDONLY),
                (_RETURN, 0, 0, _FAIL | errno.EACCES),
                # The loader and the C library set this flag for their own files, which are many.
                load_flags,
                (_IF_ANY_SET, 0, 1, os.O_CLOEXEC),
                (_RETURN, 0, 0, _ALLOW),
                *body,
            ]
        yield _IF_EQUAL, 0, len(body), number
        yield from body
    yield _RETURN, 0, 0, _ALLOW
