"""`crossproof replay`."""

import shlex
from argparse import Namespace
from dataclasses import replace

from crossproof.base import locations
from crossproof.base.errors import ExitStatus, UsageError
from crossproof.base.files import shown
from crossproof.cli import common, docker, reporting
from crossproof.config.catalog import Catalog
from crossproof.config.project_file import load_project
from crossproof.execute.local import BASE_ENVIRONMENT
from crossproof.execute.step import Step
from crossproof.formats.results import Failure, Results
from crossproof.formats.results_file import is_url
from crossproof.pipeline import ReplayRequest, replay, stage_replay
from crossproof.plan.selection import Selection
from crossproof.replay.by_hand import StagedCase
from crossproof.replay.gdb_address import gdb_address
from crossproof.replay.other_model import OtherModel
from crossproof.run.bundles import RunOptions
from crossproof.run.confinement import runs_natively
from crossproof.store.transfer.addresses import without_secrets
from crossproof.workspace.workspace import Workspace


def run(arguments: Namespace) -> ExitStatus:
    if arguments.print_command or arguments.gdb:
        return _by_hand(arguments, _request(arguments))
    with common.native_workspace(arguments) as native:
        request = reporting.begin(arguments, native, lambda: _request(arguments))
        saves_outputs = arguments.model and not arguments.expected
        with (
            reporting.reporting_on(
                native, ["outputs"] if saves_outputs else [], profile=arguments.profile
            ),
            docker.for_run(arguments, native, None) as workspace,
        ):
            return _replay(arguments, workspace, request)


def _replay(arguments: Namespace, workspace: Workspace, request: ReplayRequest) -> ExitStatus:
    results = replay(workspace, request)
    if not arguments.model:
        results = _with_shard(results, request.options.selection)
    # Reports repeat the command and get passed around, and a signed URL is a credential.
    arguments.bundles = [without_secrets(s) if is_url(s) else s for s in request.sources]
    return reporting.finish_shard(arguments, results, workspace)


def _with_shard(results: Results, selection: Selection) -> Results:
    """Say which shard these results are, if it was chosen here and not by `package`."""
    if not (selection.is_sharded or selection.patterns):
        return results
    records = results.targets
    shards = selection.shard_records(
        [case for each in records.values() for case in each.plan.cases]
    )
    # A part of a shard is no shard. A merge still accounts for its cases.
    targets = {
        name: each.holding(() if each.plan.shards else shards) for name, each in records.items()
    }
    return results.model_copy(update={"targets": targets})


def _by_hand(arguments: Namespace, request: ReplayRequest) -> ExitStatus:
    """It judges nothing, so the last run's reports stay."""
    with common.native_workspace(arguments) as workspace, workspace.working(["cases"]):
        staged = stage_replay(workspace, request)
        if arguments.print_command:
            return _print_commands(staged)
        return _debug(workspace, staged, arguments.gdb_port)


def _request(arguments: Namespace) -> ReplayRequest:
    for flag, needed in (("inputs", "model"), ("expected", "model"), ("gdb_port", "gdb")):
        if getattr(arguments, flag) and not getattr(arguments, needed):
            raise UsageError(f"--{flag.replace('_', '-')} goes with --{needed}.", "Give both.")
    if arguments.model and arguments.allow_empty:
        raise UsageError("--allow-empty is for shards, and not for --model.", "Leave it out.")
    if arguments.docker and (arguments.gdb or arguments.print_command):
        raise UsageError("--gdb and --print-command work on this machine.", "Leave --docker out.")
    selection, catalog = common.selection(arguments), Catalog()
    # Only on request: a config that came with the download must not supply a command.
    if arguments.config:
        project = load_project(arguments.config)
        selection, catalog = selection.in_project(project), project.catalog
    request = ReplayRequest(
        sources=tuple(arguments.bundles),
        catalog=catalog,
        options=RunOptions(selection, arguments.timeout, arguments.allow_native, arguments.profile),
        artifacts=tuple(arguments.artifacts or ()),
    )
    if not arguments.model:
        return request
    other = OtherModel(arguments.model, arguments.inputs, tuple(arguments.expected or ()))
    return replace(request, other_model=other)


def _print_commands(staged: dict[str, StagedCase | Failure]) -> ExitStatus:
    """What is printed is a shell script."""
    common.say("# Run by hand, an emulator is not confined: its image can reach all of your files.")
    for case_id, case in staged.items():
        if isinstance(case, Failure):
            common.say(f"# {case_id} has nothing to run: {case.status}")
        else:
            common.say(f"# {case_id}")
            common.say(_in_shell(case.step()))
    any_command = any(isinstance(case, StagedCase) for case in staged.values())
    return ExitStatus.PASSED if any_command else ExitStatus.FAILED


def _in_shell(step: Step, *program: str) -> str:
    settings = [f"{name}={value}" for name, value in {**BASE_ENVIRONMENT, **step.env}.items()]
    words = [*(program or ("env", "-i", *settings)), *step.argv]
    return f"(cd {shlex.quote(str(step.cwd))} && {shlex.join(words)})"


def _debug(
    workspace: Workspace, staged: dict[str, StagedCase | Failure], port: int | None
) -> ExitStatus:
    if len(staged) != 1:
        raise UsageError(
            f"--gdb takes one case, and {len(staged):,} are chosen.",
            f"Choose one, as in --case {shlex.quote(next(iter(staged), 'ID'))}.",
        )
    ((case_id, case),) = staged.items()
    if isinstance(case, Failure):
        raise UsageError(f"{case_id} has no image to debug: {case.status}.", case.message)
    own_sources = ("-ex", f'set substitute-path crossproof "{locations.data_root()}"')
    if runs_natively(case.emulator.launcher):
        common.say("It needs no emulator. Start it in gdb:")
        common.say(f"  {_in_shell(case.step(), 'gdb', *own_sources, '--args')}")
        return ExitStatus.PASSED
    if not case.emulator.gdb_arguments:
        raise UsageError(
            "This bundle's emulator has no gdb server.",
            "Give its launcher `gdb` arguments, or start from --print-command.",
        )
    with gdb_address(case, port) as address:
        connect = ("-ex", f"target remote {address.for_gdb}")
        gdb = ["gdb-multiarch", shown(case.image), *own_sources, *connect]
        common.say(f"{case_id} is waiting at its first instruction. In another terminal:")
        common.say(f"  {shlex.join(gdb)}")
        if note := case.emulator.launcher.gdb_note:
            common.say(note)
        outcome = workspace.executor.run(case.step(address.for_emulator))
    for line in outcome.output.splitlines():
        common.say(line)
    common.say(f"The emulator {outcome.summary}. Nothing was compared.")
    return ExitStatus.PASSED if outcome.ok else ExitStatus.FAILED
