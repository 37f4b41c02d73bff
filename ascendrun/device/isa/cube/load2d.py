"""Loads that move whole fractals: LoadData 2D, LoadDataWithTranspose and Fill."""

from typing import Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import U8, U16, GlobalT, InCpp, InPyasc, LocalT, Params, ScalarT, TypeT
from ascendrun.device.declare.table import INTS, UNSIGNED, WIDTH_16_32, instruction, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import MTE1, MTE2
from ascendrun.device.isa.cube.fractals import (
    FRACTAL_BYTES,
    MOVABLE,
    ROWS,
    pack_int4,
    per_block,
    require_a2,
    unpack_int4,
)
from ascendrun.device.memory.tensors import BaseTensor, LocalTensor
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.device.steps.step import Effect, Step, fill
from ascendrun.dtypes import Array
from ascendrun.report.faults import Violation, ignored, illegal, require_range

_MAX_FILL = 32767


class LoadData2DParams(Params):
    start_index: U16 = 0
    repeat_times: U8 = 0
    src_stride: U16 = 0
    sid: U8 = 0
    dst_gap: U16 = 0
    if_transpose: bool = False
    addr_mode: U8 = 0
    in_cpp = InCpp(older_name="LoadData2dParams")
    in_pyasc = InPyasc(defaults={"repeat_times": 1})


class LoadData2dTransposeParams(Params):
    start_index: U16 = 0
    repeat_times: U8 = 0
    src_stride: U16 = 0
    dst_gap: U16 = 0
    dst_frac_gap: U16 = 0
    addr_mode: U8 = 0
    in_cpp = InCpp(prefixes=(5, 6))
    in_pyasc = InPyasc(defaults={"repeat_times": 1})


class InitConstValueParams(Params):
    repeat_times: U16 = 0
    block_num: U16 = 0
    dst_gap: U16 = 0
    init_value: ScalarT = 0
    dtype: TypeT = dtypes.float32  # for C++; the value takes the tensor's type
    in_cpp = InCpp(constructors=("repeatTimes initValue",))


def _upwards(params: LoadData2DParams | LoadData2dTransposeParams) -> list[Violation]:
    """Clear `addr_mode`, for the loads that do not pass it on."""
    is_set, params.addr_mode = params.addr_mode, 0
    return [ignored("addrMode", "only a load from global memory to L1 can walk downwards")] if is_set else []


def _untransposed(params: LoadData2DParams, reason: str, help: str) -> list[Violation]:
    is_set, params.if_transpose = params.if_transpose, False
    return [ignored("ifTranspose", reason, help)] if is_set else []


def move_fractals(dst: LocalTensor, src: BaseTensor, params: LoadData2DParams) -> Effect:
    size = dst.dtype.itemsize
    shape = (params.repeat_times, ROWS, per_block(dst.dtype))
    inside = (size, BLOCK_BYTES) if params.if_transpose else (BLOCK_BYTES, size)
    strides = (params.src_stride * (-FRACTAL_BYTES if params.addr_mode else FRACTAL_BYTES), *inside)
    source = src.strided(shape, strides, offset=params.start_index * FRACTAL_BYTES)
    return Effect(dst.strided(shape, ((params.dst_gap + 1) * FRACTAL_BYTES, BLOCK_BYTES, size)), [source])


@instruction("LoadData", types=on(MOVABLE))
def _load_from_l1(core: CoreView, dst: LocalT, src: LocalT, params: LoadData2DParams) -> Step:
    require_a2(core, "LoadData")
    dst.require_memory("dst", "L0A", "L0B")
    src.require_memory("src", "L1")
    violations = _upwards(params)
    if dst.dtype is dtypes.int4:
        violations += _untransposed(params, "int4 is loaded as it lies", "use LoadDataWithTranspose")
    if params.if_transpose and dst.dtype.bits != 16:
        raise illegal(f"ifTranspose takes 16-bit types, not {dst.dtype}", "use LoadDataWithTranspose")
    effect, cost = move_fractals(dst, src, params), f"load {dst.memory.name}"
    return Step(MTE1, effect, cost=cost, repeats=params.repeat_times, violations=violations)


@instruction("LoadData", types=on(MOVABLE - {dtypes.int4}))
def _load_from_global(core: CoreView, dst: LocalT, src: GlobalT, params: LoadData2DParams) -> Step:
    require_a2(core, "LoadData")
    dst.require_memory("dst", "L1", "L0A", "L0B")
    violations = _untransposed(params, "it works from L1 only", "load the fractals into L1 first")
    violations += [] if dst.memory.name == "L1" else _upwards(params)
    return Step(MTE2, move_fractals(dst, src, params), cost="copy", repeats=params.repeat_times, violations=violations)


@instruction("LoadDataWithTranspose", types=on(MOVABLE - (INTS | UNSIGNED) | {dtypes.int32, dtypes.uint32}))
def _load_transposed(core: CoreView, dst: LocalT, src: LocalT, params: LoadData2dTransposeParams) -> Step:
    """Each repeat joins fractals into a square, transposes it and cuts it into fractals again."""
    require_a2(core, "LoadDataWithTranspose")
    dst.require_memory("dst", *(["L0B"] if dst.dtype is dtypes.int4 else ["L0A", "L0B"]))
    src.require_memory("src", "L1")
    bits, size, count = dst.dtype.bits, dst.dtype.itemsize, params.repeat_times
    parts = {4: 4, 8: 2, 16: 1, 32: 2}[bits]
    step, start = params.src_stride * parts * FRACTAL_BYTES, params.start_index * parts * FRACTAL_BYTES
    to_repeat, to_part = (params.dst_gap + 1) * FRACTAL_BYTES, (params.dst_frac_gap + 1) * FRACTAL_BYTES
    if bits == 32:  # the two fractals lie side by side; narrower types stack theirs
        shape: tuple[int, ...] = (count, 2, 2, 8, 8)
        out = dst.strided(shape, (to_repeat, to_part, 8 * BLOCK_BYTES, BLOCK_BYTES, size))
        source = src.strided(shape, (step, 8 * BLOCK_BYTES, FRACTAL_BYTES, size, BLOCK_BYTES), offset=start)
        effect = Effect(out, [source])
    else:
        shape = (count, parts, ROWS, per_block(dst.dtype))
        out = dst.strided(shape, (to_repeat, to_part, BLOCK_BYTES, size))
        if bits == 4:
            source = src.strided(shape, (step, FRACTAL_BYTES, BLOCK_BYTES, 1), offset=start)
            effect = Effect(out, [source], _transpose_int4, _transpose_int4_marks)
        else:
            effect = Effect(out, [src.strided(shape, (step, ROWS * size, size, BLOCK_BYTES), offset=start)])
    return Step(MTE1, effect, cost=f"load {dst.memory.name}", repeats=count * parts, violations=_upwards(params))


def _transpose_int4(pairs: Array) -> Array:
    return pack_int4(unpack_int4(pairs).reshape(-1, 64, 64).swapaxes(1, 2)).reshape(pairs.shape)


def _transpose_int4_marks(marks: Array) -> Any:
    square = marks.repeat(2, axis=-1).reshape(-1, 64, 64).swapaxes(1, 2)
    return np.minimum(square[..., ::2], square[..., 1::2]).reshape(marks.shape)


@instruction("Fill", types=on(WIDTH_16_32), older="InitConstValue")
def _fill(core: CoreView, dst: LocalT, init_const_value_params: InitConstValueParams) -> Step:
    params, size = init_const_value_params, dst.dtype.itemsize
    dst.require_memory("dst", *(["L1", "L0A", "L0B"] if core.soc.arch.name == "A2" else ["L1"]))
    require_range("repeatTimes", params.repeat_times, 0, _MAX_FILL)
    require_range("blockNum", params.block_num, 0, _MAX_FILL)
    require_range("dstGap", params.dst_gap, 0, _MAX_FILL)
    pipe, unit = (MTE2, BLOCK_BYTES) if dst.memory.name == "L1" else (MTE1, FRACTAL_BYTES)
    shape = (params.repeat_times, params.block_num * unit // size)
    out = dst.strided(shape, ((params.block_num + params.dst_gap) * unit, size))
    fractals = -(-out.size * size // FRACTAL_BYTES)
    return Step(pipe, fill(out, dst.dtype.scalar(params.init_value)), cost="fill", repeats=fractals)
