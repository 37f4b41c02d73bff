"""Cast numerics against exact rational arithmetic and against the vendor's documented values."""

import math
import random
import subprocess
import sys
from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from ascendrun.device.enums import RoundMode
from ascendrun.device.isa.numerics.conversions import LEGAL_CASTS, converter, dequantize
from ascendrun.dtypes import by_name
from ascendrun.errors import Unsupported

INF, NAN = math.inf, math.nan
FIVE = ("RINT", "FLOOR", "CEIL", "ROUND", "TRUNC")
# Significant bits and the largest exponent.
FORMATS = {"fp16": (11, 15), "bf16": (8, 127), "fp32": (24, 127), "fp64": (53, 1023)}
HALF_MAX, BF16_MAX, FLOAT_MAX = 65504, 2.0**128 - 2.0**120, 2.0**128 - 2.0**104
CASTS = sorted(
    {
        (src.short_name, dst.short_name, mode.name.removeprefix("CAST_"))
        for casts in LEGAL_CASTS.values()
        for (src, dst), modes in casts.items()
        for mode in modes
        if (src.name, dst.name) != ("int32", "float16")
    }
)


@pytest.fixture(autouse=True)
def quiet_floats():
    with np.errstate(all="ignore"):
        yield


def storage(name):
    return np.dtype("int8") if name == "int4" else by_name(name).numpy


def find(src, dst, mode):
    return converter(by_name(src), by_name(dst), RoundMode[f"CAST_{mode}"])


def cast(src, dst, mode, values):
    """As the instruction does it: through the converter, or else by assignment."""
    values = np.asarray(values, storage(src))
    convert = find(src, dst, mode)
    if convert is None:
        out = np.empty(values.shape, storage(dst))
        out[...] = values
        return out
    out = convert(values)
    assert (out.dtype, out.shape) == (storage(dst), values.shape)
    return out


def numbers(array):
    return (array if array.dtype.kind in "iu" else array.astype(np.float64)).ravel().tolist()


def spelled(values):
    """Equal only for equal values, with -0 apart from +0 and NaN equal to itself."""
    return [repr(value) for value in values]


def limits(name):
    bits = by_name(name).bits
    return (0, 2**bits - 1) if name.startswith("u") else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def exact_whole(value, mode):
    below, above = math.floor(value), math.ceil(value)
    inward, outward = (above, below) if value < 0 else (below, above)
    if mode == "ROUND":
        return outward if 2 * abs(value - inward) >= 1 else inward
    if mode == "ODD":
        return below if below % 2 else above
    if mode in ("NONE", "RINT"):
        return round(value)
    return {"FLOOR": below, "CEIL": above, "TRUNC": inward}[mode]


def exact_float(value, name, mode):
    if value == 0 or not math.isfinite(value):
        return float(value)
    precision, top = FORMATS[name]
    exact = Fraction(value)
    exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
    step = max(exponent, 1 - top) - precision + 1
    steps = abs(exact_whole(exact / Fraction(2) ** step, mode))
    if steps.bit_length() + step <= top + 1:
        return math.copysign(math.ldexp(steps, step), value)
    stays_finite = mode in ("TRUNC", "ODD", "FLOOR" if value > 0 else "CEIL")
    return math.copysign(math.ldexp(2**precision - 1, top + 1 - precision) if stays_finite else INF, value)


def exact_cast(value, src, dst, mode):
    if src == dst:
        return float(exact_whole(Fraction(value), mode)) if math.isfinite(value) else value
    if dst in FORMATS:
        return exact_float(value, dst, mode)
    if math.isnan(value):
        return 0
    low, high = limits(dst)
    return min(max(value if math.isinf(value) else exact_whole(Fraction(value), mode), low), high)


def landmarks(dst, rng):
    """Where the result changes: values of the destination and the ties between them."""
    if dst not in FORMATS:
        wholes = [0, 1, 2, 3, 2**22, 2**23 - 1, *map(abs, limits(dst)), *rng.sample(range(200), 5)]
        return [whole + Fraction(halves, 2) for whole in wholes for halves in (0, 1)]
    precision, top = FORMATS[dst]
    first = 2 ** (precision - 1)
    marks = [Fraction(2) ** (1 - top - precision) * halves for halves in (1, 2, 3, 5, 2 * first - 1)]
    for exponent in (1 - top, -1, precision, precision + 1, 14, 30, 62, top):
        step = Fraction(2) ** (exponent - precision + 1)
        for count in (first, first + 1, rng.randrange(first, 2 * first), 2 * first - 1):
            marks += [step * count, step * count + step / 2]
    return marks


@cache
def samples(src, dst):
    """Both signs of every landmark, with its neighbours in the source type, then extremes and noise."""
    rng = random.Random(f"{src} {dst}")
    marks = landmarks("int32" if src == dst else dst, rng)
    if src not in FORMATS:
        low, high = limits(src)
        near = {sign * int(mark) + nudge for mark in marks for sign in (1, -1) for nudge in (-1, 0, 1)}
        noise = {rng.randint(low, high) >> rng.randrange(by_name(src).bits) for _ in range(100)}
        chosen = [value for value in near | noise | {low, low + 1, high - 1, high} if low <= value <= high]
        return np.array(sorted(chosen), storage(src))
    size = storage(src).itemsize
    centres = np.array([0.0, INF, NAN, *map(float, marks)]).astype(storage(src)).view(f"u{size}")
    near = np.concatenate([centres - 1, centres, centres + 1])
    noise = np.frombuffer(rng.randbytes(60 * size), near.dtype)
    ordinary = np.array([rng.uniform(-300, 300) for _ in range(40)]).astype(storage(src)).view(near.dtype)
    return np.unique(np.concatenate([near, near ^ 1 << 8 * size - 1, noise, ordinary])).view(storage(src))


@pytest.mark.parametrize(("src", "dst", "mode"), CASTS)
def test_cast_equals_exact_arithmetic(src, dst, mode):
    # A read-only strided view in two dimensions, as a masked instruction passes.
    values = np.repeat(samples(src, dst), 2)[None, ::2]
    values.flags.writeable = False
    inputs = numbers(values)
    got = spelled(numbers(cast(src, dst, mode, values)))
    expected = spelled(exact_cast(value, src, dst, mode) for value in inputs)
    assert list(zip(inputs, got, strict=True)) == list(zip(inputs, expected, strict=True))


# The worked examples of the vendor's precision rules: results for RINT, FLOOR, CEIL, ROUND, TRUNC and ODD.
@pytest.mark.parametrize(
    ("src", "dst", "value", "base", "step", "counts"),
    [
        ("int16", "fp16", 2**12 + 2, 2**12, 4, (0, 0, 1, 1, 0)),
        ("fp16", "int4", 1.5, 0, 1, (2, 1, 2, 2, 1)),
        ("fp16", "int8", 127.5, 127, 1, (0, 0, 0, 0, 0)),
        ("fp16", "uint8", 1.75, 0, 1, (2, 1, 2, 2, 1)),
        ("fp16", "int16", 127.5, 127, 1, (1, 0, 1, 1, 0)),
        ("fp16", "int32", -1.5, 0, 1, (-2, -2, -1, -2, -1)),
        ("bf16", "fp16", 2.90573e-06, 0, 2**-24, (49, 48, 49, 49, 48)),
        ("bf16", "int32", 64.5, 64, 1, (0, 0, 1, 1, 0)),
        ("int32", "fp32", 2**25 + 3, 2**25, 4, (1, 0, 1, 1, 0)),
        ("fp32", "int16", 2**22 + 0.5, 32767, 1, (0, 0, 0, 0, 0)),
        ("fp32", "fp16", 0.5 + 2**-12, 0.5, 2**-11, (0, 0, 1, 1, 0, 1)),
        ("fp32", "bf16", 0.5 + 2**-9 + 2**-11, 0.5, 2**-8, (1, 0, 1, 1, 0)),
        ("fp32", "int32", 2**22 + 0.5, 2**22, 1, (0, 0, 1, 1, 0)),
        ("fp32", "int64", 2**22 + 0.5, 2**22, 1, (0, 0, 1, 1, 0)),
        ("fp32", "fp32", 0.5, 0, 1, (0, 0, 1, 1, 0)),
        ("int64", "fp32", 2**35 + 2**12 + 2**11, 2**35, 2**12, (2, 1, 2, 2, 1)),
        ("int64", "fp64", 2**61 + 2**9 + 2**8, 2**61, 2**9, (2, 1, 2, 2, 1)),
        ("fp64", "fp32", 2**35 + 2**12 + 2**11, 2**35, 2**12, (2, 1, 2, 2, 1)),
        ("fp64", "bf16", 2**35 + 2**28 + 2**27, 2**35, 2**28, (2, 1, 2, 2, 1)),
    ],
)
def test_documented_rounding(src, dst, value, base, step, counts):
    got = [numbers(cast(src, dst, mode, [value]))[0] for mode in (*FIVE, "ODD")[: len(counts)]]
    assert got == [base + step * count for count in counts]


@pytest.mark.parametrize(
    ("src", "dst", "mode", "values", "expected"),
    [
        ("fp16", "int32", "RINT", [1.4, 1.5, 1.6, 2.4, 2.5, 2.6], [1, 2, 2, 2, 2, 3]),
        ("fp16", "int32", "ROUND", [1.4, 1.5, 1.6, 2.4, 2.5, 2.6], [1, 2, 2, 2, 3, 3]),
        ("fp16", "int4", "NONE", [HALF_MAX, -HALF_MAX, NAN, INF, -INF], [7, -8, 0, 7, -8]),
        ("fp16", "int8", "NONE", [HALF_MAX, -HALF_MAX, NAN, INF, -INF], [127, -128, 0, 127, -128]),
        ("fp16", "uint8", "NONE", [HALF_MAX, -HALF_MAX, NAN, INF, -INF], [255, 0, 0, 255, 0]),
        ("fp16", "int32", "RINT", [HALF_MAX, NAN, INF, -INF], [65504, 0, 2147483647, -2147483648]),
        ("bf16", "int32", "RINT", [BF16_MAX, -BF16_MAX, NAN], [2147483647, -2147483648, 0]),
        ("fp32", "int16", "RINT", [FLOAT_MAX, -INF, NAN], [32767, -32768, 0]),
        ("fp32", "int64", "RINT", [FLOAT_MAX, -INF, NAN], [2**63 - 1, -(2**63), 0]),
        ("fp32", "fp16", "NONE", [FLOAT_MAX, -FLOAT_MAX, NAN], [INF, -INF, NAN]),
        ("fp32", "bf16", "RINT", [FLOAT_MAX, -FLOAT_MAX, -0.0, NAN], [INF, -INF, -0.0, NAN]),
        ("fp32", "fp32", "RINT", [FLOAT_MAX, -0.0, -INF, NAN], [FLOAT_MAX, 0.0, -INF, NAN]),
        ("int32", "fp32", "TRUNC", [2**31 - 1, -(2**31)], [2147483520.0, -2147483648.0]),
        ("int64", "fp32", "RINT", [2**63 - 1, -(2**63)], [2.0**63, -(2.0**63)]),
        ("int16", "fp16", "NONE", [32767, -32768, 0], [32768.0, -32768.0, 0.0]),
        ("int16", "int4", "NONE", [32767], [7]),
        ("int16", "uint8", "NONE", [32767, -32768], [255, 0]),
        ("int16", "uint32", "NONE", [32767, -1], [32767, 0]),
        ("int32", "int16", "NONE", [2**31 - 1, -(2**31)], [32767, -32768]),
        ("uint32", "int16", "NONE", [2**32 - 1], [32767]),
        ("int64", "int32", "NONE", [2**31, -(2**63)], [2147483647, -2147483648]),
        ("fp64", "int64", "TRUNC", [-1.5], [-1]),
    ],
)
def test_documented_values(src, dst, mode, values, expected):
    assert spelled(numbers(cast(src, dst, mode, values))) == spelled(expected)


def test_dequantize_documented_limits():
    values = np.array([0, 65504, -65504, 2**31 - 1, -(2**31)], np.int32)
    assert numbers(dequantize(values, 1.0)) == [0, 65504, -65504, INF, -INF]


@pytest.mark.parametrize("scale", [1.0, 0.1, -3.0, 2.0**-24, 1e-4])
def test_dequantize_equals_exact_arithmetic(scale):
    values = samples("int32", "fp16")
    half_scale = exact_float(scale, "fp16", "RINT")
    # 24 by 11 significant bits: a Python float holds each product exactly.
    products = [exact_float(value, "fp32", "RINT") * half_scale for value in numbers(values)]
    expected = [exact_float(exact_float(product, "fp32", "RINT"), "fp16", "RINT") for product in products]
    got = dequantize(values, scale)
    assert got.dtype == np.float16
    assert spelled(numbers(got)) == spelled(expected)


def test_each_chip_has_its_documented_casts():
    def modes(arch, src, dst):
        found = LEGAL_CASTS[arch].get((by_name(src), by_name(dst)), ())
        return {mode.name.removeprefix("CAST_") for mode in found}

    assert {arch: len(casts) for arch, casts in LEGAL_CASTS.items()} == {"A2": 25, "950": 49}
    assert modes("A2", "fp32", "fp16") == modes("950", "fp32", "fp16") == {*FIVE, "NONE", "ODD"}
    assert modes("A2", "fp32", "bf16") == modes("950", "fp16", "int8") == {*FIVE}
    assert modes("A2", "fp16", "int8") == {*FIVE, "NONE"}
    assert (modes("A2", "fp16", "bf16"), modes("950", "fp16", "bf16")) == (set(), {*FIVE})
    assert (modes("A2", "int16", "int32"), modes("950", "int16", "int32")) == (set(), {"NONE"})


@pytest.mark.parametrize("case", ["bf16 fp32 NONE", "fp32 bf16 RINT", "fp32 fp16 NONE", "int8 fp16 NONE"])
def test_common_casts_are_left_to_assignment(case):
    assert find(*case.split()) is None


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("fp32 int8 RINT", "float32 to int8 with CAST_RINT"),
        ("fp32 bf16 ODD", "float32 to bfloat16 with CAST_ODD"),
        ("int32 fp16 NONE", "SetDeqScale"),
    ],
)
def test_other_casts_fail_by_name(case, message):
    with pytest.raises(Unsupported, match=message):
        find(*case.split())


def test_import_leaves_ml_dtypes_unloaded():
    code = "import sys, ascendrun.device.isa.numerics.conversions; print('ml_dtypes' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2]) == b"False\n"
