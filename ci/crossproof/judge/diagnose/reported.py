"""Reads a failure that an engine or an emulator has already diagnosed, and printed as JSON."""

import re
from typing import Literal

from pydantic import ConfigDict, ValidationError

from crossproof.base.schema import Schema
from crossproof.formats.results import Cause, Failure, SourceLine

_REPORT = re.compile(r"^crossproof-failure: (.*)$", re.MULTILINE)


class _Report(Schema):
    model_config = ConfigDict(extra="ignore")

    status: Literal["build-error", "fault", "error"]
    message: str
    cause: Cause | None = None
    source: SourceLine | None = None


def reported_failure(console: str) -> Failure | None:
    """The first report. One that cannot be read is a failure too."""
    match = _REPORT.search(console)
    if match is None:
        return None
    try:
        report = _Report.model_validate_json(match[1])
    except ValidationError:
        message = f"The runner reported a failure, and garbled the report: {match[1][:1000]}"
        return Failure(status="error", message=message)
    return Failure(**dict(report) | {"message": report.message.rstrip()})
