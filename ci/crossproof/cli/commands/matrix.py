"""`crossproof matrix`."""

import json
from argparse import Namespace

from crossproof.base import ci_job
from crossproof.base.errors import ExitStatus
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
        ci_job.write_outputs(plan_job.job_outputs(matrix), plan_job.summary(matrix))
    # A runner takes ##[...] anywhere in a line for a command.
    print(json.dumps(matrix.model_dump(), indent=2).replace("#", "\\u0023"))
    return ExitStatus.PASSED
