"""The tuned baseline: this one process generates all the C, then Ninja builds and CTest runs.

It writes Ninja's and CTest's files itself, which spares it CMake's configure step.
"""

import shlex
import subprocess
import sys
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from benchmarks.baselines.job import ENGINE, IMAGE, SOURCE, TIMEOUT_SECONDS, BaselineJob

if TYPE_CHECKING:
    from benchmarks.baselines.case import Array


def main() -> int:
    job = BaselineJob.from_arguments()
    (job.out / "build.ninja").write_text(_ninja_file(job))
    ninja = [job.commands.ninja, "-j", str(job.cores), "-k", "0"]
    # The shared objects are built while the generator is imported and does its work.
    with subprocess.Popen([*ninja, "support"], cwd=job.out):
        expected = _generate(job)
    images = [f"{name}/{IMAGE}" for name in expected]
    subprocess.run([*ninja, "support", *images], cwd=job.out, check=False)
    clean = _run_tests(job, [name for name in expected if (job.out / name / IMAGE).exists()])

    from benchmarks.baselines.case import judge

    verdicts = {case.name: "error" for case in job.cases}
    return job.finish(verdicts | {name: judge(job.out / name, expected[name]) for name in clean})


def _generate(job: BaselineJob) -> dict[str, list["Array"]]:
    """Returns the right outputs of each case that the generator took."""
    import onnx
    from emx_onnx_cgen.compiler import Compiler, CompilerOptions

    from benchmarks.baselines.case import stage

    # As in crossproof: temporaries on the stack, and weights in the source.
    compiler = Compiler(CompilerOptions(large_temp_threshold_bytes=0, large_weight_threshold=0))
    expected = {}
    for case in job.cases:
        try:
            code = compiler.compile(onnx.load(case / "model.onnx"))
        except Exception as error:
            print(f"{case.name}: {error}")
            continue
        (job.out / case.name / SOURCE).write_text(code, encoding="utf-8")
        expected[case.name] = stage(case, job.out / case.name)
    return expected


def _ninja_file(job: BaselineJob) -> str:
    def words(command: list[str]) -> str:
        return shlex.join(command).replace("$", "$$")

    commands = job.commands
    objects = [f"support{index}.o" for index in range(len(commands.support))]
    lines = [
        "rule compile\n  command = $compiler -o $out",
        f"rule image\n  command = {words(commands.build)} $in {words(commands.libraries)} -o $out",
        f"build support: phony {' '.join(objects)}",
    ]
    for output, command in zip(objects, commands.support, strict=True):
        lines.append(f"build {output}: compile\n  compiler = {words(command)}")
    for case in job.cases:
        lines.append(f"build {case.name}/{IMAGE}: image {' '.join(objects)} {case.name}/{ENGINE}")
    return "\n".join([*lines, ""])


def _run_tests(job: BaselineJob, names: list[str]) -> list[str]:
    """Returns the cases whose emulator exited cleanly."""
    emulator = " ".join(f"[==[{word}]==]" for word in job.commands.emulator)
    tests = (
        f"add_test({name} {emulator})\n"
        f"set_tests_properties({name} PROPERTIES WORKING_DIRECTORY [==[{job.out / name}]==])\n"
        for name in names
    )
    (job.out / "CTestTestfile.cmake").write_text("".join(tests))
    junit = job.out / "junit.xml"
    flags = ["-j", str(job.cores), "--timeout", str(TIMEOUT_SECONDS), "--output-junit", str(junit)]
    subprocess.run([job.commands.ctest, *flags], cwd=job.out, check=False)
    ran = ElementTree.parse(junit).iter("testcase") if junit.exists() else ()
    return [test.attrib["name"] for test in ran if test.attrib["status"] == "run"]


if __name__ == "__main__":
    sys.exit(main())
