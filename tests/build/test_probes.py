"""Which instructions get a stack probe, against what the real assemblers make of them."""

import subprocess

import pytest

from crossproof.build.probes import instruction_sets
from crossproof.build.probes.insert import add_stack_probes
from crossproof.build.probes.sites import BY_ELF_MACHINE, needing_probes
from tests.support import install

# A line that ends in `!` needs a probe. Each line is a function of its own.
THUMB = """
    sub sp, #64
    sub sp, #68 !
    add sp, #508
    add sp, r3 !
    add r3, sp
    mov sp, r7 !
    mov r7, sp
    push {r4-r11, lr}
    sub.w sp, sp, #0x30000 !
    subw sp, sp, #1001 !
    sub.w sp, sp, r3 !
    sub.w r3, sp, #0x30000
    add.w sp, sp, #0x30000
    addw sp, sp, #1001
    add.w sp, sp, #0xff000000; add.w sp, sp, #0x950000; add.w sp, sp, #0x3040 !
    movw r0, #0x4485
    it eq
    addeq sp, r3 !
    ldr sp, [r0, #4] !
    ldr r0, [sp, #-200]! !
    str r0, [sp], #-200 !
    str r0, [sp, #-200]! @ A push
    ldr r0, [sp], #4
    ldrd r0, r1, [sp, #-8]! !
    msr psp, r0 !
    wfi !
    wfe.w !
    add sp, r3 !
"""
RISCV = """
    addi sp, sp, -64
    addi sp, sp, -80 !
    addi sp, sp, -512 !
    addi sp, sp, -2032 !
    addi sp, sp, -16
    addi sp, sp, 496
    addi sp, sp, 2032
    addi sp, s0, -16 !
    add sp, sp, t0 !
    sub sp, sp, a0 !
    andi sp, sp, -128 !
    mv sp, s0 !
    mv s0, sp
    sw a0, 2(a1)
    jr sp
    lw sp, 4(a0) !
    lw sp, 4(sp) !
    li sp, 0x12345678 !
    wfi !
"""
XTENSA = """
    addi a1, a1, -64
    addi a1, a1, -80 !
    addi a1, a1, 112
    addmi a1, a1, -256 !
    addmi a1, a1, 256
    addi a1, a15, 4 !
    sub a1, a1, a9 !
    add a1, a1, a9 !
    _add a1, a1, a9 !
    mov a1, a15 !
    mov a15, a1
    _or a1, a1, a1
    _or a1, a1, a9 !
    s32i a1, a1, 4
    addi a2, a1, -128
    l32i a1, a2, 4 !
    _l32i a1, a2, 4 !
    movnez a1, a2, a3 !
    waiti 0 !
    wsr a2, ccount !
    rsr a2, ccount
"""


ON_THUMB = (instruction_sets.ARM, "arm-gcc", ["-mcpu=cortex-m4"], ".syntax unified; .thumb")
ON_RISCV = (
    instruction_sets.RISCV,
    "riscv-gcc",
    ["-march=rv32imac", "-mabi=ilp32"],
    ".option norelax",
)
ON_XTENSA = (instruction_sets.XTENSA, "xtensa-gcc", ["-Wa,--no-target-align"], "")


@pytest.mark.parametrize(
    ("core", "listing"),
    [(ON_THUMB, THUMB), (ON_RISCV, RISCV), (ON_XTENSA, XTENSA)],
    ids=["thumb", "riscv", "xtensa"],
)
def test_large_steps_are_found(tmp_path, core, listing):
    lines = listing.strip().splitlines()
    found, at = probed(tmp_path, *core, [x.rstrip("!") for x in lines])
    assert found == [(at[n], at[n + 1] - at[n]) for n, x in enumerate(lines) if x.endswith("!")]


@pytest.mark.parametrize(
    ("core", "step", "branches"),
    [
        (ON_THUMB, "sub sp, #16", ["bne.n", "b.n", "bne.w", "b.w"]),
        (ON_RISCV, "addi sp, sp, -16", ["bnez a0,", "j", "blt a0, a1,", "jal zero,"]),
        (ON_XTENSA, "addi a1, a1, -16", ["bnez a2,", "j", "blt a2, a3,", "bnei a2, 1,"]),
    ],
    ids=["thumb", "riscv", "xtensa"],
)
def test_a_small_step_needs_a_probe_only_in_a_loop(tmp_path, core, step, branches):
    gaps = [f".rept {count}; nop; .endr" for count in (0, 21, 42, 55)]
    inside = [f"1: {step}; {gap}; {branch} 1b" for branch in branches for gap in gaps]
    ahead = [f"{step}; 1: {gap}; {branch} 1b" for branch in branches for gap in gaps]
    found, at = probed(tmp_path, *core, [*inside, *ahead])
    assert [address for address, _ in found] == at[: len(inside)]


@pytest.mark.parametrize(
    ("core", "jumps"),
    [
        (ON_THUMB, ["bl", "b.w", "b.n"]),
        (ON_RISCV, ["jal", "j", "c.jal", "c.j", "call", "tail"]),
        (ON_XTENSA, ["call0", "j"]),
    ],
    ids=["thumb", "riscv", "xtensa"],
)
def test_calls_and_jumps_are_followed_both_ways(tmp_path, core, jumps):
    machine, *tools = core
    gap = ".rept 64; nop; .endr"
    both_ways = [f"{jump} line{line}" for line in (0, 2 * len(jumps) + 2) for jump in jumps]
    code, at = assembled(tmp_path, *tools, [gap, *both_ways, gap, "nop"])
    found = list(BY_ELF_MACHINE[machine].jumps(code, 0x1000))
    assert found == [0x1000] * len(jumps) + [0x1000 + at[-2]] * len(jumps)


def probed(tmp_path, machine, recipe, flags, preamble, lines):
    """The address and the length of each probe, and where each line starts."""
    code, starts = assembled(tmp_path, recipe, flags, preamble, lines)
    sites = sorted(needing_probes(BY_ELF_MACHINE[machine].scan(code, 0), starts, spared=set()))
    return [(site.address, site.length) for site in sites], starts


def assembled(tmp_path, recipe, flags, preamble, lines):
    tools = install(recipe)

    def run(program, *arguments):
        command = [tools.paths[program], *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=tools.env, text=True)

    labelled = [f"line{n}: {line}" for n, line in enumerate([*lines, ""])]
    (tmp_path / "code.s").write_text("\n".join([preamble, *labelled, ""]))
    run("cc", *flags, "-nostdlib", "-Wl,-Ttext=0,-e0", "code.s", "-o", "code.elf")
    run("objcopy", "-Obinary", "-j.text", "code.elf", "code.bin")
    at = {row.split()[2]: int(row.split()[0], 16) for row in run("nm", "code.elf").splitlines()}

    starts = [at[f"line{n}"] for n in range(len(labelled))]
    return (tmp_path / "code.bin").read_bytes(), starts


def test_a_program_with_other_start_up_code_is_left_alone(tmp_path):
    tools = install("arm-gcc")
    (tmp_path / "own.c").write_text("void _start(void) { volatile char big[400]; big[0] = 1; }")
    command = [tools.paths["cc"], "-mcpu=cortex-m0", "-nostdlib", "own.c"]
    subprocess.run(command, cwd=tmp_path, env=tools.env, check=True)
    before = (tmp_path / "a.out").read_bytes()
    add_stack_probes(tmp_path / "a.out")
    assert (tmp_path / "a.out").read_bytes() == before
