"""`crossproof build`."""

from argparse import Namespace

from crossproof.base.errors import ExitStatus
from crossproof.base.files import shown
from crossproof.cli import common
from crossproof.formats.results import Failure
from crossproof.pipeline import build_plan
from crossproof.plan.planner import make_plan


def run(arguments: Namespace) -> ExitStatus:
    plan = make_plan(common.request(arguments))
    with common.workspace(arguments, plan, bundles=False) as workspace:
        images = build_plan(workspace, plan)
        roots = workspace.roots(plan.project.root)
        for (target, program), image in images.items():
            if not isinstance(image, Failure):
                stand_in = target.toolchain.stand_in_for or program.runner.stand_in_for
                label = f"{target.name}{' (stand-in)' if stand_in else ''}"
                common.say(f"Built {program.model.shown_path} for {label}: {shown(image.path)}")
        failures = [
            (case.id, failure.portable(roots))
            for case in plan.cases
            if isinstance(failure := images.get((case.target, case.program)), Failure)
            and not failure.is_covered_by(case.xfail)
        ]
        status = common.report_failures(workspace, failures)
    return status if images else common.report_nothing_to_do(plan, "Nothing was built")
