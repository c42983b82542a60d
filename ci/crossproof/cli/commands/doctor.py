"""`crossproof doctor`."""

from argparse import Namespace
from pathlib import Path

from rich.text import Text

from crossproof.base.errors import ExitStatus
from crossproof.cli import common
from crossproof.cli.doctor.findings import Section, State
from crossproof.cli.doctor.machine import examine_docker, examine_machine
from crossproof.cli.doctor.targets import Examiner
from crossproof.config.project_file import load_project
from crossproof.plan.planner import Request, make_plan, plan_targets
from crossproof.report.text import one_line, printable
from crossproof.workspace.workspace import new_workspace

_STYLES = {State.OK: "green", State.TO_FETCH: "yellow", State.LACKING: "bold red"}


def run(arguments: Namespace) -> ExitStatus:
    project = load_project(arguments.config)
    request = Request(
        config=arguments.config,
        targets=tuple(arguments.targets or ()),
        toolchain=arguments.toolchain,
    )
    # The host too, since references are built for it.
    host = plan_targets(project, Request(targets=(project.catalog.matrix.host,), toolchain="auto"))
    targets = {each.name: each for each in (*plan_targets(project, request), *host)}
    planned = make_plan(request).cases if project.settings.models else ()
    cases = [case for case in planned if not case.skip]
    programs = [each for case in cases for each in (case.program, case.program.reference) if each]
    workspace = new_workspace(Path(), arguments.jobs, common.progress(), use_cache=False)
    examiner = Examiner(project, workspace.store)
    sections = [examine_machine(workspace)]
    if arguments.docker:
        sections.append(examine_docker())
    else:
        sections += map(examiner.target, targets.values())
        sections += map(examiner.runner, dict.fromkeys(each.runner_name for each in programs))
    width = max(len(finding.subject) for section in sections for finding in section.findings)
    for section in sections:
        if section.findings:
            _print_section(section, width)
    if lacking := [section.title for section in sections if section.has(State.LACKING)]:
        common.say(f"Not ready: {'; '.join(lacking)}.")
        return ExitStatus.ENVIRONMENT
    to_fetch = any(section.has(State.TO_FETCH) for section in sections)
    common.say("Ready. `crossproof test` will fetch the rest." if to_fetch else "Ready.")
    return ExitStatus.PASSED


def _print_section(section: Section, width: int) -> None:
    console = common.console()
    console.print(Text(one_line(section.title), "bold"), soft_wrap=True)
    for finding in section.findings:
        state = Text(f"  {finding.state.value:<10}", _STYLES.get(finding.state, ""))
        lead = state + f"{one_line(finding.subject):<{width}}  "
        lines = printable(f"{finding.fact}\n{finding.remedy}").splitlines()
        console.print(Text.assemble(lead, f"\n{' ' * len(lead)}".join(lines)), soft_wrap=True)
    console.print()
