"""Puts stack probes into a linked image, so that its `stack` metric misses no large frame.

`targets/common/bare-metal/probes.c` follows them at run time.
"""
