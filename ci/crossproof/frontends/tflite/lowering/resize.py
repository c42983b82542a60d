"""RESIZE_NEAREST_NEIGHBOR and RESIZE_BILINEAR, with each row's and column's sources listed."""

import math
from collections.abc import Callable
from typing import Any

from crossproof.frontends.tflite.graph import Operator
from crossproof.frontends.tflite.lowering.operands import (
    KernelCall,
    Params,
    Structs,
    operand,
    option,
    require,
    result,
    typed,
)
from crossproof.frontends.tflite.lowering.quantisation import (
    single,
)


def resize(operator: Operator) -> KernelCall:
    image = operand(operator, 0, rank=4)
    output = result(operator, dtype=image.dtype)
    is_sound = len(output.shape) == 4 and output.shape[::3] == image.shape[::3]
    require(is_sound, f"it cannot make {output} of {image}")
    corners, centres = option(operator, "alignCorners"), option(operator, "halfPixelCenters")
    sources: Callable[[int, tuple[int, int], int, bool, bool], Params]
    if operator.name == "RESIZE_BILINEAR":
        require(not (corners and centres), "it aligns both corners and centres")
        kernel = typed(operator, "resize_bilinear", image, ("int8", "float32"))
        sources = _between if image.dtype == "int8" else _between_f32
    else:
        typed(operator, "", image)
        kernel, sources = "resize_nearest_neighbor", _nearest
    params: dict[str, Any] = {"align_corners": corners, "half_pixel_centers": centres}
    for name, axis in (("rows", 1), ("columns", 2)):
        old, new = image.shape[axis], output.shape[axis]
        ratio = (old - 1, new - 1) if corners and new > 1 else (old, new)
        rows = [sources(each, ratio, old - 1, corners, centres) for each in range(new)]
        params[name] = Structs("source", rows)
    return KernelCall(kernel, "resize_params", params)


def _nearest(index: int, ratio: tuple[int, int], last: int, corners: bool, centres: bool) -> Params:
    at = single((index + centres / 2) * single(ratio[0] / ratio[1]))
    return {"lower": min(int(at + corners / 2), last)}


def _between(index: int, ratio: tuple[int, int], last: int, _: bool, centres: bool) -> Params:
    step = (1024 * ratio[0] + ratio[1] // 2) // ratio[1]
    at = index * step + (step // 2 - 512) * centres
    lower = min(max(at // 1024, 0), last)
    return {"lower": lower, "upper": min(-(-at // 1024), last), "share": at - 1024 * lower}


def _between_f32(index: int, ratio: tuple[int, int], last: int, _: bool, centres: bool) -> Params:
    at = single(single((index + centres / 2) * single(ratio[0] / ratio[1])) - centres / 2)
    lower = min(max(math.floor(at), 0), last)
    return {"lower": lower, "upper": min(math.ceil(at), last), "share_f32": single(at - lower)}
