"""Puts stack probes into a linked image, so that its `stack` metric misses no large frame.

`targets/common/bare-metal/probes.c` follows them at run time.
"""

from crossproof.probes.insert import add_stack_probes, without_probes

__all__ = ["add_stack_probes", "without_probes"]
