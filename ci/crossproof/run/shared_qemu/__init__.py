"""Runs many small images in one QEMU, which takes longer to start than they take to run.

Only a clean exit counts here. Whatever else happens, the case is run again in an emulator of its
own, and that run is the one reported. docs/reference/caching.md has the rules.
"""
