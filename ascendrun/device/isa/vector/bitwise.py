"""Bitwise operations and shifts. A left shift of a signed type keeps the sign bit, as the vendor describes it."""

from typing import Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import I32, LocalT, LocalU, ScalarT
from ascendrun.device.declare.table import BYTES, FLOATS, INTS, LONGS, UNSIGNED, instruction, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.isa.vector.elementwise import Compute, destination, two_sources, with_scalar
from ascendrun.device.isa.vector.lanes import BinaryRepeatParams, Lanes, UnaryRepeatParams, vector
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import A2
from ascendrun.device.steps.step import Effect, Step
from ascendrun.dtypes import Array, DType
from ascendrun.errors import Unsupported
from ascendrun.report.faults import dubious, illegal, require_range

_SHORTS = frozenset({dtypes.int16, dtypes.uint16})
_INTEGERS = on(INTS | UNSIGNED, BYTES | LONGS)


def _bitwise(name: str, operation: np.ufunc, deciding_byte: int) -> None:
    types = on(_INTEGERS["A2"], _INTEGERS["950"], unlisted=dtypes.ALL)

    def flow(values: list[Array], *marks: Array) -> Array:
        """A defined byte that decides the result alone hides an undefined one."""
        first, second = (
            (each[..., None].view(np.uint8) == deciding_byte) & (mark == 0)
            for each, mark in zip(values, marks, strict=True)
        )
        return np.where(first | second, 0, np.maximum(*marks))

    @vector(name, BinaryRepeatParams, types=types, python=f"bitwise_{name.lower()}")
    def decode(core: CoreView, dst: LocalT, src0: LocalT, src1: LocalT, lanes: Lanes) -> Step:
        if core.soc.arch is not A2 or dst.dtype in _SHORTS:
            out, sources = destination(dst, lanes), two_sources(src0, src1, lanes)
            return lanes.step(Effect(out, sources, operation, flow, is_bytewise=True, is_steered=True))
        help = "reinterpret the tensors as uint16"
        if lanes.params is not None or lanes.count is None:
            raise illegal(f"{name} does not take {dst.dtype} with a mask on {core.soc.name}", help)
        halves = Lanes.counted(core, 16, lanes.count)
        dst16, src0_16, src1_16 = (tensor.reinterpret_cast(dtypes.uint16) for tensor in (dst, src0, src1))
        step = decode(core, dst16, src0_16, src1_16, halves)
        if (computed := lanes.count * 16 // dst.dtype.bits) != lanes.count:
            message = f"the count is of 16-bit units, so {computed} {dst.dtype} elements are computed"
            step.violations.append(dubious(message, help))
        return step


_bitwise("And", np.bitwise_and, 0x00)
_bitwise("Or", np.bitwise_or, 0xFF)
with_scalar("Ands", np.bitwise_and, on((), _SHORTS | LONGS))
with_scalar("Ors", np.bitwise_or, on((), _SHORTS | LONGS))


@vector("Not", UnaryRepeatParams, types=on(_SHORTS, _INTEGERS["950"] | FLOATS), python="bitwise_not", plain_count=True)
def bitwise_not(core: CoreView, dst: LocalT, src: LocalT, lanes: Lanes) -> Step:
    word = dtypes.unsigned_like(dst.dtype).numpy
    return _of_one_source(dst, src, lanes, lambda x: (~x.view(word)).view(x.dtype))


@vector("ShiftLeft", UnaryRepeatParams, types=_INTEGERS)
def shift_left(core: CoreView, dst: LocalT, src: LocalT, scalar: ScalarT, lanes: Lanes) -> Step:
    distance = _distance(core, src, scalar)
    sign = src.dtype.scalar(0 if src.dtype.is_unsigned() else 1 << src.dtype.bits - 1)
    return _of_one_source(dst, src, lanes, lambda x: x << distance & ~sign | x & sign, _shifted(src.dtype, -distance))


@vector("ShiftRight", UnaryRepeatParams, types=_INTEGERS)
def shift_right(
    core: CoreView, dst: LocalT, src: LocalT, scalar: ScalarT, lanes: Lanes, round_en: bool = False
) -> Step:
    distance = _distance(core, src, scalar)
    if round_en and core.soc.arch is not A2:
        raise illegal(f"{core.soc.name} cannot round in ShiftRight")

    def rounded(x: Array) -> Any:
        return (x >> distance) + (x >> distance - 1 & 1)

    if round_en and distance and src.dtype.is_signed():  # a carry may reach any byte
        return lanes.step(Effect(destination(dst, lanes), [lanes.region(src, "src")], rounded))
    return _of_one_source(dst, src, lanes, lambda x: x >> distance, _shifted(src.dtype, distance))


def _by_tensor(name: str) -> None:
    @instruction(name, template="typename T, typename U", types=on((), _INTEGERS["950"]))
    def decode(core: CoreView, dst: LocalT, src0: LocalT, src1: LocalU, count: I32) -> Step:
        raise Unsupported(f"{name} by a tensor of distances is not simulated")


_by_tensor("ShiftLeft")
_by_tensor("ShiftRight")


def _distance(core: CoreView, src: LocalTensor, scalar: Any) -> int:
    distance = int(src.dtype.scalar(scalar))
    require_range("the shift", distance, 0, src.dtype.bits if core.soc.arch is A2 else np.iinfo(src.dtype.numpy).max)
    return distance


def _shifted(dtype: DType, right: int) -> Compute:
    """The flow of a shift: each byte comes from the one or two that move onto it, or from the sign."""
    to, source = np.indices((dtype.itemsize, dtype.itemsize))
    feeds = np.abs(8 * (source - to) - max(-dtype.bits, min(right, dtype.bits))) < 8
    if dtype.is_signed():
        feeds[max(dtype.bits - 1 - max(right, 0), 0) // 8 :, -1] = True
    return lambda marks: (marks[..., None, :] * feeds).max(axis=-1)


def _of_one_source(
    dst: LocalTensor, src: LocalTensor, lanes: Lanes, compute: Compute, flow: Compute | None = None
) -> Step:
    return lanes.step(Effect(destination(dst, lanes), [lanes.region(src, "src")], compute, flow, is_bytewise=True))
