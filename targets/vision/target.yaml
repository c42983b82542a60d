extends: [../common/xtensa/stand-in.yaml, ../common/cadence/licensed.yaml]
description: Cadence Tensilica Vision DSP
aliases: [xtensa-vision]
toolchains:
  open:
    note: >-
      GCC's base Xtensa code with soft float, on QEMU's de233_fpu (an LX7 core).
      No Vision instruction runs.
    source_flags: [-DCROSSPROOF_DEBUG_LEVEL=6]
    ldflags+:
      # At reset, this core maps addresses one to one.
      - -Wl,--defsym=crossproof_entry=crossproof_reset-crossproof_load_offset
    emulator:
      parameters: {cpu: de233_fpu}
  licensed:
    tools: [cadence-vision]
    cc: ${cadence-vision.cc}
    cxx: ${cadence-vision.cxx}
    ar: ${cadence-vision.ar}
    linker: ${cadence-vision.cxx}
    libraries+: [-lidma]
    emulator: {recipe: cadence-vision}
