from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from crossproof.frontends.arena import Block, plan_arena

BLOCKS = st.lists(
    st.builds(
        lambda size, first, length: Block(size, first, first + length),
        *(st.integers(1, 300), st.integers(0, 12), st.integers(0, 6)),
    ),
    max_size=20,
)


@given(BLOCKS)
def test_blocks_that_are_alive_together_never_overlap(blocks):
    arena = plan_arena(blocks, 16)
    placed = list(zip(blocks, arena.offsets, strict=True))
    assert all(at % 16 == 0 and at + block.size <= arena.size for block, at in placed)
    for (a, a_at), (b, b_at) in combinations(placed, 2):
        if set(range(a.first, a.last + 1)) & set(range(b.first, b.last + 1)):
            assert a_at + a.size <= b_at or b_at + b.size <= a_at


def test_a_chain_takes_its_largest_pair():
    sizes = [160, 640, 320, 480, 16]
    assert plan_arena([Block(size, i, i + 1) for i, size in enumerate(sizes)], 16).size == 960
