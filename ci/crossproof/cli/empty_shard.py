"""A shard may be assigned nothing. That is a failure, unless the caller leaves it to the merge."""

from argparse import Namespace

from crossproof.base.errors import ExitStatus
from crossproof.cli import common, reporting
from crossproof.formats.results import Results
from crossproof.report.sentences import nothing_ran
from crossproof.workspace.workspace import Workspace


def finish(arguments: Namespace, results: Results, workspace: Workspace) -> ExitStatus:
    """As `reporting.finish`, for a command that has --shard and --allow-empty."""
    if arguments.allow_empty and nothing_ran(results):
        reporting.write_results(results, workspace.output)
        common.say("There is nothing to run here. `crossproof report` checks the whole.")
        return ExitStatus.PASSED
    status = reporting.finish(arguments, results, workspace)
    shards = [shard for each in results.targets.values() for shard in each.plan.shards]
    if shards and not results.results:
        common.say(
            f"Shard {shards[0].name} was dealt no case. Use fewer shards, or give --allow-empty "
            "and check the whole with `crossproof report`."
        )
    return status
