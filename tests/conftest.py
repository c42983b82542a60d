import os
import pickle

import pytest
from filelock import FileLock
from hypothesis import settings

pytest.register_assert_rewrite("tests.support")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    # The tests start crossproof hundreds of times, and compiling it takes a second.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # No test may ask the cloud's metadata address for credentials, or use the developer's own.
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    for name in list(os.environ):
        private = name.startswith(("ACTIONS_", "GITHUB_", "XTENSA", "CROSSPROOF_", "AWS_"))
        if private and name not in ("CROSSPROOF_HOME", "AWS_EC2_METADATA_DISABLED"):
            del os.environ[name]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    from tests.support import OTHER_CORES

    for item in items:
        values = getattr(getattr(item, "callspec", None), "params", {}).values()
        if any(isinstance(value, str) and value in OTHER_CORES for value in values):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def built_once(tmp_path_factory, worker_id):
    """Calls `make(folder)` once for each name, in whichever worker asks first.

    All get its value, so none may change the folder.
    """
    own = tmp_path_factory.getbasetemp()
    root = own if worker_id == "master" else own.parent

    def built(name, make):
        folder, saved = root / f"shared-{name}", root / f"shared-{name}.pickle"
        with FileLock(f"{saved}.lock"):
            if not saved.exists():
                folder.mkdir(exist_ok=True)
                saved.write_bytes(pickle.dumps(make(folder)))
            return pickle.loads(saved.read_bytes())

    return built
