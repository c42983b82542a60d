# Cadence's tools for one core. A project names the core and lists the archives: docs/reference/licensed.md.
isolate: false
paths:
  cc: bin/xt-clang
  cxx: bin/xt-clang++
  ar: bin/xt-ar
  emulator: bin/xt-run
checks:
  # Compiling takes the licence, and running takes the core's simulator.
  - files: {check.c: "int main(void) { return 0; }\n"}
    run: ["${cc}", -mlongcalls, -mtext-section-literals, check.c, -o, check.elf]
  - run: ["${emulator}", --turbo, --exit_with_target_code, check.elf]
launchers:
  xt-run:
    parameters: {core: name}
    command:
      - ${emulator}
      - --xtensa-core=${core}
      - --turbo
      # Without this, xt-run exits with 0 whatever the program did.
      - --exit_with_target_code
      - ${image}
      - ${arguments}
  # With no --turbo, CCOUNT counts the pipeline's cycles. --mem_model adds the caches and memories.
  xt-run-cycles:
    parameters: {core: name}
    command:
      - ${emulator}
      - --xtensa-core=${core}
      - --mem_model
      - --exit_with_target_code
      - ${image}
      - ${arguments}
