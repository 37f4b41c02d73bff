"""The native loop for halves gives numpy's bits."""

import platform
from pathlib import Path

import numpy as np
import pytest

import ascendrun
from ascendrun.device.steps.halves import native_run

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the loop is for x86")
EVERY_HALF = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
NUMBERS = EVERY_HALF[~np.isnan(EVERY_HALF)]


@pytest.fixture(autouse=True)
def loaded(compiler):
    kernel = ascendrun.CppKernel(Path(__file__).parent / "programs" / "scalar_loops.cpp", "loops")
    ascendrun.launch(kernel, np.zeros(8, np.int32), np.zeros(8, np.int32), -1)
    if native_run(None, np.zeros(256, np.float32), [np.zeros(256, np.float16)]) is None:
        pytest.skip("this processor has no F16C")
    with np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize("operation", [np.add, np.subtract, np.multiply, np.divide])
@pytest.mark.parametrize("values", [NUMBERS[np.isfinite(NUMBERS) & (NUMBERS != 0)][:-3], EVERY_HALF])
def test_arithmetic(operation, values):
    others, out = np.random.default_rng(0).permutation(values), np.empty_like(values)
    native_run(operation, out, [values, others])(0)
    assert out.tobytes() == operation(values, others).tobytes()
    for scalar in map(np.float16, (3.3, 1e-5, -0.0)):
        in_place = values.copy()
        native_run(operation, in_place, [in_place])(np.asarray(scalar))
        assert in_place.tobytes() == operation(values, scalar).tobytes()


def test_casts():
    ties = (NUMBERS[:-1].astype(np.float32) + NUMBERS[1:]) / 2
    floats = np.random.default_rng(0).integers(0, 1 << 32, 1 << 18, np.uint32).view(np.float32)
    for values, dtype in (
        (NUMBERS, "f"),
        (EVERY_HALF, "f"),
        (ties[ties == ties], "e"),
        (floats[floats == floats], "e"),
        (floats, "e"),
    ):
        out = np.empty(values.shape, dtype)
        native_run(None, out, [values])(0)
        assert out.tobytes() == values.astype(dtype).tobytes()


def test_operands_that_partly_overlap_are_left_to_numpy():
    values = np.ones(1024, np.float16)
    assert native_run(np.add, values[16:528], [values[:512], values[512:]]) is None
