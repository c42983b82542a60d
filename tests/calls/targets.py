"""Marks that choose the targets of a test that uses `crossproof_target`."""

import pytest

from tests.support import CORES


def on(*targets):
    """Only the first is in the first tier."""
    first, *rest = targets
    later = (pytest.param(each, marks=pytest.mark.slow) for each in rest)
    return pytest.mark.parametrize("crossproof_target", [first, *later], indirect=True)


on_all = on(*CORES, "host")
