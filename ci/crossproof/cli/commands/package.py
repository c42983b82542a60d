"""`crossproof package`."""

from argparse import Namespace

from crossproof.base.errors import ExitStatus
from crossproof.base.files import shown
from crossproof.base.wording import counted
from crossproof.cli import common
from crossproof.formats.results import Failure
from crossproof.pipeline import package_plan
from crossproof.plan.planner import make_plan


def run(arguments: Namespace) -> ExitStatus:
    plan = make_plan(common.request(arguments))
    with common.workspace(arguments, plan, bundles=True) as workspace:
        manifests = package_plan(workspace, plan)
        for path, manifest in manifests.items():
            stand_in = ", stand-in" if manifest.record.stand_in_notes else ""
            common.say(f"Wrote {shown(path)} ({counted(len(manifest.cases), 'case')}{stand_in})")
        cases = [
            case
            for manifest in manifests.values()
            for case in manifest.cases
            if not (isinstance(case.work, Failure) and case.work.status == "skip")
        ]
        failures = [
            (case.label.id, case.work)
            for case in cases
            if isinstance(case.work, Failure) and not case.work.is_covered_by(case.xfail)
        ]
        status = common.report_failures(workspace, failures)
    if cases or arguments.allow_empty:
        return status
    return common.report_nothing_to_do(plan, "There is nothing to run")
