import pytest


@pytest.fixture(scope="session")
def kernels(crossproof_target):
    return crossproof_target.build("sources/kernels.c")


@pytest.fixture(scope="session")
def faulty(crossproof_target):
    return crossproof_target.build("sources/faulty.c", timeout=3)
