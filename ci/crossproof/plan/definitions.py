"""The definitions that a plan draws on."""

from pydantic import BaseModel

from crossproof.plan.cases import Plan


def expanded_definitions(plan: Plan) -> list[BaseModel]:
    """Those in which `${env.NAME}` may be written."""
    pairs = plan.pairs(references=True)
    one_each = {(target, program.runner_name): program for target, program in pairs}
    return [
        *(target.toolchain for target in dict.fromkeys(target for target, _ in one_each)),
        *(program.runner_on(target) for (target, _), program in one_each.items()),
        *(make for _, program in pairs if (make := program.model.settings.make)),
    ]
