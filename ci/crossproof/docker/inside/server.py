"""A container's first process. Reads requests and writes replies, each a line of JSON.

It ends when its input does, and the container with it: also if crossproof is killed.
"""

import base64
import contextlib
import json
import os
import queue
import shutil
import stat
import sys
import tempfile
import threading
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crossproof.docker.inside.kernel import (
    describe_system,
    limits_met,
    offer_to_oom_killer,
    reap_orphans,
    shield_from_children,
    tree_cpu_seconds,
)
from crossproof.execute.file_watch import FileWatch
from crossproof.execute.supervisor import Supervisor, start

SCRATCH = "/var/tmp"
_CHUNK_BYTES = 1 << 20

_supervisor = Supervisor(tree_cpu_seconds)
_replying = threading.Lock()


def serve() -> None:
    shield_from_children()
    settings = _parse(sys.stdin.buffer.readline())
    os.umask(settings["umask"])
    requests: queue.Queue[dict[str, Any]] = queue.Queue()
    # All at once: later, a step may have used up the container's processes.
    for _ in range(settings["workers"]):
        threading.Thread(target=_work, args=(requests,), daemon=True).start()
    unseen = [path for path in settings["expected"] if not Path(path).exists()]
    _reply({"id": 0, "system": describe_system(), "unseen": unseen})
    for line in sys.stdin.buffer:
        reap_orphans()
        requests.put(_parse(line))
    os._exit(0)


def _parse(line: bytes) -> Any:
    """A path keeps its bytes, whichever locales the image has."""
    return json.loads(os.fsdecode(line))


def _reply(message: dict[str, Any]) -> None:
    line = json.dumps(message, ensure_ascii=False).encode(errors="surrogateescape") + b"\n"
    with _replying:
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()


def _work(requests: queue.Queue[dict[str, Any]]) -> None:
    try:
        while True:
            request = requests.get()
            try:
                reply = _run_in_copy(request) if request["copy"] else _run(request)
            except OSError as error:
                reply = {"error": error.strerror or str(error)}
            _reply({"id": request["id"], **reply})
    except BaseException:  # Or else the request would wait for ever.
        traceback.print_exc()
        sys.stderr.flush()
        os._exit(1)


def _run(request: dict[str, Any]) -> dict[str, Any]:
    before = limits_met()
    child = start(request["argv"], request["cwd"], request["env"], (), request["thorough"])
    offer_to_oom_killer(child.pid)
    ending, output = _supervisor.finish(child, **request["limits"])
    after = limits_met() if child.returncode else before
    met = [limit for limit in after if after[limit] > before[limit]]
    return {"ending": ending.value, "status": child.returncode, "output": output, "met": met}


def _run_watched(request: dict[str, Any]) -> dict[str, Any]:
    with contextlib.closing(FileWatch()) as watch:
        # To its end in that thread, or the child would pass to the main one and be reaped there.
        reply = watch.call(lambda: _run(request), request["cwd"], request["thorough"])
        return {**reply, "requests": watch.take()}


def _run_in_copy(request: dict[str, Any]) -> dict[str, Any]:
    """The step's folder is read-only. It runs in a copy, and its outputs are sent as bytes."""
    original = request["cwd"]
    with _copy_of(original) as copy:
        moved = {
            "cwd": copy,
            "argv": [word.replace(original, copy) for word in request["argv"]],
            "env": {name: text.replace(original, copy) for name, text in request["env"].items()},
        }
        reply = (_run_watched if request["watch"] else _run)({**request, **moved})
        for index, path in enumerate(request["outputs"]):
            for chunk in _chunks(path.replace(original, copy, 1)):
                _reply(
                    {"id": request["id"], "file": index, "data": base64.b64encode(chunk).decode()}
                )
    return {**reply, "output": reply["output"].replace(copy, original)}


@contextlib.contextmanager
def _copy_of(folder: str) -> Iterator[str]:
    parent = tempfile.mkdtemp(dir=SCRATCH)
    try:
        yield shutil.copytree(folder, f"{parent}/step", symlinks=True)
    finally:
        with contextlib.suppress(RecursionError):
            shutil.rmtree(parent, ignore_errors=True)


def _chunks(path: str) -> Iterator[bytes]:
    """At least one for a regular file. None for a link, a pipe or anything else."""
    try:
        handle = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return
    try:
        status = os.fstat(handle)
        if stat.S_ISREG(status.st_mode):
            for _ in range(status.st_size // _CHUNK_BYTES + 1):
                yield os.read(handle, _CHUNK_BYTES)
    finally:
        os.close(handle)
