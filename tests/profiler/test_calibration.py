"""The calibration's kernels compute what they claim, and its verdict can fail."""

import numpy as np
import pytest

from ascendrun.device.soc import DEFAULT_SOC
from ascendrun.dtypes import float16
from ascendrun.profiler.costs.constants import Timing
from ascendrun.runtime import Options, Runtime
from benchmarks.calibration.add import Variant, add
from benchmarks.calibration.fit import STARTS, fit
from benchmarks.calibration.matmul import matmul
from benchmarks.calibration.predict import Recorded
from benchmarks.calibration.rows import ROWS
from benchmarks.calibration.verdict import judge


def run(kernel, blocks, inputs, size, *args):
    with Runtime(DEFAULT_SOC, Options(profile=True)) as runtime:
        addresses = [runtime.malloc(2 * count, "matrix").view(float16) for count in (*(x.size for x in inputs), size)]
        for address, array in zip(addresses, inputs, strict=False):
            runtime.memcpy_to_device(address, array)
        kernel[blocks, runtime.create_stream()](*addresses, *args)
        output = runtime.memcpy_to_host(addresses[-1], 2 * size).view(np.float16)
    assert runtime.report.findings == []
    return output, runtime.report.profile


def whole_numbers(*shape):
    return np.random.default_rng(sum(shape)).integers(-2, 3, shape).astype(np.float16)


@pytest.mark.parametrize(
    "variant", [Variant(64, ((0, 512, 1024),), True), Variant(64, ((0, 256, 512), (768, 1024, 1280)), False, True)]
)
def test_the_add_kernel_adds(variant):
    x, y = whole_numbers(5, 96), whole_numbers(480)
    np.testing.assert_array_equal(run(add, 3, [x, y], 480, 5, 96, variant)[0], x.ravel() + y)


def test_the_matmul_kernel_multiplies():
    m, n, k = 256, 256, 1536
    a, b = whole_numbers(m, k), whole_numbers(n * k).reshape(n, k)
    c, profile = run(matmul, 1, [a, b], m * n, (m, n, k), (256, 256))
    np.testing.assert_array_equal(c.reshape(m, n), a.astype(np.float32) @ b.astype(np.float32).T)
    a_bytes, b_bytes = 2 * m * k, 2 * 2 * n * k
    moved = {"GM->L1": a_bytes + b_bytes, "L1->L0A": a_bytes, "L1->L0B": b_bytes, "L0C->GM": 2 * m * n}
    assert profile.bytes_per_path == moved


def test_the_quick_rows_are_near_the_board():
    rows = [row for row in ROWS if row.family == "bank" or row.name in ("add-0", "add-1", "copy-ub-3", "copy-ub-4")]
    assert judge(rows, {row.name: Recorded(row).predict(Timing()).duration_us for row in rows}).passes


def test_a_fit_moves_only_the_constants_that_its_rows_bear_on():
    timing = fit([Recorded(row) for row in ROWS if row.name == "bank-1"])
    assert timing.vector_latency == pytest.approx(2390 / 50 * 1800 / 1000 - 64, abs=0.2)
    assert timing.memory_tb_per_s == pytest.approx(STARTS["memory_tb_per_s"])


def test_the_verdict_fails_on_error_and_on_order():
    exact = {row.name: row.measured_us for row in ROWS}
    assert len(exact) == 25
    assert judge(ROWS, exact).passes
    assert not judge(ROWS, exact | {"add-0": 1.31 * exact["add-0"]}).passes
    assert not judge(ROWS, {name: 1.11 * us for name, us in exact.items()}).passes
    assert ("add-3", "add-2") in judge(ROWS, exact | {"add-2": exact["add-3"]}).misordered
