"""TransData: between NCDHW and the two blocked formats of 3-D convolutions.

In NCDHW each H x W plane is padded to whole blocks. That padding is not read, and is written with arbitrary
values. The channels and batches that fill a blocked format up to 16 are written as zeros.
"""

from collections.abc import Sequence
from math import prod
from typing import Annotated

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import CType, LocalT, Params, Passed
from ascendrun.device.declare.table import BFLOAT, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import DataFormat
from ascendrun.device.library.forms.call import TempBuffer, in_ub, library_call, library_step
from ascendrun.device.library.forms.conduct import DST, NONE, SCRATCH, SOURCES, Conduct
from ascendrun.device.library.forms.host_queries import Platform, Shape, TypeNumber, host_query
from ascendrun.device.library.forms.scratch import Need, Use
from ascendrun.device.memory.spaces import ceil_div, round_up
from ascendrun.device.steps.step import Effect, Step, clobber, fill
from ascendrun.dtypes import Array
from ascendrun.errors import BadInput
from ascendrun.report.faults import DeviceFault, illegal

_SIDE, _WIDTH = 16, 2  # the elements of a block, and the bytes of one
# The source's shape and the destination's.
_Shapes = Annotated[Sequence[Sequence[int]], CType(Passed.LISTS, "const TransDataParams<U, S>&", (list, tuple))]


class TransDataConfig(Params):
    src_format: DataFormat = DataFormat.ND
    dst_format: DataFormat = DataFormat.ND


class _Conversion:
    def __init__(self, config: TransDataConfig, src_shape: Sequence[int], dst_shape: Sequence[int]) -> None:
        self.packs = config.src_format is DataFormat.NCDHW
        formats, shapes = [config.src_format, config.dst_format], [list(src_shape), list(dst_shape)]
        (plain_format, self.format), (plain, given) = (formats, shapes) if self.packs else (formats[::-1], shapes[::-1])
        if plain_format is not DataFormat.NCDHW or self.format not in (DataFormat.NDC1HWC0, DataFormat.FRACTAL_Z_3D):
            help = "one side is NCDHW, and the other NDC1HWC0 or FRACTAL_Z_3D"
            raise illegal(f"TransData does not convert {config.src_format.name} to {config.dst_format.name}", help)
        if len(plain) != 5 or min(plain) < 1:
            raise illegal(f"TransData gets {plain} as an NCDHW shape")
        n, c, d, h, w = self.plain = plain
        groups = ceil_div(c, _SIDE)
        self.is_fractal = self.format is DataFormat.FRACTAL_Z_3D
        fractal = [d, groups, h, w, ceil_div(n, _SIDE), _SIDE, _SIDE]
        self.blocked = fractal if self.is_fractal else [n, d, groups, h, w, _SIDE]
        if given != self.blocked:
            raise illegal(f"NCDHW {plain} is {self.blocked} in {self.format.name}, but TransData gets {given}")

    def blocked_offsets(self) -> Array:
        """By batch, channel, depth and place in the plane, with the batches and channels that only fill up."""
        offsets = np.arange(prod(self.blocked)).reshape(self.blocked) * _WIDTH
        _, c, d, h, w = self.plain
        order = (4, 5, 1, 6, 0, 2, 3) if self.is_fractal else (0, 2, 5, 1, 3, 4)
        return offsets.transpose(order).reshape(-1, round_up(c, _SIDE), d, h * w)

    def conduct(self) -> Conduct:
        n, c, d, h, w = self.plain
        plain_size = n * c * d * round_up(h * w, _SIDE)
        if self.is_fractal:  # all of it passes through the scratch, unless whole tiles are unpacked
            breaks = not (self.packs or n % _SIDE or c % _SIDE)
        else:  # batch by batch
            breaks = n > 1 and (prod(self.blocked) > plain_size if self.packs else plain_size > prod(self.blocked))
        conduct = Conduct(first=SCRATCH, breaks_in_place=SOURCES if breaks else NONE)
        if self.packs:
            return conduct
        if self.is_fractal:
            return conduct._replace(first=DST if breaks else SCRATCH)
        return conduct._replace(first=SOURCES | SCRATCH, mask=None, is_counter=None)

    def need(self) -> Need:
        n, c, d, h, w = self.plain
        channel, batches = d * round_up(h * w, _SIDE) * _WIDTH, round_up(n, _SIDE)
        size = round_up(c, _SIDE) * channel * (batches if self.is_fractal else 1)
        if not self.is_fractal:
            size += channel if self.packs else 512
        elif self.packs:
            size += max(c * channel, d * h * w * batches * _WIDTH)
        elif n % _SIDE or c % _SIDE:
            size *= 2
        return Need(size, size)


@library_call(
    "TransData",
    template="const TransDataConfig& config, typename T, typename U, typename S",
    types=on({dtypes.int16, dtypes.uint16, dtypes.float16, *BFLOAT}),
)
def trans_data(
    core: CoreView, dst: LocalT, src: LocalT, temp_buffer: TempBuffer, shapes: _Shapes, config: TransDataConfig
) -> Step:
    in_ub(dst=dst, src=src)
    if len(shapes) != 2:
        raise illegal(f"TransData takes the source's shape and the destination's, not {shapes}")
    conversion = _Conversion(config, *shapes)
    n, c, d, h, w = conversion.plain
    plane = round_up(h * w, _SIDE)
    strides = (c * d * plane * _WIDTH, d * plane * _WIDTH, plane * _WIDTH, _WIDTH)
    plain = (src if conversion.packs else dst).strided((n, c, d, h * w), strides)
    offsets = conversion.blocked_offsets()
    if conversion.packs:
        filling = np.concatenate([offsets[n:].ravel(), offsets[:n, c:].ravel()])
        effects = [Effect(dst.indexed(offsets[:n, :c]), [plain]), fill(dst.indexed(filling), 0)]
    else:
        padding = dst.strided((n, c, d, plane - h * w), strides, offset=h * w * _WIDTH, align=_WIDTH)
        effects = [Effect(plain, [src.indexed(offsets[:n, :c])]), clobber(padding)]
    conduct, use = conversion.conduct(), Use(*conversion.need())
    return library_step(core, "TransData", conduct, *effects, temp_buffer=temp_buffer, use=use, cost="simple")


@host_query("GetTransDataMaxMinTmpSize", reports_success=True)
def trans_data_sizes(
    platform: Platform, src_shape: Shape, dst_shape: Shape, data_type: TypeNumber, config: TransDataConfig
) -> Need:
    try:
        return _Conversion(config, src_shape, dst_shape).need()
    except DeviceFault as fault:
        raise BadInput(f"GetTransDataMaxMinTmpSize: {fault}") from None
