import os

import pytest

from tests.store.licensed.bucket import running_minio
from tests.store.licensed.issuer import Issuer
from tests.store.licensed.vendor import Vendor


@pytest.fixture(scope="module", autouse=True)
def bare_machine(tmp_path_factory):
    """No proxy, and none of the developer's own AWS profiles or Xtensa tools."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("CI_MERGE_REQUEST_")]:
            patch.delenv(name)
        patch.delenv("LM_LICENSE_FILE", raising=False)
        patch.setenv("no_proxy", "127.0.0.1")
        patch.setenv("PATH", "/usr/bin:/bin")
        for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
            patch.setenv(name, str(tmp_path_factory.getbasetemp() / "absent"))
        yield


@pytest.fixture
def set_variables(monkeypatch):
    def set_variables(*tables, **more):
        for table in (*tables, more):
            for name, value in table.items():
                monkeypatch.setenv(name, str(value))

    return set_variables


@pytest.fixture(scope="session")
def issuer():
    with Issuer() as issuer:
        yield issuer


@pytest.fixture(scope="session")
def _minio(issuer, tmp_path_factory):
    with running_minio(tmp_path_factory.mktemp("minio"), issuer) as bucket:
        yield bucket


@pytest.fixture(scope="module")
def bucket(bare_machine, request):
    return request.getfixturevalue("_minio")


@pytest.fixture(scope="session")
def vendor(tmp_path_factory):
    return Vendor(tmp_path_factory.mktemp("vendor"))
