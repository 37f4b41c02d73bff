"""Which pairs of accesses on one core are ordered without the kernel asking."""

from ascendrun.device.engine.core import Core
from ascendrun.device.enums import S, V


class BuiltInOrder:
    def __init__(self, core: Core, auto_sync: bool) -> None:
        # The compiler's auto-sync exists on vector cores only. It covers V with V, and S with any pipe.
        self.auto_sync = auto_sync and not core.is_cube
        self.self_ordered = (S, V) if self.auto_sync or core.soc.arch.orders_vector_pipe else (S,)

    def holds(self, earlier_pipe: int, earlier_writes: bool, later_pipe: int) -> bool:
        if earlier_pipe == later_pipe:
            return later_pipe in self.self_ordered
        # A scalar load has its value before the next instruction is issued.
        return earlier_pipe == S and (self.auto_sync or not earlier_writes)

    def inserts_wait(self, later_pipe: int) -> bool:
        """Whether the compiler puts an event before an access that depends on another pipe."""
        return self.auto_sync and later_pipe == S
