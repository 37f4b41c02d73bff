"""TQueSync: events by the names of their pipes."""

from ascendrun.device.declare.classes import api_class, method
from ascendrun.device.engine.core import running_core
from ascendrun.device.enums import PipeID
from ascendrun.device.objects.tpipe import EventId
from ascendrun.device.sync.events import event_between


@api_class("PipeID src, PipeID dst")
class TQueSync:
    """An event that is named by its two pipes."""

    def __init__(self, src: PipeID, dst: PipeID) -> None:
        self.event = event_between(src, dst)

    @method("SetFlag")
    def set_flag(self, id: EventId) -> None:
        core = running_core()
        core.events.set(self.event, id, core.where())

    @method("WaitFlag")
    def wait_flag(self, id: EventId) -> None:
        core = running_core()
        core.events.wait(self.event, id, core.where())
