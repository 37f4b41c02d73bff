"""BilinearInterpolation: gathers blocks, weights them and sums them along the horizontal repeats.

Each product and each partial sum, in order, is rounded to half. On A2 the scratch that the gathered blocks and the
broadcast weights take is undefined afterwards.
"""

from functools import reduce
from typing import Annotated

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import U8, U16, LocalT, local
from ascendrun.device.declare.table import on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import V
from ascendrun.device.isa.numerics.saturation import clamping_floats
from ascendrun.device.isa.vector.gather import LocalU32, misaligned_offsets
from ascendrun.device.isa.vector.lanes import Lanes, Mask, leave_counter_mode, with_mask
from ascendrun.device.memory.spaces import round_up
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import A2, BLOCK_BYTES
from ascendrun.device.steps.step import Effect, Lead, Step, clobber
from ascendrun.dtypes import Array
from ascendrun.errors import Unsupported
from ascendrun.report.faults import illegal, require_range

LocalBytes = Annotated[LocalTensor, local("uint8_t")]
_PER_BLOCK = 16


@with_mask("BilinearInterpolation", types=on({dtypes.float16}))
def bilinear_interpolation(
    core: CoreView,
    dst: LocalT,
    src0: LocalT,
    src0_offset: LocalU32,
    src1: LocalT,
    mask: Mask,
    h_repeat: U8,
    repeat_mode: bool,
    dst_blk_stride: U16,
    v_r_offset: U16,
    v_repeat: U8,
    shared_tmp_buffer: LocalBytes,
) -> Step:
    operands = {"src0": src0, "src0Offset": src0_offset, "src1": src1, "sharedTmpBuffer": shared_tmp_buffer}
    for role, tensor in operands.items():
        tensor.require_memory(role, "UB")
    require_range("hRepeat", h_repeat, 1, 255)
    require_range("vRepeat", v_repeat, 1, 255)
    require_range("vROffset", v_r_offset, 128, 65534)
    if v_r_offset % _PER_BLOCK:
        raise illegal(f"vROffset is {v_r_offset}, which is not a multiple of {_PER_BLOCK} elements")
    if core.soc.arch is A2:
        leave_counter_mode(core)
    lanes = Lanes.masked(core, 16, mask, v_repeat, None)
    if lanes.count is not None:
        raise Unsupported("BilinearInterpolation in counter mode is not simulated")

    # Sources have the shape (horizontal repeats, vertical repeats, active lanes).
    vertical, lane = lanes.positions
    turn = vertical * h_repeat + np.arange(h_repeat)[:, None, None]
    block = turn * 8 + lane // _PER_BLOCK
    table = src0_offset.indexed(block * 4)
    starts = core.peek(table).astype(np.int64)
    values = src0.indexed(starts + lane % _PER_BLOCK * 2, confined=False)
    weights = src1.indexed((block if repeat_mode else block // 8) * 2)
    multiply, add = (clamping_floats(core, dst.dtype, operation) for operation in (np.multiply, np.add))
    zero = dst.dtype.scalar(0.0 if core.soc.arch is A2 else -0.0)  # A2 moves the sums by adding 0, which loses a -0

    def compute(values: Array, weights: Array, _: Array) -> Array:
        return np.asarray(reduce(add, multiply(values, weights)) + zero)

    out = lanes.region(dst, "dst", (dst_blk_stride, v_r_offset // _PER_BLOCK))
    effects = [Effect(out, [values, weights, table], compute, lambda *marks: np.max(marks, axis=(0, 1)))]
    turns, lead = h_repeat * v_repeat, None
    if core.soc.arch is A2:  # all of src1 is broadcast, needed or not
        broadcast = max(turns * 8 if repeat_mode else round_up(turns, 8), src1.size // 8 % 256 * 8)
        scratch = shared_tmp_buffer.span((turns * 8 + broadcast) * BLOCK_BYTES)
        effects.append(clobber(scratch))
        lead = Lead(V, reads=[values, weights, table], writes=[scratch])
    violations = misaligned_offsets(starts, BLOCK_BYTES)
    # A gather, a broadcast, a product and a sum for each turn.
    return Step(
        V, *effects, cost="simple", repeats=4 * turns, violations=violations, mask_after=lanes.mask_after, lead=lead
    )
