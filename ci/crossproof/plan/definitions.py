"""The definitions that a plan draws on."""

from pydantic import BaseModel

from crossproof.plan.cases import Plan


def expanded_definitions(plan: Plan) -> list[BaseModel]:
    """Those in which `${env.NAME}` may be written."""
    pairs = [(case.target, case.program) for case in plan.cases if not case.skip]
    pairs += [(plan.host_of(host), host) for _, each in pairs if (host := each.host_reference)]
    one_each = {(target, program.runner_name): program for target, program in pairs}
    return [
        *(target.toolchain for target in dict.fromkeys(target for target, _ in one_each)),
        *(program.runner_on(target) for (target, _), program in one_each.items()),
        *(make for _, program in pairs if (make := program.model.settings.make)),
    ]
