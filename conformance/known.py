"""The schema of `known_failures.yaml`: each test that does not pass, under its cause."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from crossproof.base.errors import UsageError
from crossproof.base.schema import Many, Schema
from crossproof.config.project import ExpectedFailure, Xfail
from crossproof.config.validation import validate
from crossproof.config.yaml_file import read_yaml

KNOWN_FAILURES = Path(__file__).with_name("known_failures.yaml")
TARGETS = ("host", "thumbv6m", "hifi4", "vision")


class Cause(Schema):
    reason: str
    lies_with: Literal["crossproof", "generator", "C library", "test"]
    status: ExpectedFailure
    says: Annotated[Many[str], Field(min_length=1)]
    """Each failure's message holds one of these, so that a new cause cannot hide behind this."""
    targets: Many[str] = TARGETS
    tests: Annotated[Many[str], Field(min_length=1)]

    def xfail(self) -> Xfail:
        return Xfail(target=self.targets, status=self.status, reason=self.reason, toolchain="open")

    def explains(self, message: str) -> bool:
        """`message` is that of an xfail, which quotes the reason."""
        diagnosis = message.replace(self.reason, "", 1)
        return any(words in diagnosis for words in self.says)


class Known(Schema):
    onnx: str
    """The release whose tests these are."""
    causes: tuple[Cause, ...] = ()

    @model_validator(mode="after")
    def _one_cause_each(self) -> Self:
        counts = Counter(
            (test, target)
            for cause in self.causes
            for test in cause.tests
            for target in cause.targets
        )
        for (test, target), count in counts.items():
            if count > 1:
                raise ValueError(f"{test} is listed {count} times for {target}")
        return self

    def causes_of(self, test: str) -> list[Cause]:
        return [cause for cause in self.causes if test in cause.tests]

    def cause_on(self, test: str, target: str) -> Cause:
        (cause,) = (each for each in self.causes_of(test) if target in each.targets)
        return cause

    def check_against(self, onnx_version: str, tests: Iterable[str]) -> None:
        if onnx_version != self.onnx:
            raise UsageError(
                f"The known failures are those of onnx {self.onnx}, and this is {onnx_version}.",
                f"Install that release, or change `onnx` in {KNOWN_FAILURES.name} and review them.",
            )
        if stale := {test for cause in self.causes for test in cause.tests}.difference(tests):
            raise UsageError(
                f"Known failures name tests that do not exist: {', '.join(sorted(stale))}.",
                f"Remove them from {KNOWN_FAILURES.name}.",
            )


def read_known(path: Path = KNOWN_FAILURES) -> Known:
    return validate(Known, read_yaml(path), str(path))
