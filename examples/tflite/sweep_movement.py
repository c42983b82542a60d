"""The sweep's operators that move elements."""

from typing import Any

import numpy as np
from builder import Builder, Shape, Value

SHAPE = (2, 3, 4, 6)


def _moved(
    b: Builder, name: str, x: Value, shape: Shape, *constants: Any, options: str = "", **fields: Any
) -> Value:
    y = b.layer(name, [x, *map(b.integers, constants)], b.like(x, shape), options, **fields)
    b.output(y)
    return y


def reshaping(b: Builder) -> None:
    x = b.input(SHAPE)
    b.layer("SHAPE", [x], b.tensor([4], "int32"), "Shape", outType=2)  # As dead as Keras leaves it.
    b.output(x, b.layer("SHAPE", [x], b.tensor([4], "int32"), "Shape", outType=2))
    flat = _moved(b, "RESHAPE", x, (6, 24), [6, -1])
    wider = _moved(b, "EXPAND_DIMS", flat, (6, 1, 24), 1)
    _moved(b, "SQUEEZE", wider, (6, 24), options="Squeeze", squeezeDims=[1])
    _moved(b, "BROADCAST_TO", wider, (2, 6, 3, 24), [2, 6, 3, 24])
    _moved(b, "RESHAPE", b.like(x, (2, 2), data=[1, 2, 3, 4]), [4], [4])
    for axes in ((0, 3, 1, 2), (3, 2, 1, 0), (1, 0, 2, 3), (0, 1, 2, 3)):
        _moved(b, "TRANSPOSE", x, [SHAPE[each] for each in axes], axes)
    for axes in ([1], [2, 3]):
        _moved(b, "REVERSE_V2", x, SHAPE, axes)
    if b.dtype != "int16":
        b.output(b.layer("ZEROS_LIKE", [x], b.like(x)))
        b.output(b.layer("FILL", [b.integers([2, 3]), b.input(b.like(x, ()))], b.like(x, (2, 3))))


def slicing(b: Builder) -> None:
    x = b.input(SHAPE)
    _moved(b, "SLICE", x, (1, 2, 4, 3), [1, 1, 0, 2], [1, -1, 4, 3])
    for key in (
        np.s_[0:2, 1:3, 0:4:3, 1:6:2],
        np.s_[::-1, -1:-9:-2, 1:99, -2:],
        np.s_[1, :, -1, 4:0:-3],
        np.s_[:1, ::2, 3::-1, :-1],
    ):
        parts = [each if isinstance(each, slice) else slice(each, each + 1) for each in key]
        masks = {
            "beginMask": sum((each.start is None) << i for i, each in enumerate(parts)),
            "endMask": sum((each.stop is None) << i for i, each in enumerate(parts)),
            "shrinkAxisMask": sum(isinstance(each, int) << i for i, each in enumerate(key)),
        }
        limits = zip(
            *((each.start or 0, each.stop or 0, each.step or 1) for each in parts), strict=True
        )
        _moved(
            b,
            "STRIDED_SLICE",
            x,
            np.zeros(SHAPE)[key].shape,
            *limits,
            options="StridedSlice",
            **masks,
        )
    if b.dtype != "int16":
        indices = b.input(b.tensor((2, 5), "int32"))
        b.output(b.layer("GATHER", [x, indices], b.like(x, (2, 2, 5, 4, 6)), "Gather", axis=1))
        _moved(
            b, "GATHER", x, (2, 3, 2, 6), [[3, 0], [1, 1]], options="Gather", axis=2, batchDims=1
        )


def joining(b: Builder) -> None:
    x = b.input(SHAPE)
    for axis in (0, 2, -1):
        other = b.input(b.like(x, np.zeros(SHAPE).sum(axis, keepdims=True).shape))
        shape = np.concatenate([np.zeros(each.shape) for each in (x, other, x)], axis).shape
        b.output(
            b.layer("CONCATENATION", [x, other, x], b.like(x, shape), "Concatenation", axis=axis)
        )
        halves = [b.like(x, each.shape) for each in np.split(np.zeros(SHAPE), 2, axis)]
        b.operator("SPLIT", [b.integers(axis), x], halves, "Split", numSplits=2)
        slices = [b.like(x, np.zeros(SHAPE).sum(axis).shape) for _ in range(SHAPE[axis])]
        b.operator("UNPACK", [x], slices, "Unpack", num=len(slices), axis=axis)
        packed = b.layer(
            "PACK", slices[::-1], b.like(x), "Pack", valuesCount=len(slices), axis=axis
        )
        b.output(*halves, packed)
    parts = [b.like(x, (2, 3, 4, size)) for size in (1, 3, 2)]
    b.operator("SPLIT_V", [x, b.integers([1, -1, 2]), b.integers(3)], parts, "SplitV", numSplits=3)
    b.output(*parts)


def padding(b: Builder) -> None:
    x = b.input(SHAPE)
    for margins in ([[0, 0], [1, 2], [2, 0], [0, 0]], [[1, 0], [0, 0], [0, 1], [3, 2]]):
        shape = np.pad(np.zeros(SHAPE), margins).shape
        _moved(b, "PAD", x, shape, margins)
        b.output(
            b.layer("PADV2", [x, b.integers(margins), b.like(x, (), data=-3)], b.like(x, shape))
        )
        for mode in (0, 1) * (b.dtype != "int16"):
            _moved(b, "MIRROR_PAD", x, shape, margins, options="MirrorPad", mode=mode)
    if b.dtype == "int16":
        return
    deep = _moved(
        b,
        "SPACE_TO_DEPTH",
        b.input((2, 4, 6, 3)),
        (2, 2, 3, 12),
        options="SpaceToDepth",
        blockSize=2,
    )
    _moved(b, "DEPTH_TO_SPACE", deep, (2, 4, 6, 3), options="DepthToSpace", blockSize=2)
    for image, blocks, margins, shape in (
        (x, [2, 3], [[1, 0], [4, 1]], (12, 2, 3, 6)),
        (b.input((1, 7, 2)), [4], [[5, 0]], (4, 3, 2)),
    ):
        many = _moved(b, "SPACE_TO_BATCH_ND", image, shape, blocks, margins)
        _moved(b, "BATCH_TO_SPACE_ND", many, image.shape, blocks, margins)


FAMILIES = [reshaping, slicing, joining, padding]
