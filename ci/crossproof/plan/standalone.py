"""What the plan knows of programs that have their own `main`."""

from pathlib import Path

from crossproof.base.errors import UsageError
from crossproof.plan.cases import InputSet, Program

ONLY_SET = InputSet("tests")
ONE_CALL_ONLY = "A program with its own `main` is called once. Test the stream with an engine."


def input_sets(program: Program) -> tuple[InputSet, ...]:
    """A test executable has no inputs, and so is one case."""
    if program.is_test_executable:
        return (ONLY_SET,)
    sets = program.model.input_sets
    return tuple(s for s in sets if not (s.is_edges and untaken_reason(program, s))) or sets


def untaken_reason(program: Program, input_set: InputSet) -> str:
    """Why the program, or its reference, cannot be given an input set."""
    for each in filter(None, (program, program.reference)):
        if (settings := each.standalone) is None or settings.is_test_executable:
            continue
        taken = [Path(name).stem for name in settings.inputs]
        if not settings.reads_inputs:
            taken = taken or ["ones"]
        if taken and input_set.name not in taken:
            return f"Runner {each.runner_name} takes no input set but {', '.join(taken)}."
    return ""


def check(program: Program, where: str) -> None:
    if problem := _problem(program):
        raise UsageError(f"{where}: runner {program.runner_name} {problem[0]}", problem[1])


def _problem(program: Program) -> tuple[str, str] | None:
    settings, model = program.standalone, program.model.settings
    reference = program.reference and program.reference.standalone
    if reference and (settings is None or reference.is_test_executable):
        return (
            "cannot have this standalone runner as its reference.",
            "Only a standalone runner can, and both need `outputs`. Use stored outputs.",
        )
    if settings is None:
        return None
    if model.state or (model.calls or 1) > 1:
        return "is standalone, so it takes no `state` or `calls`.", ONE_CALL_ONLY
    if settings.test_pattern and not settings.min_tests:
        return "has a `test_pattern` and no `min_tests`.", "Give both under `standalone`."
    if settings.is_test_executable:
        if (
            settings.reads_inputs
            or {"signature", "reference", "tolerance"} & model.model_fields_set
        ):
            return (
                "is a test executable, with no inputs, `signature`, `reference` or `tolerance`.",
                "Remove them, or give `standalone` the `outputs` to compare.",
            )
    elif len(settings.inputs) > 1 and not settings.reads_inputs:
        return (
            "is given no input file, so it would run the same for each of its `inputs`.",
            "Name the one set that it has built in, or put ${inputs} in its `arguments`.",
        )
    return None
