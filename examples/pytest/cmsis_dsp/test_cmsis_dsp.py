"""Four kernels of CMSIS-DSP against NumPy, with no wrapper in C."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

sizes = st.integers(1, 9)


@given(pair=arrays(np.int16, st.tuples(st.just(2), st.integers(0, 70))))
def test_dot_product(dsp, pair):
    a, b = pair
    result = np.empty(1, np.int64)
    dsp.arm_dot_prod_q15(a, b, len(a), result)
    assert result[0] == a.astype(np.int64) @ b


@given(rows=sizes, inner=sizes, columns=sizes)
def test_matrix_product(dsp, rows, inner, columns):
    def matrix(array):
        return {"numRows": array.shape[0], "numCols": array.shape[1], "pData": array}

    random = np.random.default_rng(0)
    a, b = (random.random(shape, np.float32) for shape in ((rows, inner), (inner, columns)))
    product = np.empty((rows, columns), np.float32)
    assert dsp.arm_mat_mult_f32(matrix(a), matrix(b), matrix(product)).value == 0
    np.testing.assert_allclose(product, a @ b, rtol=1e-5)


@given(block=st.integers(1, 19), taps=st.sampled_from([4, 6, 10]))
def test_a_filter_keeps_its_state_from_block_to_block(dsp, block, taps):
    random = np.random.default_rng(0)
    signal = random.integers(-32768, 32768, (5, block), np.int16)
    weights = random.integers(-3000, 3000, taps, np.int16)
    instance, state, filtered = {}, np.empty(taps + block, np.int16), np.empty_like(signal)
    assert dsp.arm_fir_init_q15(instance, taps, weights, state, block).value == 0
    for given_block, filtered_block in zip(signal, filtered, strict=True):
        dsp.arm_fir_q15(instance, given_block, filtered_block, block)
    expected = np.convolve(signal.ravel().astype(np.int64), weights[::-1])[: signal.size] >> 15
    np.testing.assert_array_equal(filtered.ravel(), expected)


def test_fft(dsp):
    signal = np.random.default_rng(0).random(2 * 64, np.float32)
    expected = np.fft.fft(signal.view(np.complex64))
    dsp.arm_cfft_f32(dsp.arm_cfft_sR_f32_len64, signal, ifftFlag=0, bitReverseFlag=1)
    np.testing.assert_allclose(signal.view(np.complex64), expected, atol=1e-4)
