"""Lists what a config gives for a kernel's parameters, as the engine's `launch_value`s."""

from collections.abc import Sequence

from crossproof.base.errors import UsageError, choices_remedy
from crossproof.frontends import c_values as c
from crossproof.frontends.opencl.options import Options, Scalar
from crossproof.tensors.spec import Signature, TensorSpec, describe


def launch_values(signature: Signature, options: Options) -> list[str]:
    zeroed = {_position(each, signature.outputs, "zeroed") for each in options.zeroed}
    in_place = _in_place(signature, options)
    if zeroed & in_place.keys():
        raise UsageError("An output is both `zeroed` and `in_place`.", "Choose one.")
    inputs = {i: spec for i, spec in enumerate(signature.inputs) if i not in in_place.values()}
    tensors = (*inputs.values(), *signature.outputs)
    names = [*(spec.name for spec in tensors if spec.name), *options.scalars, *options.local_memory]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise UsageError(f"Two arguments are called '{repeated[0]}'.", "Rename or remove one.")
    return [
        *(_value("INPUT", spec.name, index=index) for index, spec in inputs.items()),
        *(
            _value(
                "OUTPUT",
                spec.name,
                index=index,
                zeroed=index in zeroed,
                in_place=index in in_place,
                first_input=in_place.get(index, 0),
            )
            for index, spec in enumerate(signature.outputs)
        ),
        *(_scalar(name, scalar) for name, scalar in options.scalars.items()),
        *(_value("LOCAL_MEMORY", name, size=size) for name, size in options.local_memory.items()),
    ]


def _in_place(signature: Signature, options: Options) -> dict[int, int]:
    pairs = {}
    for output, source in options.in_place.items():
        index = _position(output, signature.outputs, "in_place")
        pairs[index] = _position(source, signature.inputs, "in_place")
        first, last = signature.inputs[pairs[index]], signature.outputs[index]
        if (first.dtype, first.size) != (last.dtype, last.size):
            raise UsageError(
                f"`in_place`: output {output} is {describe(last.dtype, last.shape)}, and input "
                f"{source} is {describe(first.dtype, first.shape)}.",
                "They share a buffer, so give them one type and size.",
            )
    return pairs


def _position(given: str, specs: Sequence[TensorSpec], key: str) -> int:
    known = {str(index): index for index in range(len(specs))}
    known |= {spec.name: index for index, spec in enumerate(specs) if spec.name}
    if given not in known:
        raise UsageError(f"`{key}`: there is no tensor '{given}'.", choices_remedy(given, known))
    return known[given]


def _value(role: str, name: str, **members: str | int) -> str:
    return c.struct(role=f"ROLE_{role}", name=c.string(name), **members)


def _scalar(name: str, scalar: Scalar) -> str:
    numbers = (
        c.struct(
            bits=f"{number % (1 << 64) if isinstance(number, int) else 0}u",
            real=float(number).hex(),
            is_integer=isinstance(number, int),
            is_negative=number < 0,
        )
        for number in scalar.value
    )
    return _value(
        "SCALAR",
        name,
        size=len(scalar.value),
        numbers=c.array("number", numbers),
        type=c.string(scalar.type) if scalar.type else "NULL",
    )
