"""Calls a library's functions on a target, with Python's values. docs/pytest.md is the guide."""
