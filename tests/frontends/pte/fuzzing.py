"""Fuzzes the interpreter on the host. For a long run:

python -m tests.frontends.pte.fuzzing --rounds 20000 --seed 7
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import REPOSITORY, install

RUNNER = REPOSITORY / "runners" / "pte"
EXAMPLE = REPOSITORY / "examples" / "pte"
SEEDS = sorted([*EXAMPLE.glob("sweep/*.pte"), *EXAMPLE.glob("refused/*.pte")])
WRAPPED = ("pte_place_values", "pte_open_call", "pte_readable", "pte_writable", "pte_constant_data")


def build_driver(folder):
    driver = folder / "driver"
    command = [
        install("host-gcc").paths["cc"],
        *("-std=c99", "-O1", "-g", "-Wall", "-Wextra", "-Werror", "-no-pie"),
        *("-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"),
        *("-static-libasan", "-static-libubsan"),
        *(f"-I{each}" for each in (RUNNER, RUNNER / "include", RUNNER.parent / "harness/include")),
        *(f"-Wl,--wrap={name}" for name in WRAPPED),
        *(Path(__file__).parent / "fuzz" / "driver.c", *sorted(RUNNER.rglob("*.c"))),
        *("-lm", "-o", driver),
    ]
    subprocess.run(command, check=True, env={})
    return driver


def fuzz(driver, seed, rounds):
    """A mutant that crashes it is left beside the driver, as crash.pte."""
    # Leak detection needs ptrace, which containers often forbid, and the engine has no heap.
    options = {"ASAN_OPTIONS": "detect_leaks=0:handle_abort=1", "UBSAN_OPTIONS": "abort_on_error=1"}
    command = [driver, str(seed), str(rounds), *SEEDS]
    return subprocess.run(command, cwd=driver.parent, env=options, capture_output=True, text=True)


def main():
    parser = argparse.ArgumentParser(description="Fuzz the pte interpreter.")
    parser.add_argument("--rounds", type=int, default=20_000, help="mutants of each model")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="pte-fuzz-"))
    done = fuzz(build_driver(folder), arguments.seed, arguments.rounds)
    if done.returncode:
        sys.exit(f"{done.stderr}\nThe model that did it is {folder / 'crash.pte'}")
    print("refused at load: {}, refused in the run: {}, ran: {}".format(*done.stdout.split()))


if __name__ == "__main__":
    main()
