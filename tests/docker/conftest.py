import pytest

from crossproof.base.errors import EnvironmentFailure
from crossproof.docker.engine import connect
from tests.docker.base_image import Bases


@pytest.fixture(scope="session")
def engine():
    try:
        found = connect()
    except EnvironmentFailure as failure:
        pytest.skip(failure.problem)
    yield found
    found.client.close()


@pytest.fixture(scope="module")
def bases(engine):
    made = Bases(engine.client)
    yield made
    made.remove_all()


@pytest.fixture(autouse=True)
def _no_pull(monkeypatch):
    """No test may fall back on the default base, which the engine would pull."""
    monkeypatch.setenv("CROSSPROOF_DOCKER_BASE", "(the test names no base)")
