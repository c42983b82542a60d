"""A runner that any command builds."""

from pathlib import Path

from crossproof.base.errors import UsageError
from crossproof.build.own.tree import BuildTree
from crossproof.build.units import BuildOutput, is_prebuilt
from crossproof.config.runner import CommandBuild


def build_with_command(tree: BuildTree, command: CommandBuild) -> BuildOutput:
    outputs = [_output(tree, each) for each in tree.tools.expand(command.makes)]
    libraries = list(filter(is_prebuilt, outputs))
    if libraries != outputs and len(outputs) > 1:
        raise UsageError(
            f"Runner {tree.runner.name}: `makes` has an executable among other files.",
            "Name one executable, or else only .a, .o and .so files.",
        )
    env = tree.handover.environment | {"CROSSPROOF_BUILD": str(tree.build)} | tree.variables()
    argv, folder = tree.tools.expand(command.run), tree.runner.source_folder()
    outcome = tree.run(argv, folder, env, outputs, is_long=not tree.runner.builds_each_model)
    log = tree.check(outcome)
    if missing := [path for path in outputs if not path.is_file()]:
        name = missing[0].relative_to(tree.build)
        raise tree.fail(f"succeeded, but did not make ${{build}}/{name}.", outcome)
    if libraries:
        link = tuple(map(str, libraries))
        if tree.runner.definition.linking.is_whole:
            link = ("-Wl,--whole-archive", *link, "-Wl,--no-whole-archive")
        return BuildOutput(link=link, log=log)
    return BuildOutput(executable=outputs[0], log=log)


def _output(tree: BuildTree, written: str) -> Path:
    path = tree.build / written
    is_inside = tree.build in path.parents and ".." not in path.parts[len(tree.build.parts) :]
    if not is_inside or path.is_dir():
        raise UsageError(
            f"Runner {tree.runner.name}: `makes` has '{written}', which is no file in ${{build}}.",
            "Have the command write there. Targets build at once, and must not share files.",
        )
    return path
