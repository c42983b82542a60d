import os
import socket

import pytest

from crossproof.store.transfer import retry
from tests.store.apt_mirror import Mirror
from tests.store.machine import TOOL, Machine
from tests.store.web import Web


@pytest.fixture
def mirror():
    with Mirror() as mirror:
        mirror.publish("tool", TOOL)
        yield mirror


@pytest.fixture
def machine(tmp_path, mirror, monkeypatch):
    machine = Machine(tmp_path, mirror.url)
    monkeypatch.setenv("APT_CONFIG", str(machine.config))
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    return machine


@pytest.fixture
def dead_address():
    """A port of ours that refuses connections. apt shuns a failed address whatever the port,
    so this is not on the mirror's."""
    with socket.socket() as port:
        port.bind(("127.0.0.2", 0))
        yield f"127.0.0.2:{port.getsockname()[1]}"


@pytest.fixture
def web():
    with Web() as web:
        yield web


@pytest.fixture
def no_backoff(monkeypatch):
    monkeypatch.setattr(retry, "FIRST_WAIT_SECONDS", 0)
