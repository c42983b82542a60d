"""Chooses a kernel for each operator, and names all that have none."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from crossproof.frontends.serve import Unsupported
from crossproof.frontends.tflite.graph import Operator, Tensor, traced_by
from crossproof.frontends.tflite.lowering.operands import Inconsistent, KernelCall, NoKernel
from crossproof.frontends.tflite.lowering.operators import check_tensors, lower
from crossproof.frontends.tflite.reader import corrupt
from crossproof.frontends.tflite.replacements import Replacement
from crossproof.frontends.tflite.schedule import Schedule

_ETHOS_U = "ethos-u"
_LAYERS_LISTED = 4


@dataclass(frozen=True, eq=False)
class Step:
    operator: Operator
    call: KernelCall
    replacement: Replacement | None = None
    is_setup: bool = False

    @property
    def shares_memory(self) -> bool:
        """Whether it need do nothing, since its output can be its input under another shape."""
        if not self.call.is_reshape or self.replacement:
            return False
        given, (output,) = self.operator.given[0], self.operator.outputs
        return given.data is None and not (given.is_variable or output.is_variable)

    @property
    def traced(self) -> list[Tensor]:
        return [] if self.is_setup else traced_by(self.operator)


def steps_for(schedule: Schedule, replacements: Mapping[str, Replacement]) -> list[Step]:
    steps = []
    missing: dict[str, list[Operator]] = {}
    for index, operator in enumerate((*schedule.setup, *schedule.main)):
        replacement = replacements.get(operator.name)
        try:
            call = _for_replacement(operator) if replacement else lower(operator)
        except Inconsistent as error:
            raise corrupt(f"in layer {operator.number} ({operator.name}), {error}") from error
        except NoKernel as error:
            kind = "the custom operator " * operator.is_custom
            missing.setdefault(f"{kind}{operator.name} {error}".strip(), []).append(operator)
        else:
            steps.append(Step(operator, call, replacement, index < len(schedule.setup)))
    if missing:
        raise _refusal(missing)
    return steps


def _for_replacement(operator: Operator) -> KernelCall:
    """It gets the built-in kernel's parameters, if there is one."""
    with suppress(NoKernel):
        return lower(operator)
    check_tensors(operator)
    return KernelCall("")


def _refusal(missing: Mapping[str, Sequence[Operator]]) -> Unsupported:
    listed = "; ".join(f"{what} ({_layers(operators)})" for what, operators in missing.items())
    every = [each for operators in missing.values() for each in operators]
    remedies = []
    if any(each.name == _ETHOS_U for each in every):
        remedies.append(
            "Vela has compiled this model for an Ethos-U NPU, which no target here has. "
            "Test the .tflite that Vela was given."
        )
    if any(map(_is_hybrid, every)):
        remedies.append(
            "TFLite Micro has no kernels for float inputs with quantised weights either. "
            "Export the model in float32, or quantise it fully with a representative dataset."
        )
    if others := [each.name for each in every if each.name != _ETHOS_U and not _is_hybrid(each)]:
        remedies.append(
            "Supply a kernel in the model's `sources`, with "
            f"options: {{kernels: {{{others[0]}: my_function}}}}, or export the model without it."
        )
    return Unsupported(f"The tflite runner has no kernel for {listed}.", "\n".join(remedies))


def _layers(operators: Sequence[Operator]) -> str:
    numbers = ", ".join(str(each.number) for each in operators[:_LAYERS_LISTED])
    rest = len(operators) - _LAYERS_LISTED
    return f"layer{'s' * (len(operators) > 1)} {numbers}{f' and {rest} more' * (rest > 0)}"


def _is_hybrid(operator: Operator) -> bool:
    has_floats = any(each.dtype == "float32" and each.data is None for each in operator.given)
    return has_floats and any(each.scales and each.data is not None for each in operator.given)
