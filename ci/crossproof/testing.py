"""The types that a test meets through `crossproof_target`. See docs/reference/pytest.md."""

from crossproof.calls.errors import BuildFailed, CallFailed
from crossproof.calls.library import Call, Function, Library
from crossproof.calls.pointers import Pointer
from crossproof.calls.target import Target

__all__ = ["BuildFailed", "Call", "CallFailed", "Function", "Library", "Pointer", "Target"]
