"""TQueSync."""

from ascendrun.device.core import running_core
from ascendrun.device.enums import PipeID
from ascendrun.device.events import event_between


class TQueSync:
    """An event that is named by its two pipes."""

    def __init__(self, src: PipeID, dst: PipeID) -> None:
        self.event = event_between(src, dst)

    def set_flag(self, id: int) -> None:
        core = running_core()
        core.events.set(self.event, id, core.where())

    def wait_flag(self, id: int) -> None:
        core = running_core()
        core.events.wait(self.event, id, core.where())
