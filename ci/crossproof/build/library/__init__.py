"""Builds sources as a library whose functions a test calls.

The objects' debug information gives each function's type. From that comes a table of thunks, which
is linked with them and with the call server in `runners/harness/calls`.
"""
