"""`crossproof matrix`."""

import json
import os
from argparse import Namespace
from pathlib import Path

from crossproof.base.errors import ExitStatus, UsageError
from crossproof.config.project_file import load_project
from crossproof.github import plan_job
from crossproof.github.job_toolchains import current_circumstances
from crossproof.github.matrix import make_matrix


def run(arguments: Namespace) -> ExitStatus:
    matrix = make_matrix(
        load_project(arguments.config),
        current_circumstances(fork=arguments.fork),
        tuple(arguments.targets or ()),
        arguments.toolchain,
    )
    if arguments.github_output:
        if not os.environ.get("GITHUB_OUTPUT"):
            raise UsageError("GITHUB_OUTPUT is not set.", "--github-output is for a workflow.")
        _append("GITHUB_OUTPUT", plan_job.job_outputs(matrix))
        _append("GITHUB_STEP_SUMMARY", plan_job.summary(matrix))
    # A runner takes ##[...] anywhere in a line for a command.
    print(json.dumps(matrix.model_dump(), indent=2).replace("#", "\\u0023"))
    return ExitStatus.PASSED


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(text)
