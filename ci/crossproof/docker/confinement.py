"""What a container may do, in the engine's terms."""

import os
from dataclasses import dataclass
from typing import Any

from docker.types import LogConfig, Mount

from crossproof.docker.engine import DockerEngine
from crossproof.docker.inside.server import SCRATCH
from crossproof.docker.program import COMMAND
from crossproof.docker.view import View

LABEL = "crossproof.pid"
# Run by root, apt hands its downloads to another user, and tar sets the owners of files.
_FOR_ROOT_TO_FETCH = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "SETGID", "SETUID"]


@dataclass(frozen=True)
class Confinement:
    memory: int
    processes: int
    workers: int
    """How many steps may run at once."""
    network: bool = False
    sealed: bool = False
    """Steps run in a copy of their folder, and only their outputs come back."""


def container_options(engine: DockerEngine, confinement: Confinement, view: View) -> dict[str, Any]:
    user, group = engine.user
    hidden = view.hidden()
    mounts = [
        *(Mount(str(p), str(p.resolve()), "bind", read_only=True) for p in view.readable),
        *(Mount(str(p), str(p.resolve()), "bind") for p in view.writable),
        *(Mount(str(p), os.devnull, "bind", read_only=True) for p in hidden if not p.is_dir()),
    ]
    scratch = {"/tmp", SCRATCH} - {mount["Target"] for mount in mounts}
    tmpfs = dict.fromkeys(scratch, f"exec,mode=1777,size={confinement.memory // 2}")
    tmpfs |= {str(path): "mode=755,size=64k" for path in hidden if path.is_dir()}
    host_config = engine.api.create_host_config(
        auto_remove=True,
        init=False,
        read_only=True,
        mounts=mounts,
        tmpfs=tmpfs,
        # The host's own, so that a fetch reaches the proxies and mirrors that a native one does.
        network_mode="host" if confinement.network else "none",
        cap_drop=["ALL"],
        cap_add=_FOR_ROOT_TO_FETCH if confinement.network and user == 0 else [],
        # SELinux would refuse every mount, unless we relabelled the user's files.
        security_opt=["no-new-privileges", *(["label=disable"] if engine.selinux else [])],
        # An engine that remaps users would make files that ours does not own.
        userns_mode="host",
        group_add=[] if engine.rootless or confinement.sealed else list(map(str, os.getgroups())),
        ipc_mode="private",
        mem_limit=confinement.memory,
        memswap_limit=confinement.memory,
        pids_limit=confinement.processes + confinement.workers,
        log_config=LogConfig(type="none"),
    )
    return {
        "entrypoint": COMMAND,
        "command": [],
        "user": f"{user}:{group}",
        "working_dir": "/",
        "environment": {"LC_ALL": "C.UTF-8"},
        "stdin_open": True,  # With no `detach`, the engine closes it when our socket closes.
        "healthcheck": {"test": ["NONE"]},
        "labels": {LABEL: str(os.getpid())},
        "use_config_proxy": False,  # A proxy's address may hold a password.
        "host_config": host_config,
    }
