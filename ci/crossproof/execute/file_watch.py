"""Lists the files that a child asks for. Runs in containers too: see docker/program.py.

Landlock refuses a file without telling anyone but the child. A seccomp filter therefore reports
each such system call to us, and we let it go ahead.
"""

import contextlib
import ctypes
import errno
import fcntl
import os
import re
import select
import struct
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

READ, CHANGE, CREATE = "read", "change", "create"
PEEK = "peek"
"""A read with O_CLOEXEC, as the loader and the C library open their own files."""
STAT = "stat"
"""Only whether it is there, and what it is like."""
_OPEN = "open"  # The next argument says which of those it is.

_MACHINES = {"x86_64": (0, 0xC000003E, 317), "aarch64": (1, 0xC00000B7, 277)}
_COLUMN, _AUDIT, _SECCOMP = _MACHINES.get(os.uname().machine, (0, 0, 0))
# A call's number on each machine, and what it does with the path in each of those arguments.
_CALLS = {
    numbers[_COLUMN]: uses
    for numbers, uses in (
        ((2, 0), {0: _OPEN}),
        ((257, 56), {1: _OPEN}),  # openat
        ((85, 0), {0: CREATE}),  # creat
        ((76, 45), {0: CHANGE}),  # truncate
        ((87, 0), {0: CHANGE}),  # unlink
        ((263, 35), {1: CHANGE}),  # unlinkat
        ((82, 0), {0: CHANGE, 1: CREATE}),  # rename
        ((264, 38), {1: CHANGE, 3: CREATE}),  # renameat
        ((316, 276), {1: CHANGE, 3: CREATE}),  # renameat2
        ((83, 0), {0: CREATE}),  # mkdir
        ((258, 34), {1: CREATE}),  # mkdirat
        ((84, 0), {0: CHANGE}),  # rmdir
        ((4, 0), {0: STAT}),
        ((6, 0), {0: STAT}),  # lstat
        ((262, 79), {1: STAT}),  # newfstatat
        ((332, 291), {1: STAT}),  # statx
        ((21, 0), {0: STAT}),  # access
        ((269, 48), {1: STAT}),  # faccessat
        ((439, 439), {1: STAT}),  # faccessat2
    )
    if numbers[_COLUMN]
}

_LOAD, _AND, _RETURN = 0x20, 0x54, 0x06
_IF_EQUAL, _IF_ABOVE, _IF_AT_LEAST, _IF_ANY_SET = 0x15, 0x25, 0x35, 0x45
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
    """The paths that a child and its descendants ask for. Empty where seccomp cannot report."""

    def __init__(self) -> None:
        self._requests: dict[tuple[str, str], None] = {}
        self._folder = ""
        self._closed = False

    def take(self) -> list[tuple[str, str]]:
        """Each path since it was last asked, in order, with its use."""
        requests, self._requests = self._requests, {}
        return list(requests)

    def close(self) -> None:
        self._closed = True

    def call(
        self,
        work: Callable[[], T],
        folder: str,
        thorough: bool,
        first: Callable[[], None] | None = None,
    ) -> T:
        """Do `work` in a thread of its own, whose children are watched. Raises OSError.

        Listed paths are absolute, or start from `folder`. Only `thorough` lists PEEK and STAT.
        `first` is called in that thread before it is watched.
        """
        self._folder = os.path.realpath(folder)
        program = _program(thorough)  # Reads /proc, which `first` may close.
        try:
            with ThreadPoolExecutor(1) as thread:
                if first:
                    thread.submit(first).result()
                listener = thread.submit(_install_filter, program).result()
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
            # The thread that starts the child is under the filter too.
            if len(self._requests) < _MOST_REQUESTS and not _is_own_thread(pid):
                self._note(pid, _CALLS[number], arguments)
        finally:
            fcntl.ioctl(listener, _SEND, _ANSWER.pack(identity, 0, 0, _GO_AHEAD))

    def _note(self, pid: int, uses: dict[int, str], arguments: list[int]) -> None:
        for index, use in uses.items():
            path = _text_at(pid, arguments[index])
            if path and not path.startswith("/"):
                # An `at` call's path starts from the folder that the argument before it has open.
                start = _AT_FDCWD if 0 in uses else arguments[index - 1] & 0xFFFFFFFF
                link = "cwd" if start == _AT_FDCWD else f"fd/{start}"
                folder = os.readlink(f"/proc/{pid}/{link}") + "/"  # noqa: PTH115 - Python 3.6
                if folder.startswith(self._folder + "/"):
                    folder = folder[len(self._folder) + 1 :]
                path = folder + path
            if path:
                self._requests[path, _opening(arguments[index + 1]) if use == _OPEN else use] = None


def is_available() -> bool:
    with ThreadPoolExecutor(1) as thread:
        listener = thread.submit(_install_filter, _program(False)).result()
    if listener is not None:
        os.close(listener)
    return listener is not None


def _is_own_thread(pid: int) -> bool:
    return os.access(f"/proc/self/task/{pid}", os.F_OK)


def _text_at(pid: int, address: int) -> str:
    if address >> 63:  # No address of the child's, and too large for pread.
        return ""
    memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
    try:
        return os.fsdecode(os.pread(memory, _PATH_MAX, address).partition(b"\0")[0])
    finally:
        os.close(memory)


def _opening(flags: int) -> str:
    if flags & os.O_CREAT:
        return CREATE
    if flags & os.O_ACCMODE:
        return CHANGE
    return PEEK if flags & os.O_CLOEXEC else READ


def _install_filter(instructions: Sequence[bytes]) -> int | None:
    """On this thread alone. Returns the descriptor on which calls are reported."""
    if sys.platform != "linux" or not _AUDIT or _kernel() < (5, 5):
        return None
    code = ctypes.create_string_buffer(b"".join(instructions))
    program = struct.pack("HP", len(instructions), ctypes.addressof(code))
    libc, word = ctypes.CDLL(None), ctypes.c_ulong
    libc.prctl(_NO_NEW_PRIVILEGES, word(1), word(0), word(0), word(0))
    listener: int = libc.syscall(word(_SECCOMP), word(_SET_FILTER), word(_NEW_LISTENER), program)
    return listener if listener >= 0 else None


def _kernel() -> tuple[int, ...]:
    """Before 5.5 a call could be reported, and not then allowed."""
    return tuple(map(int, os.uname().release.partition("-")[0].split(".")[:2]))


@lru_cache(maxsize=2)
def _program(thorough: bool) -> Sequence[bytes]:
    libc = _own_libc() if thorough else []
    return [struct.pack("HBBI", *each) for each in _instructions(thorough, libc)]


def _instructions(thorough: bool, libc: list[range]) -> Iterator[tuple[int, int, int, int]]:
    """In BPF: an operation, how far to jump if true and if false, and an operand."""
    yield from [(_LOAD, 0, 0, _MACHINE_AT), (_IF_EQUAL, 1, 0, _AUDIT), (_RETURN, 0, 0, _ALLOW)]
    yield _LOAD, 0, 0, _NUMBER_AT
    for number, uses in _CALLS.items():
        index, use = min(uses.items())
        if_thorough = [
            *_allow_paths_in(libc, index),
            (_RETURN, 0, 0, _NOTIFY if thorough else _ALLOW),
        ]
        body = if_thorough if use == STAT else [(_RETURN, 0, 0, _NOTIFY)]
        if use == _OPEN:
            load_flags = (_LOAD, 0, 0, _ARGUMENTS_AT + 8 * (index + 1))
            body = [
                # Before Linux 6.2, Landlock lets a file that may only be read be emptied this way.
                load_flags,
                (_AND, 0, 0, os.O_TRUNC | os.O_ACCMODE),
                (_IF_EQUAL, 0, 1, os.O_TRUNC | os.O_RDONLY),
                (_RETURN, 0, 0, _FAIL | errno.EACCES),
                load_flags,
                (_IF_ANY_SET, 0, len(if_thorough), os.O_CLOEXEC),
                *if_thorough,
                *body,
            ]
        yield _IF_EQUAL, 0, len(body), number
        yield from body
    yield _RETURN, 0, 0, _ALLOW


def _own_libc() -> list[range]:
    """Where this process has the C library's constants, the names of its own files among them.

    It reads some of those in the middle of malloc or sysconf, with Python's lock held. Were that
    reported from the watched thread, no thread could answer.
    """
    try:
        maps = Path("/proc/self/maps").read_bytes()
    except OSError:
        return []
    found = re.findall(rb"^(\w+)-(\w+) r-.*/libc(?:\.so\.6|-[\d.]+\.so)\b.*$", maps, re.MULTILINE)
    return [range(int(start, 16), int(end, 16)) for start, end in found]


def _allow_paths_in(spans: list[range], index: int) -> Iterator[tuple[int, int, int, int]]:
    """Go on to the next instruction unless that argument points into one of the `spans`."""
    for span in spans:
        for high in range(span[0] >> 32, (span[-1] >> 32) + 1):  # BPF has only 32 bits.
            base = high << 32
            yield _LOAD, 0, 0, _ARGUMENTS_AT + 8 * index + 4
            yield _IF_EQUAL, 0, 4, high
            yield _LOAD, 0, 0, _ARGUMENTS_AT + 8 * index
            yield _IF_AT_LEAST, 0, 2, max(span[0] - base, 0)
            yield _IF_ABOVE, 1, 0, min(span[-1] - base, 0xFFFFFFFF)
            yield _RETURN, 0, 0, _ALLOW
