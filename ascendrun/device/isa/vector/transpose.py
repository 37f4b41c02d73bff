"""Transposes: a 16x16 tile, NCHW to and from NHWC, and sixteen blocks at listed addresses.

A listed address is what GetPhyAddr gave: a pointer into UB, or an offset from its start. It names no buffer,
so only UB's own bounds apply to it.
"""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import U8, U16, ApiEnum, LocalT, Params, TypeT, array, idle, integer, local
from ascendrun.device.declare.table import (
    BFLOAT,
    BYTES,
    CALLS,
    FLOATS,
    INTS,
    UNSIGNED,
    immediate,
    instruction,
    on,
    require_type,
)
from ascendrun.device.engine.core import Core
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import S, TPosition, V
from ascendrun.device.isa.vector.reduce.tree import chained_repeats
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import LocalBuffer, ceil_div
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import A2, BLOCK_BYTES
from ascendrun.device.steps.step import Effect, Lead, Step, clobber
from ascendrun.dtypes import Array, DType
from ascendrun.report.faults import Violation, illegal, require_range
from ascendrun.report.kinds import Kind

_SIDE = 16  # of a tile, and the length of an address list
_TILE_BYTES = _SIDE * BLOCK_BYTES
_TILE_TYPES = frozenset({dtypes.int16, dtypes.uint16, dtypes.float16})
_LAYOUT_TYPES = on(BYTES | INTS | UNSIGNED | FLOATS, BFLOAT)
_ADDRESS_HELP = "take it from a LocalTensor's GetPhyAddr; a list in a tensor serves for one call only"

_Scratch = Annotated[LocalTensor, idle(local("uint8_t"))]
_TensorList = Annotated[Sequence[LocalTensor], array(local("T"), _SIDE)]
_AddressList = Annotated[Sequence[int], array(integer(dtypes.uint64), _SIDE)]
_AddressTensor = Annotated[LocalTensor, local("uint64_t")]


class TransposeType(ApiEnum):
    TRANSPOSE_TYPE_NONE = 0
    TRANSPOSE_NZ2ND_0213 = 1
    TRANSPOSE_NZ2NZ_0213 = 2
    TRANSPOSE_NZ2NZ_012_WITH_N = 3
    TRANSPOSE_NZ2ND_012_WITH_N = 4
    TRANSPOSE_NZ2ND_012_WITHOUT_N = 5
    TRANSPOSE_NZ2NZ_012_WITHOUT_N = 6
    TRANSPOSE_ND2ND_ONLY = 7
    TRANSPOSE_ND_UB_GM = 8
    TRANSPOSE_GRAD_ND_UB_GM = 9
    TRANSPOSE_ND2ND_B16 = 10
    TRANSPOSE_NCHW2NHWC = 11
    TRANSPOSE_NHWC2NCHW = 12


class TransposeParamsExt(Params):
    n_size: U16 = 0
    c_size: U16 = 0
    h_size: U16 = 0
    w_size: U16 = 0
    transpose_type: TransposeType = TransposeType.TRANSPOSE_ND2ND_B16


class TransDataTo5HDParams(Params):
    dst_high_half: bool = False
    src_high_half: bool = False
    repeat_times: U8 = 1
    dst_rep_stride: U16 = 0
    src_rep_stride: U16 = 0


def _swap_axes(dst: LocalTensor, src: LocalTensor, shape: tuple[int, int, int], may_coincide: bool) -> Step:
    """Transpose each of a batch of matrices."""
    dst.require_memory("dst", "UB")
    src.require_memory("src", "UB")
    count = shape[0] * shape[1] * shape[2]
    out, source = dst.span(count), src.span(count)

    def swap(x: Array) -> Array:
        return x.reshape(*shape, *x.shape[1:]).swapaxes(1, 2).reshape(x.shape)

    step = Step(
        V,
        Effect(out, [source], swap, swap, is_bytewise=True),
        cost="transpose",
        repeats=ceil_div(out.high - out.low, _TILE_BYTES),
    )
    if out.low < source.high and source.low < out.high and not (may_coincide and out.low == source.low):
        step.violations.append(
            Violation(Kind.OVERLAP, "source and destination overlap", "give the result its own buffer")
        )
    return step


@instruction("Transpose", types=on(_TILE_TYPES, unlisted=BFLOAT))
def transpose_tile(core: CoreView, dst: LocalT, src: LocalT) -> Step:
    return _swap_axes(dst, src, (1, _SIDE, _SIDE), may_coincide=True)


@instruction("Transpose", types=_LAYOUT_TYPES)
def transpose_layout(
    core: CoreView, dst: LocalT, src: LocalT, shared_tmp_buffer: _Scratch, params: TransposeParamsExt
) -> Step:
    kind, channels, pixels = params.transpose_type, params.c_size, params.h_size * params.w_size
    if kind is TransposeType.TRANSPOSE_TYPE_NONE:
        return Step(V, cost="transpose")  # documented to do nothing
    if kind is TransposeType.TRANSPOSE_ND2ND_B16:
        require_type(
            core, f"Transpose with {kind.name}", src.dtype, on({dtypes.uint16}, _TILE_TYPES, _TILE_TYPES | BFLOAT)
        )
        if (params.h_size, params.w_size) != (_SIDE, _SIDE):
            raise illegal(f"{kind.name} takes a 16x16 tile, not {params.h_size}x{params.w_size}")
        return transpose_tile(core, dst, src)
    if kind not in (TransposeType.TRANSPOSE_NCHW2NHWC, TransposeType.TRANSPOSE_NHWC2NCHW):
        raise illegal(f"Transpose with TransposeParamsExt does not take {kind.name}")
    require_range("c_size", channels, 0, 4095)
    require_range("h_size * w_size", pixels, 0, 4095)
    if pixels * src.dtype.itemsize % BLOCK_BYTES:
        raise illegal(f"a plane of {pixels} {src.dtype} elements is not a multiple of {BLOCK_BYTES} bytes")
    if kind is TransposeType.TRANSPOSE_NCHW2NHWC:
        shape, tiles = (params.n_size, channels, pixels), channels + 2
    else:
        shape, tiles = (params.n_size, pixels, channels), 2 * channels + 1
    step = _swap_axes(dst, src, shape, may_coincide=False)
    if step.effects and channels > 1:  # one channel is a plain copy
        shared_tmp_buffer.require_memory("shared_tmp_buffer", "UB")
        scratch = shared_tmp_buffer.span(tiles * _TILE_BYTES * (2 if src.dtype.bits == 8 else 1))
        step.lead, step.drains = Lead(V, reads=step.effects[0].sources, writes=[scratch]), True
        step.effects.insert(0, clobber(scratch))
    return step


class _Block(NamedTuple):
    start: int
    buffer: LocalBuffer | None


def _moves(dtype: DType, params: TransDataTo5HDParams) -> tuple[Array, Array, Array, Array]:
    """For each element of a repeat: its destination block and lane, then its source block and lane."""
    block, lane = np.divmod(np.arange(_SIDE * min(_SIDE, BLOCK_BYTES // dtype.itemsize)), _SIDE)
    if dtype.bits == 32:  # a row of sixteen fills two blocks
        return 2 * block + lane // 8, lane % 8, lane, block
    if dtype.bits == 8:
        return block, lane + _SIDE * params.dst_high_half, lane, block + _SIDE * params.src_high_half
    return block, lane, lane, block


def _transpose_blocks(
    core: CoreView, dtype: DType, dst: list[_Block], src: list[_Block], params: TransDataTo5HDParams
) -> Step:
    require_type(core, "TransDataTo5HD", dtype, _LAYOUT_TYPES)
    memory = core.memory_at(TPosition.VECCALC)
    # A lone repeat starts one stride on.
    repeats = np.arange(params.repeat_times)[:, None] + (params.repeat_times == 1)

    def region(blocks: list[_Block], which: Array, lane: Array, stride: int) -> Region:
        starts = np.array([block.start for block in blocks])[which]
        offsets = starts + repeats * stride * BLOCK_BYTES + lane * dtype.itemsize
        anchor = int(starts[(starts % BLOCK_BYTES).argmax()])  # a misaligned one, if there is any
        return Region(memory, blocks[which[0]].buffer, dtype, 0, offsets.shape, (), offsets, anchor, BLOCK_BYTES)

    to_block, to_lane, from_block, from_lane = _moves(dtype, params)
    step = Step(V, cost="transpose", repeats=params.repeat_times)
    # A region has the bounds of one buffer, so there is an effect for each pair of buffers.
    dst_owner, src_owner = _owners(dst)[to_block], _owners(src)[from_block]
    pairs = dst_owner * _SIDE + src_owner
    for pair in np.unique(pairs) if params.repeat_times else ():
        part = pairs == pair
        out = region(dst, to_block[part], to_lane[part], params.dst_rep_stride)
        source = region(src, from_block[part], from_lane[part], params.src_rep_stride)
        step.effects.append(Effect(out, [source]))
        step.violations += chained_repeats(out, repeats, source, repeats)
    return step


def _owners(blocks: list[_Block]) -> Array:
    buffers = [block.buffer for block in blocks]
    return np.array([buffers.index(buffer) for buffer in buffers])


def _blocks(core: CoreView, role: str, entries: Sequence[LocalTensor | int], dtype: DType) -> list[_Block]:
    if len(entries) != _SIDE:
        raise illegal(f"{role} has {len(entries)} entries; TransDataTo5HD takes {_SIDE}")
    memory, blocks = core.memory_at(TPosition.VECCALC), []
    for number, entry in enumerate(entries):
        if isinstance(entry, LocalTensor):
            entry.require_memory(f"{role}[{number}]", "UB")
            if entry.dtype is not dtype:
                raise illegal(f"TransDataTo5HD needs one type, but {role}[{number}] is {entry.dtype}, not {dtype}")
            blocks.append(_Block(entry.start, entry.buffer))
            continue
        start = entry if entry < memory.size else entry - core.address_of(memory)
        if not 0 <= start < memory.size:
            raise illegal(f"{role}[{number}] is not an address in UB", _ADDRESS_HELP)
        blocks.append(_Block(start, None))
    return blocks


@instruction("TransDataTo5HD", python="trans_data_to_5hd")
def transpose_at_addresses(
    core: CoreView, dtype: TypeT, dst_list: _AddressList, src_list: _AddressList, params: TransDataTo5HDParams
) -> Step:
    dst, src = _blocks(core, "dst_list", dst_list, dtype), _blocks(core, "src_list", src_list, dtype)
    return _transpose_blocks(core, dtype, dst, src, params)


@instruction("TransDataTo5HD", python="trans_data_to_5hd")
def transpose_at_tensors(
    core: CoreView, dst_list: _TensorList, src_list: _TensorList, params: TransDataTo5HDParams
) -> Step:
    if not (dst_list and isinstance(dst_list[0], LocalTensor)):
        raise illegal("a list of addresses has no element type", "pass the type first: trans_data_to_5hd(dtype, ...)")
    return transpose_at_addresses(core, dst_list[0].dtype, dst_list, src_list, params)  # type: ignore[arg-type]


@immediate("TransDataTo5HD", template="typename T", python="trans_data_to_5hd")
def transpose_at_stored_addresses(
    core: Core, dtype: TypeT, dst: _AddressTensor, src: _AddressTensor, params: TransDataTo5HDParams
) -> None:
    """The scalar unit reads the two lists, so they must be written and ordered as for GetValue.

    On A2 it then packs each list into its first four entries, with 16 bits for the number of each block.
    """
    lists = [[tensor.get_value(index) for index in range(_SIDE)] for tensor in (dst, src)]
    if core.soc.arch is A2 and not core.is_cube:
        ub = core.memory_named("UB")
        for tensor, entries in zip((dst, src), lists, strict=True):
            blocks = [(entry if entry < ub.size else entry - ub.address) // BLOCK_BYTES & 0x1FFF for entry in entries]
            for index, word in enumerate(np.array(blocks, np.uint16).view(np.uint64).tolist()):
                tensor.set_value(index, word)
        core.observer.wait(V, core.observer.signal(S))
    CALLS["trans_data_to_5hd"](core, dtype, *lists, params)
