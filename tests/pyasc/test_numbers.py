"""Arithmetic and control flow as pyasc compiles them. Expected values are C's."""

import numpy as np
import pytest

from ascendrun.errors import BadInput
from ascendrun.runtime import LaunchFailed


@pytest.mark.parametrize(
    ("expression", "a", "b", "expected"),
    [
        (lambda a, b: a // b, -7, 2, -3),
        (lambda a, b: a / b, 7, -2, -3),
        (lambda a, b: a % b, -7, 2, -1),
        (lambda a, b: a % b, 7, -2, 1),
        (lambda a, b: -7 // b, 0, 2, -3),
        (lambda a, b: a.ceildiv(b), 7, 2, 4),
        (lambda a, b: a.ceildiv(b), -8, 2, -3),  # (a + b - 1) / b
        (lambda a, b: a + b, 2**31 - 1, 1, -(2**31)),
        (lambda a, b: a * b, 65536, 65536, 0),
        (lambda a, b: a * b, np.int64(65536), 65536, 2**32),
        (lambda a, b: a * b, 65536, np.int64(65536), 0),
        (lambda a, b: a - b, np.uint8(1), 2, 255),
        (lambda a, b: a >> b, -8, 1, -4),
        (lambda a, b: a << b, 1, 31, -(2**31)),
        (lambda a, b: a * 0.5, 8, 0, 0),
        (lambda a, b: 2.5 * a, 8, 0, 16),
        (lambda a, b: np.float32(2.5) * a, 8, 0, 16),
        (lambda a, b: a < 0.5, 0, 0, 0),
        (lambda a, b: a // b, 7.0, 2, 3.5),
        (lambda a, b: a + b, 16777216.0, 1.0, 16777216),
        (lambda a, b: a + b, np.float16(2048), 1.0, 2048),
        (lambda a, b: a + b, True, 127, -128),
    ],
)
def test_arguments_follow_c(asc, findings, expression, a, b, expected):
    @asc.jit
    def kernel(address, a, b):
        out = asc.GlobalTensor()
        out.set_global_buffer(address)
        out.set_value(0, expression(a, b))

    out = np.zeros(1, np.float64)
    kernel[1](out, a, b)
    assert (out[0], findings()) == (expected, [])


def test_constants_follow_python_until_pyasc_makes_them_variables(asc, results, findings):
    minus_seven = asc.ConstExpr(-7)

    @asc.jit
    def halve(value: int):
        return value // 2

    @asc.jit
    def halve_constant(value: asc.ConstExpr[int]):
        return value // 2

    @asc.jit
    def kernel(out, flag):
        out.set_value(0, minus_seven // 2)
        out.set_value(1, halve(-7))
        out.set_value(2, halve_constant(value=-7))
        out.set_value(3, halve_constant(-14) // 2)
        out.set_value(4, (-7 if flag else 1) // 2)
        after_branch, after_constant_branch = 0, 0
        if not flag == 0:  # noqa: SIM201
            after_branch = -7
        if minus_seven < 0:
            after_constant_branch = -7
        out.set_value(5, after_branch // 2)
        out.set_value(6, after_constant_branch // 2)
        for i in range(-7, -6):
            out.set_value(7, i // 2)
        for i in asc.static_range(-7, -6):
            out.set_value(8, i // 2)
        out.set_value(9, (asc.get_block_idx() - 7) // 2)
        out.set_value(10, out.get_value(0).cast(asc.int8) * 64)

    assert results(kernel, 11, 1) == [-4, -3, -4, -3, -3, -3, -4, -3, -4, -3, 0]
    assert findings() == []


def test_both_sides_of_and_are_evaluated(asc, results):
    @asc.jit
    def mark(out):
        out.set_value(0, 9)
        return 5

    @asc.jit
    def kernel(out, zero):
        out.set_value(1, zero and mark(out))
        out.set_value(2, zero or 5)

    assert results(kernel, 3, 0) == [9, 0, 1]


def test_a_descending_range_never_runs_and_is_pointed_out(asc, results, findings):
    @asc.jit
    def kernel(out):
        for i in range(3, 0, -1):
            out.set_value(0, i)

    assert results(kernel, 1) == [0]
    assert findings() == [("illegal-operand", "for i in range(3, 0, -1):")]


def test_syntax_that_pyasc_refuses_runs_with_a_warning(asc, session, findings):
    @asc.jit
    def helper(out, limit):
        for i in range(8):
            if i == limit:
                break
            out.set_value(i, 1)

    @asc.jit
    def kernel(address, limit, skip: asc.ConstExpr[bool]):
        if skip:
            return  # decided at compile time, which pyasc accepts
        out = asc.GlobalTensor()
        out.set_global_buffer(address)
        helper(out, limit)
        if limit > 0:
            return  # decided at run time

    out = np.zeros(4, np.int32)
    kernel[1](out, 2, True)
    kernel[1](out, 2, False)
    assert out.tolist() == [1, 1, 0, 0]
    assert findings() == [("illegal-operand", "break"), ("illegal-operand", "return  # decided at run time")]
    assert not session.runtime.report.failed


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        (lambda a: a // 0, "ZeroDivisionError"),
        (lambda a: a << 32, "shifted by 32 bits"),
        (lambda a: a**2, r"no \*\*"),
        (lambda a: a + float("inf"), "inf is converted to int32"),
    ],
)
def test_what_c_leaves_undefined_stops_the_launch(asc, expression, message):
    @asc.jit
    def kernel(a):
        expression(a)

    with pytest.raises(LaunchFailed, match=message):
        kernel[1](1)


def test_each_core_gets_its_own_typed_struct(asc, findings):
    class Inner(asc.Struct):
        small = asc.Field(asc.uint8, default=250)

    class Tiling(asc.Struct):
        step = asc.Field(asc.int32)
        inner = asc.StructField(Inner)

    @asc.jit
    def kernel(address, tiling: Tiling):
        out = asc.GlobalTensor()
        out.set_global_buffer(address + asc.get_block_idx() * 16)
        tiling.inner.small = tiling.inner.small + 10
        out.set_value(0, tiling.inner.small)
        out.set_value(1, tiling.step // 2)
        out.set_value(2, Inner(small=-1).small)

    out, tiling = np.zeros((2, 16), np.int32), Tiling(step=2**32 - 7)
    kernel[2](out, tiling)
    assert out[:, :3].tolist() == [[4, -3, 255]] * 2
    assert (tiling.step, tiling.inner.small, findings()) == (-7, 250, [])


def test_arrays_are_typed_and_checked(asc, results, findings):
    @asc.jit
    def kernel(out, index):
        values = asc.array(asc.int8, 2)
        values[0] = 200
        out.set_value(0, values[index])

    assert results(kernel, 1, 0) == [-56]
    results(kernel, 1, 1)
    assert findings() == [("undefined", "out.set_value(0, values[index])")]
    with pytest.raises(LaunchFailed, match="element -1 is asked of an array of 2"):
        results(kernel, 1, -1)


def test_bad_launches_name_their_cause(asc):
    @asc.jit
    def kernel(count, tile: asc.ConstExpr[int]):
        pass

    for arguments, message in [
        ((2**31, 1), "count is 2147483648, which does not fit"),
        (([1], 1), "count is a list"),
        ((1, 1.5), r"tile is a ConstExpr\[int\]"),
        ((1,), "missing a required argument: 'tile'"),
    ]:
        with pytest.raises(BadInput, match=message):
            kernel[1](*arguments)
    with pytest.raises(BadInput, match="no option insert_syncs"):
        asc.jit(insert_syncs=True)(kernel.fn)


@pytest.mark.parametrize("scale", [np.float64(0.5), np.float32(0.5)])
def test_numpy_constants_are_operands(asc, findings, scale):
    count = np.int32(64)

    @asc.jit
    def kernel(address):
        values, tile = asc.GlobalTensor(), asc.LocalTensorAuto(asc.float32, 64)
        values.set_global_buffer(address)
        asc.data_copy(tile, values, count)
        asc.muls(tile, tile, scale, count)
        asc.data_copy(values, tile, count)

    values = np.full(64, 6, np.float32)
    kernel[1](values)
    assert (values.tolist(), findings()) == ([3] * 64, [])
