"""A case of several calls has one result."""

from types import SimpleNamespace

import numpy as np
import pytest

from crossproof import records
from crossproof.config.checks import CHECKS
from crossproof.config.project import Budget, Tolerance
from crossproof.formats.results import CaseLabel
from crossproof.judge.calls import Answers
from crossproof.judge.verdict import judge_run
from crossproof.tensors.spec import Signature
from tests.report.making import case
from tests.support import tensor

NAN = float("nan")


def judged(actual, expected):
    """Each call is the values of its two outputs."""
    got, wanted = (
        [[np.float32([x]) for x in call] for call in each] for each in (actual, expected)
    )
    work = SimpleNamespace(
        signature=Signature(inputs=[], outputs=[tensor("float32", 1)] * 2),
        image=SimpleNamespace(footprint=None),
        tolerance=Tolerance(),
        warnings=("Weak inputs.",),
        reference="host",
        is_sequence=False,
        checks=CHECKS,
        **dict.fromkeys(("atols", "checked", "notes", "proves_nothing", "trace"), ()),
    )
    label = {key: value for key, value in case("a").items() if key in CaseLabel.model_fields}
    stream = records.decode(records.encode_calls(got))
    bundled = SimpleNamespace(label=label, budget=Budget(), waivers=())
    return judge_run(bundled, work, Answers(wanted), stream, None, 0)


@pytest.mark.parametrize(("first", "status"), [(1, "pass"), (2, "mismatch")])
def test_every_calls_warnings_are_kept_once(first, status):
    result = judged([(first, 1), (1, NAN), (1, NAN)], [(1, 1), (1, NAN), (1, NAN)]).result
    assert result.status == status
    assert result.warnings == (
        "Weak inputs.",
        "The reference's output 1 is all NaN, so it checks little.",
    )


def test_a_mismatch_comes_before_an_earlier_error():
    found = judged([(NAN, NAN), (1, 2)], [(NAN, NAN), (1, 1)])
    assert (found.result.status, found.wrong_call) == ("mismatch", 1)
