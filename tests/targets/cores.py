"""The bare-metal targets that have a core of their own."""

from tests.support import TARGETS as DEFAULT_TARGETS

OTHER_TARGETS = ["thumbv7em", "cortex-m55", "riscv32"]
TARGETS = [*DEFAULT_TARGETS, *OTHER_TARGETS]
