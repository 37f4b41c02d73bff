import numpy as np
import pytest

from ascendrun.dtypes import bfloat16, float16, float32, int8
from tests.isa.cube.pieces import clean, matmul, whole_numbers


@pytest.mark.parametrize("dtype", [float16, bfloat16, float32, int8], ids=str)
@pytest.mark.parametrize(("m", "k", "n"), [(96, 80, 96), (30, 70, 40), (2, 1, 1)])
def test_a_product_is_exact_and_its_padding_is_silent(dtype, m, k, n):
    a, b = whole_numbers((m, k), dtype), whole_numbers((k, n), dtype, 1)
    np.testing.assert_array_equal(clean(matmul(a, b)).reshape(m, n), a.astype(float) @ b.astype(float))
