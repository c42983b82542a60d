"""The `call` row: `timing.py` is a test, which pytest runs in a copy of this folder."""
