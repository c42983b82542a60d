extends: [../common/xtensa/stand-in.yaml, ../common/cadence/licensed.yaml]
description: Cadence Tensilica HiFi 4 audio DSP
aliases: [xtensa-hifi4]
toolchains:
  open:
    note: >-
      GCC's base Xtensa code with soft float, on QEMU's test_mmuhifi_c3 (a HiFi 2 core).
      No HiFi 4 instruction runs.
    source_flags: [-DCROSSPROOF_DEBUG_LEVEL=2]
    ldflags+:
      # At reset, this core shows physical memory at 0xd0000000.
      - -Wl,--defsym=crossproof_entry=crossproof_reset-crossproof_load_offset+0xd0000000
    emulator:
      parameters: {cpu: test_mmuhifi_c3}
  licensed:
    tools: [cadence-hifi4]
    cc: ${cadence-hifi4.cc}
    cxx: ${cadence-hifi4.cxx}
    ar: ${cadence-hifi4.ar}
    linker: ${cadence-hifi4.cxx}
    emulator: {recipe: cadence-hifi4}
