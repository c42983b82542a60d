"""The memory planner, against a model of memory that knows whose bytes each place holds."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossproof.frontends.onnx.memory import ALIGNMENT, Operation, Sharing, plan_layout
from tests.frontends.onnx.making import parse, prepared, saved
from tests.support import SHARED, crossproof, needs_shared


@st.composite
def graphs(draw):
    sizes, operations = {"x": 24, "w": 8}, []
    for time in range(draw(st.integers(1, 14))):
        reads = draw(st.lists(st.sampled_from(sorted(sizes)), min_size=1, max_size=3))
        sharing = draw(st.sampled_from(Sharing))
        size = draw(st.sampled_from([8, 24, 40])) if sharing is Sharing.NONE else sizes[reads[0]]
        writes = [f"t{time}", *[f"u{time}"] * (sharing is Sharing.NONE and draw(st.booleans()))]
        alike = [
            each for each in reads[: 1 if sharing is Sharing.VIEW else 3] if sizes[each] == size
        ]
        operations.append(Operation(reads, writes, sharing, alike))
        sizes |= dict.fromkeys(writes, size)
    made = sorted(sizes.keys() - {"x", "w"})
    return operations, sizes, draw(st.sets(st.sampled_from(made), min_size=1, max_size=3))


@given(graphs())
def test_no_tensor_is_overwritten_while_it_is_live(graph):
    operations, sizes, outputs = graph
    inner = {name: sizes[name] for name in sizes.keys() - {"x", "w"} - outputs}
    layout = plan_layout(operations, inner, outputs)

    def cells(name):
        home = layout.homes.get(name, name)
        if home not in layout.blocks:
            assert sizes[home] == sizes[name]
            return [(home, at) for at in range(sizes[name])]
        offset = layout.blocks[home][0]
        assert offset % ALIGNMENT == 0
        assert offset + sizes[name] <= layout.size
        return [("arena", offset + at) for at in range(sizes[name])]

    value = {"x": "x", "w": "w"}
    memory = {cell: (name, at) for name in value for at, cell in enumerate(cells(name))}

    def is_intact(name):
        return all(memory.get(cell) == (value[name], at) for at, cell in enumerate(cells(name)))

    for time, operation in enumerate(operations):
        assert all(map(is_intact, operation.reads))
        for name in operation.writes:
            value[name] = value[operation.reads[0]] if operation.sharing is Sharing.VIEW else name
            if time not in layout.skipped:
                memory |= {cell: (value[name], at) for at, cell in enumerate(cells(name))}
        for name in operation.reads:
            is_reused = operation.sharing is Sharing.IN_PLACE and cells(name) == cells(f"t{time}")
            assert is_reused or is_intact(name)
        assert all(map(is_intact, operation.writes))
    assert all(map(is_intact, ["x", "w", *outputs]))


@pytest.mark.parametrize(
    ("nodes", "tensors"),
    [
        ("a = Sin(x) b = Relu(a) c = Add(b, x) y = Softmax(c)", 1),
        ("a = Sin(x) b = Relu(a) c = Add(b, a) y = Softmax(c)", 2),
        ("a = Softmax(x) b = Softmax(a) c = Softmax(b) d = Softmax(c) y = Softmax(d)", 2),
        ("a = Flatten(x) b = Transpose(a) c = Reshape(b, shape) y = Softmax(c)", 0),
        ("a = Softmax(x) b = Relu(a) y = Reshape(b, shape)", 0),
    ],
)
def test_the_arena_holds_only_what_must_be_live_at_once(tmp_path, nodes, tensors):
    model = parse(f"(float[1,8,8] x) => (float[1,8,8] y) {{ {nodes} }}", shape=np.array([1, 8, 8]))
    arena = prepared(tmp_path, model).network.arena
    assert (arena.size if arena else 0) == 256 * tensors


def test_a_weight_is_rearranged_ahead_of_time(tmp_path):
    model = parse(
        "(float[1,64] x) => (float[1,32] y)"
        "{ t = Transpose(w) c = Concat<axis=0>(t, t) y = MatMul(x, c) }",
        w=np.arange(1024, dtype=np.float32).reshape(32, 32),
    )
    network = prepared(tmp_path, model).network
    assert (network.arena, [(each.number, each.reads) for each in network.layers]) == (
        None,
        [(2, ())],
    )


def test_gcc_drops_no_layer_between_two_places_in_the_arena(tmp_path):
    """GCC 12 did, on x86-64, where their elements differ in size."""
    model = """(float[2,3,4] x) => (float[2,3,4] y) <float zero = {0}> {
        t = Tanh(x)
        is_positive = Greater(t, zero)
        chosen = Where(is_positive, t, x)
        y = Softmax(chosen)
    }"""
    run = crossproof(tmp_path, "test", saved(tmp_path, model), "--target=host", "--inputs=random")
    assert run.statuses() == {"pass"}, run.text


@needs_shared
@pytest.mark.parametrize(
    ("path", "tflite_micros", "added_input"),
    [
        ("models/image_classification.onnx", 203_376, 0),
        ("models/visual_wake_words.onnx", 324_800, 0),
        ("zoo/visual_wake_words_qdq.onnx", 103_680, 110_592),
    ],
)
def test_ram_is_near_tflite_micros(tmp_path, path, tflite_micros, added_input):
    answer = prepared(tmp_path, SHARED / path)
    tensors = sum(each.size for each in (*answer.signature.inputs, *answer.signature.outputs))
    assert answer.network.arena.size + tensors + 4096 < 1.25 * tflite_micros + added_input
