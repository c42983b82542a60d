"""Generates the reference of keys and flags, and the JSON Schema. `./nox -s docs` runs it."""
