"""`input_tiling.bin`: the first two fields of the tiled kernel's struct, and perhaps the rest."""

import struct

from ascendrun import lang as asc
from ascendrun.ops import BadInput, Case
from ascendrun.ops.add.tiling import DATA_TYPES, AddTiling, data_type

FILE = "input_tiling.bin"
_HEAD = struct.Struct("<II")


def parse(data: bytes) -> tuple[asc.DataType, int]:
    if not _HEAD.size <= len(data) <= AddTiling.size():
        raise BadInput(
            f"too {'short' if len(data) < _HEAD.size else 'long'} at {len(data)} bytes; expected "
            f"{_HEAD.size} (totalLength and dataType) up to {AddTiling.size()} (the whole struct)"
        )
    total_length, code = _HEAD.unpack_from(data)
    return data_type(code), total_length


def make(case: Case) -> bytes:
    return _HEAD.pack(case.size, DATA_TYPES.index(case.dtype))
