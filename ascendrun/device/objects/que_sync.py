"""TQueSync: events by the names of their pipes."""

from ascendrun.device.declare.classes import api_class, method
from ascendrun.device.engine.core import running_core
from ascendrun.device.enums import PipeID, pipe_index
from ascendrun.device.objects.tpipe import EventId
from ascendrun.device.sync.events import event_between
from ascendrun.report.faults import unportable


@api_class("PipeID src, PipeID dst")
class TQueSync:
    """An event that is named by its two pipes."""

    def __init__(self, src: PipeID, dst: PipeID) -> None:
        self._is_one_pipe = src is dst is not PipeID.PIPE_ALL
        self._event = (pipe_index(src),) * 2 if self._is_one_pipe else event_between(src, dst)

    @method("SetFlag")
    def set_flag(self, id: EventId) -> None:
        core = running_core()
        if self._is_one_pipe:
            core.violate(unportable("a TQueSync from a pipe to itself does not compile", "use PipeBarrier"))
        core.events.set(self._event, id)

    @method("WaitFlag")
    def wait_flag(self, id: EventId) -> None:
        running_core().events.wait(self._event, id)
