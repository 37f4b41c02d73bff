"""Compare and Select, with one bit per element, lowest bit first, and the compare-mask register.

Every comparison with a NaN is false, NE included. A Compare into a tensor packs its repeats end to end whatever
the destination's strides, and on A2 it ignores the mask. Lanes that a mask turns off give a 0 bit. The register
is a tiny memory of its own, so undefined bytes are followed through it. Only the calls that name it change it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.decoding import CoreView
from ascendrun.device.enums import V
from ascendrun.device.isa.aliasing import examine_aliasing, repeat_keys
from ascendrun.device.isa.lanes import BinaryRepeatParams, Lanes, Mask, UnaryRepeatParams, vector, with_mask
from ascendrun.device.isa.parameters import API_TYPES, U8, U32, ApiEnum, LocalT, LocalU, ScalarT
from ascendrun.device.isa.reserved import reserved_scratch
from ascendrun.device.isa.table import BYTES, FLOATS, LONGS, UNSIGNED, WIDTH_16_32, instruction, on, require_type
from ascendrun.device.memory import COMPARE_MASK, ceil_div
from ascendrun.device.region import Region
from ascendrun.device.soc import A2, REPEAT_BYTES
from ascendrun.device.step import Effect, Step
from ascendrun.device.tensors import LocalTensor
from ascendrun.dtypes import Array, DType
from ascendrun.report.faults import Violation, illegal
from ascendrun.report.kinds import Kind, Severity


class CMPMODE(ApiEnum):
    LT = 0
    GT = 1
    EQ = 2
    LE = 3
    GE = 4
    NE = 5


class SELMODE(ApiEnum):
    VSEL_CMPMASK_SPR = 0
    VSEL_TENSOR_SCALAR_MODE = 1
    VSEL_TENSOR_TENSOR_MODE = 2


API_TYPES["SelMode"] = SELMODE  # pyasc's spelling

_TESTS: dict[CMPMODE, Callable[..., Any]] = {
    CMPMODE.LT: np.less,
    CMPMODE.GT: np.greater,
    CMPMODE.EQ: np.equal,
    CMPMODE.LE: np.less_equal,
    CMPMODE.GE: np.greater_equal,
    CMPMODE.NE: lambda a, b: (a < b) | (a > b),
}
_COMPARED = on(FLOATS | {dtypes.int32}, WIDTH_16_32 | BYTES | LONGS | {dtypes.float64})
_SELECTED = on(FLOATS, WIDTH_16_32 | BYTES | LONGS)
_BIT_HOLDERS = on(UNSIGNED | {dtypes.uint8, dtypes.uint64})
_TWO_TYPES = "typename T, typename U"
_MASKED = f"{_TWO_TYPES}, bool isSetMask = true"
_REGISTER_BYTES = 16
_PASSED = 32  # elements of scratch through which A2 passes the scalar, or the address of the bits


def _register(core: CoreView, dtype: DType, count: int) -> Region:
    return Region(core.memory_named(COMPARE_MASK), None, dtype, 0, (count,), (dtype.itemsize,))


@instruction("Compare", template=_TWO_TYPES)
def compare(core: CoreView, dst: LocalU, src0: LocalT, src1: LocalT, cmp_mode: CMPMODE, count: U32) -> Step:
    return _compare_whole_repeats(core, dst, src0, src1, cmp_mode, count)


@instruction("Compares", template=_TWO_TYPES, older="CompareScalar")
def compares(core: CoreView, dst: LocalU, src0: LocalT, src1_scalar: ScalarT, cmp_mode: CMPMODE, count: U32) -> Step:
    return _compare_whole_repeats(core, dst, src0, src1_scalar, cmp_mode, count)


@with_mask("Compare", template=_MASKED)
def compare_masked(
    core: CoreView,
    dst: LocalU,
    src0: LocalT,
    src1: LocalT,
    cmp_mode: CMPMODE,
    mask: Mask,
    repeat_times: U8,
    repeat_params: BinaryRepeatParams,
    is_set_mask: bool = True,
) -> Step:
    lanes = _compared_lanes(core, src0.dtype, mask, repeat_times, repeat_params, is_set_mask)
    return _comparison(core, _bits_in(core, dst, lanes), src0, src1, cmp_mode, lanes)


@with_mask("Compares", template=_MASKED, older="CompareScalar")
def compares_masked(
    core: CoreView,
    dst: LocalU,
    src0: LocalT,
    src1_scalar: ScalarT,
    cmp_mode: CMPMODE,
    mask: Mask,
    repeat_times: U8,
    repeat_params: UnaryRepeatParams,
    is_set_mask: bool = True,
) -> Step:
    lanes = _compared_lanes(core, src0.dtype, mask, repeat_times, repeat_params, is_set_mask)
    return _comparison(core, _bits_in(core, dst, lanes), src0, src1_scalar, cmp_mode, lanes)


@with_mask("Compare", template="typename T, bool isSetMask = true", types=on(FLOATS))
def compare_into_register(
    core: CoreView,
    src0: LocalT,
    src1: LocalT,
    cmp_mode: CMPMODE,
    mask: Mask,
    repeat_params: BinaryRepeatParams,
    is_set_mask: bool = True,
) -> Step:
    lanes = Lanes.masked(core, src0.dtype.bits, mask, 1, repeat_params, is_set_mask)
    if lanes.repeats > 1:
        raise illegal(f"the compare-mask register holds one repeat, and the counter asks for {lanes.repeats}")
    return _comparison(core, _register(core, dtypes.uint8, _REGISTER_BYTES), src0, src1, cmp_mode, lanes)


def _compare_whole_repeats(
    core: CoreView, dst: LocalTensor, src0: LocalTensor, src1: Any, mode: CMPMODE, count: int
) -> Step:
    per_repeat = REPEAT_BYTES // src0.dtype.itemsize
    lanes = Lanes(per_repeat, count - count % per_repeat)
    step = _comparison(core, _bits_in(core, dst, lanes), src0, src1, mode, lanes)
    if count % per_repeat:
        message = f"the last {count % per_repeat} of {count} elements are not compared, as they fill no whole repeat"
        help = f"round the count up to a multiple of {per_repeat}"
        step.violations.append(Violation(Kind.ILLEGAL_OPERAND, message, help, Severity.WARNING))
    return step


def _compared_lanes(core: CoreView, dtype: DType, mask: Mask, repeats: int, params: Any, set_mask: bool) -> Lanes:
    if core.soc.arch is A2:
        return Lanes(REPEAT_BYTES // dtype.itemsize, None, -1, repeats, params)
    return Lanes.masked(core, dtype.bits, mask, repeats, params, set_mask)


def _bits_in(core: CoreView, dst: LocalTensor, lanes: Lanes) -> Region:
    dst.require_memory("dst", "UB")
    require_type(core, "the result of a comparison", dst.dtype, on(BYTES))
    return dst.span(lanes.repeats * lanes.per_repeat // 8, dtype=dtypes.uint8)


def _comparison(core: CoreView, out: Region, src0: LocalTensor, src1: Any, mode: CMPMODE, lanes: Lanes) -> Step:
    require_type(core, "a comparison", src0.dtype, _COMPARED)
    if core.soc.arch is A2 and src0.dtype is dtypes.int32 and mode is not CMPMODE.EQ:
        raise illegal(f"{core.soc.name} compares int32 with EQ only, not {mode.name}", "cast to float32 first")
    if isinstance(src1, LocalTensor):
        sources, scalars = [lanes.region(src0, "src0"), lanes.region(src1, "src1")], []
    else:
        sources, scalars = [lanes.region(src0, "src")], [src0.dtype.scalar(src1)]
    test, bit_count = _TESTS[mode], out.size * 8
    places = None if sources[0].size == bit_count else _bit_numbers(lanes)

    def by_bit(values: Array) -> Array:
        if places is None:
            return values
        spread = np.zeros(bit_count, values.dtype)
        spread[places] = values
        return spread

    def compute(*values: Array) -> Array:
        return np.packbits(by_bit(test(*values, *scalars)), bitorder="little")

    def flow(*marks: Array) -> Array:
        # A byte that holds one real result is defined: its other bits are usually padding.
        return np.asarray(by_bit(np.maximum(marks[0], marks[-1])).reshape(-1, 8).min(axis=1))

    effect = Effect(out, sources, compute, flow, is_steered=True)
    return Step(V, effect, cost="simple", repeats=lanes.repeats, mask_after=lanes.mask_after)


def _bit_numbers(lanes: Lanes, advances: bool = True) -> Array:
    if advances and lanes.count is not None:
        return np.arange(lanes.count)
    repeat, lane = lanes.positions
    return np.asarray(repeat * (lanes.per_repeat if advances else 0) + lane)


@instruction("GetCmpMask")
def get_cmp_mask(core: CoreView, dst: LocalT) -> Step:
    dst.require_memory("dst", "UB")
    out = dst.span(_REGISTER_BYTES, dtype=dtypes.uint8, align=_REGISTER_BYTES)
    return Step(V, Effect(out, [_register(core, dtypes.uint8, _REGISTER_BYTES)]), cost="simple", repeats=1)


@instruction("SetCmpMask")
def set_cmp_mask(core: CoreView, src: LocalT) -> Step:
    src.require_memory("src", "UB")
    source = src.span(_REGISTER_BYTES, dtype=dtypes.uint8, align=_REGISTER_BYTES)
    return Step(V, Effect(_register(core, dtypes.uint8, _REGISTER_BYTES), [source]), cost="simple", repeats=1)


@vector("Select", BinaryRepeatParams, template=_TWO_TYPES, types=_SELECTED, count=U32, sized_by="dst")
def select(
    core: CoreView, dst: LocalT, sel_mask: LocalU, src0: LocalT, src1: LocalT, sel_mode: SELMODE, lanes: Lanes
) -> Step:
    _require_two_tensor_mode(sel_mode)
    advances = sel_mode is SELMODE.VSEL_TENSOR_TENSOR_MODE
    scratch = reserved_scratch(core, dtypes.uint32, _PASSED) if advances else []
    return _selection(dst, _bits_of(core, sel_mask), src0, lanes.region(src1, "src1"), lanes, advances, scratch)


@vector("Select", BinaryRepeatParams, template=_TWO_TYPES, types=_SELECTED, count=U32, sized_by="dst")
def select_scalar(
    core: CoreView, dst: LocalT, sel_mask: LocalU, src0: LocalT, src1: ScalarT, sel_mode: SELMODE, lanes: Lanes
) -> Step:
    if sel_mode is not SELMODE.VSEL_TENSOR_SCALAR_MODE:
        raise illegal(f"{sel_mode.name} selects between two tensors", "use VSEL_TENSOR_SCALAR_MODE with a scalar")
    return _selection(
        dst,
        _bits_of(core, sel_mask),
        src0,
        dst.dtype.scalar(src1),
        lanes,
        True,
        reserved_scratch(core, dst.dtype, _PASSED),
    )


@instruction("Select", template="typename T, SELMODE selMode", types=on(FLOATS, WIDTH_16_32))
def select_by_register(
    core: CoreView,
    dst: LocalT,
    src0: LocalT,
    src1: LocalT,
    repeat_times: U8,
    repeat_params: BinaryRepeatParams,
    sel_mode: SELMODE,
) -> Step:
    """The register holds the bits or, in the tensor-tensor mode, their address."""
    _require_two_tensor_mode(sel_mode)
    lanes = Lanes.masked(core, dst.dtype.bits, 0, repeat_times, repeat_params, set_mask=False)
    register = _register(core, dtypes.uint32, 1)
    advances = sel_mode is SELMODE.VSEL_TENSOR_TENSOR_MODE and not core.is_cube
    bits = _bits_at(core, int(core.peek(register)[0])) if advances else register
    return _selection(dst, bits, src0, lanes.region(src1, "src1"), lanes, advances, [])


@instruction("Select", template=_TWO_TYPES, types=on(FLOATS, WIDTH_16_32))
def select_scalar_in_register(
    core: CoreView, dst: LocalT, sel_mask: LocalU, src0: LocalT, repeat_times: U8, repeat_params: BinaryRepeatParams
) -> Step:
    lanes = Lanes.masked(core, dst.dtype.bits, 0, repeat_times, repeat_params, set_mask=False)
    return _selection(dst, _bits_of(core, sel_mask), src0, _register(core, dst.dtype, 1), lanes, True, [])


def _require_two_tensor_mode(mode: SELMODE) -> None:
    if mode is SELMODE.VSEL_TENSOR_SCALAR_MODE:
        raise illegal(f"{mode.name} takes a scalar as src1", "use VSEL_TENSOR_TENSOR_MODE with two tensors")


def _bits_of(core: CoreView, sel_mask: LocalTensor) -> Region:
    sel_mask.require_memory("selMask", "UB")
    require_type(core, "the selMask of Select", sel_mask.dtype, _BIT_HOLDERS)
    return sel_mask.span(1)


def _bits_at(core: CoreView, address: int) -> Region:
    """A C++ kernel gets its addresses from pointers of this process, cut to 32 bits."""
    ub = core.memory_named("UB")
    start = address if address < ub.size else (address - core.address_of(ub)) % (1 << 32)
    if start >= ub.size:
        message = f"the compare-mask register holds {address:#x}, which is no address in UB"
        raise illegal(message, "give set_cmp_mask a tensor that holds the address of the selection bits")
    return Region(ub, core.buffer_at(ub, start), dtypes.uint8, start, (1,), (1,), None, start, ub.alignment)


def _selection(
    dst: LocalTensor, bits: Region, src0: LocalTensor, other: Any, lanes: Lanes, advances: bool, before: list[Effect]
) -> Step:
    """`bits` is where the selection bits start. Unless they advance, every repeat uses the first ones."""
    out, chosen = lanes.region(dst, "dst"), lanes.region(src0, "src0")
    tensors = [chosen, other] if isinstance(other, Region) else [chosen]
    numbers = _bit_numbers(lanes, advances)
    length = ceil_div(int(numbers.max(initial=-1)) + 1, 8)
    packed = Region(
        bits.memory, bits.buffer, dtypes.uint8, bits.start, (length,), (1,), None, bits.anchor, bits.alignment
    )
    effect = _selecting(out, packed, tensors, other, numbers)

    by_lane = Effect(out, [region for region in tensors if region.shape == out.shape])
    violations = examine_aliasing(by_lane, lanes, accumulates=False)
    if by_lane.in_order:
        effect.in_order = [
            _selecting(
                out.part(key),
                packed,
                [t.part(key) if t.shape == out.shape else t for t in tensors],
                other,
                numbers[key],
            )
            for key in repeat_keys(lanes)
        ]
    return Step(
        V, *before, effect, cost="simple", repeats=lanes.repeats, violations=violations, mask_after=lanes.mask_after
    )


def _selecting(out: Region, packed: Region, tensors: list[Region], scalar: Any, numbers: Array) -> Effect:
    element, word = out.dtype.numpy, dtypes.unsigned_like(out.dtype).numpy
    is_in_order = np.array_equal(numbers, np.arange(numbers.size))
    pick = slice(numbers.size) if is_in_order else numbers

    def compute(bits: Array, a: Array, b: Any = scalar) -> Any:
        # Arithmetic on the bit patterns has no branches, so it is several times faster than np.where.
        b = b.view(word)
        result = a.view(word) ^ b
        result *= np.unpackbits(bits, bitorder="little")[pick]
        result ^= b
        return result.view(element)

    def flow(values: list[Array], bits: Array, a: Array, b: Any = 0) -> Any:
        takes_a = np.unpackbits(values[0], bitorder="little")[pick]
        return np.maximum(np.where(takes_a, a, b), bits.repeat(8)[pick])

    return Effect(out, [packed, *tensors], compute, flow, is_steered=True)
