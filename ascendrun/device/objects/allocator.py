"""LocalMemAllocator, for static tensors."""

from ascendrun.device.declare.c_types import U32, LocalT, TypeT
from ascendrun.device.declare.classes import api_class, method
from ascendrun.device.engine.core import running_core
from ascendrun.device.enums import Hardware, TPosition
from ascendrun.device.objects.pools import require_same_memory
from ascendrun.dtypes import DType
from ascendrun.report.faults import illegal

_DEFAULT_POSITIONS = {
    Hardware.UB: TPosition.VECCALC,
    Hardware.L1: TPosition.A1,
    Hardware.L0A: TPosition.A2,
    Hardware.L0B: TPosition.B2,
    Hardware.L0C: TPosition.CO1,
    Hardware.BIAS: TPosition.C2,
    Hardware.FIXBUF: TPosition.C2PIPE2GM,
}


@api_class("Hardware hard = Hardware::UB")
class LocalMemAllocator:
    """Lays static tensors end to end. Unlike a TPipe, it does not round their lengths up."""

    def __init__(self, hard: Hardware = Hardware.UB) -> None:
        if hard not in _DEFAULT_POSITIONS:
            raise illegal(f"a LocalMemAllocator manages an on-chip memory, not {hard.name}")
        self._core = running_core()
        self._position = _DEFAULT_POSITIONS[hard]
        self._next_address = 0

    @method("GetCurAddr")
    def get_cur_addr(self) -> U32:
        return self._next_address

    @method("Alloc", "TPosition pos, typename T", pos=TPosition, data_type=TypeT, tile_size=U32)
    @method("Alloc", "TPosition pos, typename T, uint32_t tileSize", pos=TPosition, data_type=TypeT, tile_size=U32)
    @method("Alloc", "typename T", pos=None, data_type=TypeT, tile_size=U32)
    @method("Alloc", "typename T, uint32_t tileSize", pos=None, data_type=TypeT, tile_size=U32)
    def alloc(self, pos: TPosition | None, data_type: DType, tile_size: int) -> LocalT:
        """The next `tile_size` elements. Without a position, they get the memory's usual one."""
        position = self._position if pos is None else pos
        require_same_memory("this LocalMemAllocator", self._position, position)
        if tile_size < 0:
            raise illegal(f"alloc is asked for {tile_size} elements")
        tensor = self._core.static_tensor(data_type, position, self._next_address, int(tile_size))
        self._next_address += int(tile_size) * data_type.bits // 8
        return tensor
