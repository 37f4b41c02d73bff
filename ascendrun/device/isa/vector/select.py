"""Select, which picks between two sources by one bit per element, lowest bit first.

On A2, the forms that take a mask or a count first load the compare-mask register, between barriers: with the bits,
with the scalar, or with the address of the bits.
"""

from typing import Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import API_TYPES, U8, U32, ApiEnum, LocalT, LocalU, ScalarT
from ascendrun.device.declare.table import BYTES, FLOATS, LONGS, UNSIGNED, WIDTH_16_32, instruction, on, require_type
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import V
from ascendrun.device.isa.vector.compare import REGISTER_BYTES, TWO_TYPES, bit_numbers, mask_register
from ascendrun.device.isa.vector.hidden_scratch import reserved_scratch
from ascendrun.device.isa.vector.lanes import BinaryRepeatParams, Lanes, require_normal_mode, vector
from ascendrun.device.isa.vector.overlap import examine_aliasing, repeat_keys
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import ceil_div
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import A2
from ascendrun.device.steps.step import Effect, Lead, Step, fill
from ascendrun.dtypes import Array, DType
from ascendrun.report.faults import illegal


class SELMODE(ApiEnum):
    VSEL_CMPMASK_SPR = 0
    VSEL_TENSOR_SCALAR_MODE = 1
    VSEL_TENSOR_TENSOR_MODE = 2


API_TYPES["SelMode"] = SELMODE  # pyasc's spelling

_SELECTED = on(FLOATS, WIDTH_16_32 | BYTES | LONGS)
_BIT_HOLDERS = on(UNSIGNED | {dtypes.uint8, dtypes.uint64}, unlisted=dtypes.ALL)
_PASSED = 32  # elements of scratch through which A2 passes the scalar, or the address of the bits


@vector("Select", BinaryRepeatParams, template=TWO_TYPES, types=_SELECTED, count=U32, sized_by="dst", ignores_flag=True)
def select(
    core: CoreView, dst: LocalT, sel_mask: LocalU, src0: LocalT, src1: LocalT, sel_mode: SELMODE, lanes: Lanes
) -> Step:
    _require_two_tensor_mode(sel_mode)
    advances = sel_mode is SELMODE.VSEL_TENSOR_TENSOR_MODE
    step = _selection(dst, _bits_of(core, sel_mask), src0, lanes.region(src1, "src1"), lanes, advances)
    if core.soc.arch is not A2:
        return step
    step.drains = lanes.params is None
    if advances:
        return _after_passing(core, step, dtypes.uint32, sel_mask.start)
    register = mask_register(core, dtypes.uint8, REGISTER_BYTES)
    # The load takes bits that a repeat of floats never uses. They count as defined, and as no operand.
    load = fill(register, 0)
    load.in_order = [Effect(register, [sel_mask.span(REGISTER_BYTES, dtype=dtypes.uint8)])]
    step.lead = Lead(V, reads=[effect.sources[0] for effect in step.effects], enclosed=[register])
    step.effects.insert(0, load)
    return step


@vector("Select", BinaryRepeatParams, template=TWO_TYPES, types=_SELECTED, count=U32, sized_by="dst", ignores_flag=True)
def select_scalar(
    core: CoreView, dst: LocalT, sel_mask: LocalU, src0: LocalT, src1: ScalarT, sel_mode: SELMODE, lanes: Lanes
) -> Step:
    if sel_mode is not SELMODE.VSEL_TENSOR_SCALAR_MODE:
        raise illegal(f"{sel_mode.name} selects between two tensors", "use VSEL_TENSOR_SCALAR_MODE with a scalar")
    scalar = dst.dtype.scalar(src1)
    step = _selection(dst, _bits_of(core, sel_mask), src0, scalar, lanes, True)
    return _after_passing(core, step, dst.dtype, scalar) if core.soc.arch is A2 else step


def _after_passing(core: CoreView, step: Step, dtype: DType, value: Any) -> Step:
    """The value goes to the register by way of the reserved scratch."""
    require_normal_mode(core)
    loads = [
        *reserved_scratch(core, dtype, _PASSED),
        fill(mask_register(core, dtype, REGISTER_BYTES // dtype.itemsize), value),
    ]
    step.effects[:0] = loads
    step.lead = Lead(V, enclosed=[load.dst for load in loads if load.dst])
    return step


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
    register = mask_register(core, dtypes.uint32, 1)
    advances = sel_mode is SELMODE.VSEL_TENSOR_TENSOR_MODE and not core.is_cube
    bits = _bits_at(core, int(core.peek(register)[0])) if advances else register
    return _selection(dst, bits, src0, lanes.region(src1, "src1"), lanes, advances)


@instruction("Select", template=TWO_TYPES, types=on(FLOATS, WIDTH_16_32))
def select_scalar_in_register(
    core: CoreView, dst: LocalT, sel_mask: LocalU, src0: LocalT, repeat_times: U8, repeat_params: BinaryRepeatParams
) -> Step:
    lanes = Lanes.masked(core, dst.dtype.bits, 0, repeat_times, repeat_params, set_mask=False)
    return _selection(dst, _bits_of(core, sel_mask), src0, mask_register(core, dst.dtype, 1), lanes, True)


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


def _selection(dst: LocalTensor, bits: Region, src0: LocalTensor, other: Any, lanes: Lanes, advances: bool) -> Step:
    """`bits` is where the selection bits start. Unless they advance, every repeat uses the first ones."""
    out, chosen = lanes.region(dst, "dst"), lanes.region(src0, "src0")
    tensors = [chosen, other] if isinstance(other, Region) else [chosen]
    numbers = bit_numbers(lanes, advances)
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
    return Step(V, effect, cost="simple", repeats=lanes.repeats, violations=violations, mask_after=lanes.mask_after)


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
        return np.maximum(np.where(takes_a[..., None], a, b), bits.repeat(8)[pick][..., None])

    return Effect(out, [packed, *tensors], compute, flow, is_bytewise=True, is_steered=True)
