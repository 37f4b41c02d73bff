"""What the runtime attaches to a device: the sanitizer, the profiler, or anything else that wants to hear it."""

from ascendrun.device.engine.core import Core
from ascendrun.device.engine.launch import DeviceLaunch
from ascendrun.device.memory.spaces import Allocation
from ascendrun.device.steps.observer import Observer
from ascendrun.report.site import Site


class Listener:
    """Hears what the host does with a device, and supplies an observer for each core."""

    def start_launch(self, launch: DeviceLaunch) -> None:
        pass

    def observe(self, core: Core) -> Observer:
        return Observer()

    def end_launch(self, launch: DeviceLaunch) -> None:
        pass

    def host_wrote(self, allocation: Allocation, start: int, end: int) -> None:
        pass

    def host_read(self, allocation: Allocation, start: int, end: int, site: Site) -> None:
        pass

    def host_copied(self, dst: Allocation, dst_start: int, src: Allocation, src_start: int, size: int) -> None:
        pass

    def host_freed(self, allocation: Allocation) -> None:
        pass
