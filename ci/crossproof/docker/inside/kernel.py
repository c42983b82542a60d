"""What Linux tells, and lets us do, as a container's first process."""

import contextlib
import ctypes
import os
import re
import signal
from pathlib import Path

_PR_SET_DUMPABLE = 4
_WNOTHREAD = 0x20000000
# The files of cgroup 2, and then of cgroup 1.
_COUNTERS = {
    "memory": ("oom_kill", "memory.events", "memory/memory.oom_control"),
    "processes": ("max", "pids.events", "pids/pids.events"),
}


def shield_from_children() -> None:
    """They have our user's id, yet must not stop us, trace us or write to our channel."""
    # Process 1 gets only the signals that it has a handler for, and Python has one for this.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0) != 0:
        raise OSError("prctl failed")


def offer_to_oom_killer(pid: int) -> None:
    with contextlib.suppress(OSError):
        Path(f"/proc/{pid}/oom_score_adj").write_text("1000")


def reap_orphans() -> None:
    """For the main thread, which inherits them. Other threads' children are left alone."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG | _WNOTHREAD)[0]:
            pass


def tree_cpu_seconds(pid: int) -> float:
    ticks: dict[int, int] = {}
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        with contextlib.suppress(OSError, IndexError):
            fields = Path("/proc", name, "stat").read_bytes().rpartition(b")")[2].split()
            children.setdefault(int(fields[1]), []).append(int(name))
            ticks[int(name)] = sum(map(int, fields[11:15]))  # Its own, and its finished children's.
    tree = [pid]
    for member in tree:
        tree.extend(children.pop(member, ()))
    return sum(ticks.get(member, 0) for member in tree) / os.sysconf("SC_CLK_TCK")


def limits_met() -> dict[str, int]:
    """How often the container has run into each of its limits."""
    counts = dict.fromkeys(_COUNTERS, 0)
    for limit, (key, *files) in _COUNTERS.items():
        for file in files:
            with contextlib.suppress(OSError):
                text = Path("/sys/fs/cgroup", file).read_text()
                counts[limit] += sum(map(int, re.findall(rf"(?m)^{key} (\d+)", text)))
    return counts


def describe_system() -> dict[str, object]:
    release, glibc = {}, ""
    with contextlib.suppress(OSError):
        text = Path("/etc/os-release").read_text(encoding="utf-8", errors="replace")
        release = dict(re.findall(r"""(?m)^(\w+)=["']?([^"'\n]*)""", text))
    with contextlib.suppress(OSError, ValueError):
        glibc = (os.confstr("CS_GNU_LIBC_VERSION") or "").rpartition(" ")[2]
    return {"release": release, "architecture": os.uname().machine, "glibc": glibc}
