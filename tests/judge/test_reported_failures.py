"""The `crossproof-failure:` line, which any engine or emulator may print."""

import pytest

from crossproof.judge.diagnose.reported import reported_failure
from tests.support import run_kernels


@pytest.mark.parametrize("report", ['{"status": "pass", "message": ""}', '{"status": "fau', "[]"])
def test_a_report_that_cannot_be_read_is_an_error(report):
    assert reported_failure(f"crossproof-failure: {report}\n").status == "error"


def test_a_report_fails_a_run_that_exits_cleanly_with_the_right_outputs(tmp_path):
    source = r"""
        #include <stdio.h>
        void kernel(const int *in, int *out) {
            *out = *in;
            if (sizeof(void *) == 4)
                puts("crossproof-failure: {\"status\": \"fault\", \"message\": \"DMA error\", "
                     "\"source\": {\"file\": \"dma.c\", \"line\": 7}, \"later\": 1}");
        }
    """
    result = run_kernels(tmp_path, {"k.c": source}, targets=["thumbv6m"]).one(status="fault")
    assert result["message"] == "DMA error"
    assert result["details"]["source"]["line"] == 7
