"""The library's Transpose: regrouping attention heads of shape [B, N, S, D], and the plain 2-D transpose.

Lengths that do not fill their 16 x 16 tiles are refused, since the page does not say where their padding goes.
"""

from collections.abc import Sequence
from math import prod
from typing import Annotated

from ascendrun import dtypes
from ascendrun.device.declare.c_types import U32, LocalT, array, integer
from ascendrun.device.declare.table import FLOATS, INTS, UNSIGNED, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.isa.vector.transpose import TransposeType
from ascendrun.device.library.forms.call import TempBuffer, in_ub, library_call, library_step
from ascendrun.device.library.forms.conduct import ALL, NONE, SOURCES, Conduct
from ascendrun.device.library.forms.host_queries import Shape, Tiling, host_query, lengths_of, require_type_size
from ascendrun.device.library.forms.scratch import NO_NEED, Need, Use
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import round_up
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.steps.step import Effect, Step
from ascendrun.errors import BadInput, Unsupported
from ascendrun.report.faults import illegal

_SIDE = 16
_PLAIN = TransposeType.TRANSPOSE_ND2ND_ONLY
_SWAPS = (TransposeType.TRANSPOSE_NZ2ND_0213, TransposeType.TRANSPOSE_NZ2NZ_0213)
_ONLY_ON_950 = range(13, 17)
# Axes from the outermost in. A capital letter counts tiles, and the small one the places within a tile.
_TILED_HEADS = "BNnDSsd"
_TARGETS = {
    TransposeType.TRANSPOSE_NZ2ND_0213: "BSsNnDd",
    TransposeType.TRANSPOSE_NZ2NZ_0213: "BSsDNnd",
    TransposeType.TRANSPOSE_NZ2NZ_012_WITH_N: _TILED_HEADS,
    TransposeType.TRANSPOSE_NZ2ND_012_WITH_N: "BNnSsDd",
    TransposeType.TRANSPOSE_NZ2ND_012_WITHOUT_N: "BSsNnDd",
    TransposeType.TRANSPOSE_NZ2NZ_012_WITHOUT_N: _TILED_HEADS,
}


class ConfusionTransposeTiling(Tiling):
    shape: Annotated[Sequence[int], array(integer(dtypes.uint32), 4)] = (0,) * 4  # a plain one's ends in two zeros
    unused: Annotated[Sequence[int], array(integer(dtypes.uint32), 14)] = (0,) * 14


@library_call("Transpose", template="typename T", types=on(FLOATS | INTS | UNSIGNED), older="ConfusionTranspose")
def transpose(
    core: CoreView,
    dst: LocalT,
    src: LocalT,
    temp_buffer: TempBuffer,
    transpose_type: TransposeType,
    tiling: ConfusionTransposeTiling,
) -> Step:
    in_ub(dst=dst, src=src)
    if transpose_type in _ONLY_ON_950 and core.soc.arch.name == "950":
        raise Unsupported(f"Transpose with {transpose_type.name} is not simulated")
    if transpose_type is not _PLAIN and transpose_type not in _TARGETS:
        raise illegal(f"Transpose with a tiling does not take {transpose_type.name} on {core.soc.name}")
    shape, size = [length for length in tiling.shape if length], src.dtype.itemsize
    if len(shape) != _rank(transpose_type):
        message = f"the tiling holds the shape {shape}, which does not suit {transpose_type.name}"
        raise illegal(message, "fill it with GetTransposeTilingInfo, for the same type of transpose")
    if transpose_type is _PLAIN:
        if shape[0] % _SIDE or shape[1] % _SIDE:
            raise illegal(f"{_PLAIN.name} takes lengths that are multiples of {_SIDE}, not {shape}")
        lengths, source, target = dict(zip("HW", shape, strict=True)), "HW", "WH"
    else:
        lengths, source, target = _tile_axes(transpose_type, shape), _TILED_HEADS, _TARGETS[transpose_type]
    effect = Effect(_laid_out(dst, lengths, target), [_laid_out(src, lengths, source)])
    conduct = Conduct(
        first=ALL if transpose_type is _PLAIN else NONE,
        ends_with_barrier=False,
        breaks_in_place=NONE if source == target else SOURCES,
        mask=None,
        is_counter=None,
    )
    use = Use(*_need(transpose_type, shape, size))
    return library_step(core, "Transpose", conduct, effect, temp_buffer=temp_buffer, use=use, cost="simple")


def _rank(kind: TransposeType) -> int:
    return 2 if kind is _PLAIN else 4


def _tile_axes(kind: TransposeType, shape: Sequence[int]) -> dict[str, int]:
    lengths = {"B": shape[0]}
    head_side = _SIDE if kind is TransposeType.TRANSPOSE_NZ2NZ_0213 else 1
    for axis, length, side in zip("NSD", shape[1:], (head_side, _SIDE, _SIDE), strict=True):
        if length % side:
            raise Unsupported(f"Transpose with {kind.name} of {list(shape)}, which has part tiles, is not simulated")
        lengths |= {axis: length // side, axis.lower(): side}
    return lengths


def _laid_out(tensor: LocalTensor, lengths: dict[str, int], order: str) -> Region:
    """With the axes of `lengths`, which lie in memory in the given order."""
    steps = [prod(lengths[inner] for inner in order[order.index(axis) + 1 :]) for axis in lengths]
    return tensor.strided(tuple(lengths.values()), tuple(step * tensor.dtype.itemsize for step in steps))


def _need(kind: TransposeType, shape: Sequence[int], type_size: int) -> Need:
    tile = _SIDE * _SIDE * type_size
    if kind in _SWAPS:
        return Need(round_up(shape[2], _SIDE) * _SIDE * type_size, tile)
    return NO_NEED if kind is _PLAIN else Need(2 * tile, 2 * tile)


def _queried_kind(name: str, shape: Sequence[int], type_size: int, number: int) -> TransposeType:
    if number in _ONLY_ON_950:
        raise Unsupported(f"{name} for the 950's type of transpose numbered {number} is not simulated")
    if number != _PLAIN and number not in _TARGETS:
        raise BadInput(f"{name} takes a type of transpose from 1 to 7, not {number}")
    require_type_size(name, type_size)
    lengths_of(name, shape, _rank(TransposeType(number)))
    return TransposeType(number)


@host_query("GetTransposeMaxMinTmpSize GetConfusionTransposeMaxMinTmpSize")
def transpose_sizes(src_shape: Shape, type_size: U32, transpose_type: U32) -> Need:
    return _need(_queried_kind("GetTransposeMaxMinTmpSize", src_shape, type_size, transpose_type), src_shape, type_size)


@host_query("GetTransposeTilingInfo GetConfusionTransposeTilingInfo", outputs=())
def transpose_tiling(
    src_shape: Shape, stack_buffer_size: U32, type_size: U32, transpose_type: U32
) -> ConfusionTransposeTiling:
    _queried_kind("GetTransposeTilingInfo", src_shape, type_size, transpose_type)
    return ConfusionTransposeTiling((*src_shape, 0, 0)[:4])


@host_query("GetConfusionTransposeOnlyTilingInfo", outputs=())
def plain_transpose_tiling(src_shape: Shape, stack_buffer_size: U32, type_size: U32) -> ConfusionTransposeTiling:
    return transpose_tiling(src_shape, stack_buffer_size, type_size, _PLAIN)
