"""The plain script: the generator's command line, GCC, QEMU and a diff for each case."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.baselines.case import judge, stage
from benchmarks.baselines.job import ENGINE, IMAGE, SOURCE, TIMEOUT_SECONDS, BaselineJob

# As in crossproof: temporaries on the stack, and weights in the source.
_GENERATOR_FLAGS = ("--large-temp-threshold", "0", "--large-weight-threshold", "0")


def main() -> int:
    job = BaselineJob.from_arguments()
    commands = job.commands
    objects = [str(job.out / f"support{index}.o") for index in range(len(commands.support))]

    def compile_support(command: list[str], output: str) -> None:
        subprocess.run([*command, "-o", output], check=True)

    def test(case: Path) -> str:
        folder = job.out / case.name
        expected = stage(case, folder)
        steps = [
            [commands.generator, "compile", *_GENERATOR_FLAGS, str(case / "model.onnx"), SOURCE],
            [*commands.build, *objects, ENGINE, *commands.libraries, "-o", IMAGE],
            commands.emulator,
        ]
        try:
            for step in steps:
                subprocess.run(step, cwd=folder, check=True, timeout=TIMEOUT_SECONDS)
        except subprocess.SubprocessError as error:
            print(f"{case.name}: {error}")
            return "error"
        return judge(folder, expected)

    with ThreadPoolExecutor(job.cores) as pool:
        list(pool.map(compile_support, commands.support, objects))
        statuses = list(pool.map(test, job.cases))
    return job.finish({case.name: each for case, each in zip(job.cases, statuses, strict=True)})


if __name__ == "__main__":
    sys.exit(main())
