"""The places in an output folder that carrying out a plan writes."""

from crossproof.plan.cases import Plan
from crossproof.workspace.output.layout import BUNDLES


def written_for(plan: Plan, *, bundles: bool) -> list[str]:
    """As `OutputDirectory.claim` takes them. Bundles need the host's references too."""
    pairs = plan.pairs(references=bundles)
    names = ["images", *(f"images/{target.folder}/{program.key}.elf" for target, program in pairs)]
    if any(program.runner_on(target).own_build for target, program in pairs):
        names.append("builds")
    return names + [f"{BUNDLES}/{target.name}.tar.gz" for target in plan.targets if bundles]
