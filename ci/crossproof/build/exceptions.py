"""Recognises C++ that cannot be built as it is on bare metal."""

import re

from crossproof.formats.results import Failure

_NEEDS_THEM = re.compile(
    r"exception handling disabled|with exceptions disabled|with .-fno-rtti.|requires -frtti"
    r"|undefined reference to .typeinfo for"
    r"|error: (?:#error|static assertion failed).*(?i:exception|rtti)"
    r"|error: .*\b(?:throw_with_nested|rethrow_if_nested|target_type|dynamic_pointer_cast)\b"
)


def needs_exceptions_or_rtti(failure: Failure) -> bool:
    return failure.status == "build-error" and bool(_NEEDS_THEM.search(failure.log))
