"""The places in an output folder that carrying out a plan writes."""

from crossproof.plan.cases import Plan
from crossproof.workspace.output.layout import BUNDLES


def written_for(plan: Plan, *, bundles: bool) -> list[str]:
    """As `OutputDirectory.claim` takes them. Bundles need the host's references too."""
    cases = [case for case in plan.cases if not case.skip]
    pairs = {(case.target.name, case.program.key): (case.target, case.program) for case in cases}
    if bundles:
        for program in filter(None, (case.program.host_reference for case in cases)):
            host = plan.host_of(program)
            pairs[host.name, program.key] = host, program
    names = ["images", *(f"images/{target}/{key}.elf" for target, key in pairs)]
    if any(program.runner_on(target).own_build for target, program in pairs.values()):
        names.append("builds")
    return names + [f"{BUNDLES}/{target.name}.tar.gz" for target in plan.targets if bundles]
