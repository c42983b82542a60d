"""Calls a library's functions on a target, with Python's values: docs/reference/pytest.md."""
