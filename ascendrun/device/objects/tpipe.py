"""TPipe: lays buffers end to end in each on-chip memory, and hands out event ids."""

from typing import Annotated, Any

from ascendrun import dtypes
from ascendrun.device.declare.c_types import I8, I32, GlobalT, LocalT, TypeT, address, held, integer
from ascendrun.device.declare.classes import api_class, method
from ascendrun.device.declare.table import CALLS, Faces, immediate
from ascendrun.device.engine.core import Core, running_core
from ascendrun.device.engine.stack_buffer import no_tpipe, stack_buffer
from ascendrun.device.enums import HardEvent, TPosition
from ascendrun.device.isa.copy import spm  # noqa: F401
from ascendrun.device.isa.copy.data_copy import DataCopyParams
from ascendrun.device.memory.spaces import OnChipMemory
from ascendrun.device.objects.pools import BufferOwner
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind, Severity

MAX_BUFFERS = 64

EventId = Annotated[int, integer(dtypes.int8)._replace(spelling="TEventID")]


@api_class(is_scoped=True)
class TPipe(BufferOwner):
    def __init__(self) -> None:
        super().__init__(MAX_BUFFERS)
        self._core = running_core()
        self._cursors: dict[str, int] = {}
        self.init()

    @method("Init")
    def init(self) -> None:
        core = self._core
        if core.tpipe is not None and core.tpipe is not self:
            help = "both lay their buffers over the same memory; destroy the first, or share it"
            core.violate(Violation(Kind.QUEUE, "a second TPipe is made while one is alive", help, Severity.WARNING))
        self.reset()
        core.tpipe = self

    def used_bytes(self, memory_name: str) -> int:
        return self._cursors.get(memory_name, 0)

    def reserve(self, position: TPosition, size: int) -> tuple[OnChipMemory, int]:
        memory = self._core.memory_at(position)
        start = self.used_bytes(memory.name)
        self._cursors[memory.name] = start + size
        return memory, start

    @method("Reset")
    def reset(self) -> None:
        self.take_back()
        self._cursors.clear()
        self._core.events.release_all_ids()

    @method("Destroy")
    def destroy(self) -> None:
        self.destroy_without_pipe_all()
        self._core.observer.barrier(None)

    @method("DestroyWithoutPipeAll")
    def destroy_without_pipe_all(self) -> None:
        self.reset()
        if self._core.tpipe is self:
            self._core.tpipe = None

    def leave_scope(self) -> None:
        if self._core.tpipe is self:
            self.destroy()

    @method("GetBaseAddr")
    def get_base_addr(self, logic_pos: I8) -> Annotated[int, address("uint8_t")]:
        """Where the position's memory lies in this process, which is what C++ pointers into it count from."""
        return self._core.memory_at(TPosition(logic_pos)).address

    # These are made of instructions, so they are rows of the table of calls too.

    @method("InitSpmBuffer", "typename T", workspace=GlobalT, buffer_size=I32)
    def init_spm_buffer(self, *args: Any, **kwargs: Any) -> None:
        CALLS["init_spm_buffer"](self._core, *args, **kwargs)

    @method("WriteSpmBuffer", "typename T", write_local=LocalT, copy_params=DataCopyParams, write_offset=(I32, 0))
    @method("WriteSpmBuffer", "typename T", write_local=LocalT, write_size=I32, write_offset=(I32, 0))
    def write_spm_buffer(self, *args: Any, **kwargs: Any) -> None:
        CALLS["write_spm_buffer"](self._core, *args, **kwargs)

    @method("ReadSpmBuffer", "typename T", read_local=LocalT, copy_params=DataCopyParams, read_offset=(I32, 0))
    @method("ReadSpmBuffer", "typename T", read_local=LocalT, read_size=I32, read_offset=(I32, 0))
    def read_spm_buffer(self, *args: Any, **kwargs: Any) -> None:
        CALLS["read_spm_buffer"](self._core, *args, **kwargs)

    @method("FetchEventID", event=HardEvent)
    @method("FetchEventID", "HardEvent event", event=HardEvent)
    def fetch_event_id(self, event: HardEvent) -> EventId:
        return self._core.events.fetch_id(event)

    @method("AllocEventID", "HardEvent event")
    def alloc_event_id(self, event: HardEvent) -> EventId:
        return self._core.events.allocate_id(event)

    @method("ReleaseEventID", "HardEvent event")
    def release_event_id(self, id: EventId, event: HardEvent) -> None:
        self._core.events.release_id(event, id)


@immediate("GetTPipePtr", python="get_tpipe_ptr", faces=Faces(is_cpp_global=True))
def current_tpipe(core: Core) -> Annotated[TPipe, held("TPipe*")]:
    if not isinstance(core.tpipe, TPipe):
        raise no_tpipe()
    return core.tpipe


@immediate("PopStackBuffer", template="typename T, TPosition position", faces=Faces(cpp_by_reference="bool"))
def pop_stack_buffer(core: Core, dtype: TypeT, position: TPosition = TPosition.VECCALC) -> LocalT:
    return stack_buffer(core, position).reinterpret_cast(dtype)
