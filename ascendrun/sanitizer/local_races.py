"""Races in on-chip memory.

A tile loop touches the same few places again and again. So each distinct access is one object, which knows
its rivals (the accesses that share a byte with it, one of the two writing) and when it last ran. Checking it
is then one comparison per rival, however strided or masked it is.
"""

from collections import defaultdict
from collections.abc import Hashable

from ascendrun.device.memory import Memory
from ascendrun.device.region import Region
from ascendrun.device.step import Step
from ascendrun.report.site import UNKNOWN_SITE
from ascendrun.sanitizer.footprint import Footprint
from ascendrun.sanitizer.grid import Grid
from ascendrun.sanitizer.ordering import BuiltInOrder

_CROWD = 64


class Access:
    __slots__ = ("footprint", "name", "pipe", "region", "rivals", "site", "stamp", "uses_unit_flag", "writes")

    def __init__(self, step: Step, region: Region, footprint: Footprint, writes: bool) -> None:
        self.name = step.name
        self.pipe = step.pipe
        self.uses_unit_flag = step.uses_unit_flag
        self.region = region
        self.footprint = footprint
        self.writes = writes
        self.stamp = 0
        self.site = UNKNOWN_SITE
        self.rivals = UNLINKED

    def meet(self, other: "Access") -> tuple[int, int] | None:
        return self.footprint.meet(self.region.low, other.footprint, other.region.low)


# An access that is not in the graph has this one rival, which always fails the check and so gets it linked.
NEEDS_LINKING = object.__new__(Access)
NEEDS_LINKING.pipe, NEEDS_LINKING.stamp = 0, 1 << 62
UNLINKED: list[Access] = [NEEDS_LINKING]


class AccessGraph:
    def __init__(self, order: BuiltInOrder, thins_out: bool) -> None:
        self._order = order
        self._thins_out = thins_out
        self._accesses: dict[Hashable, Access] = {}
        # By pipe, so that the many accesses of a pipe that orders itself need not look at each other.
        self._grids: dict[Memory, dict[int, Grid[Access]]] = defaultdict(lambda: defaultdict(Grid))

    def access(self, step: Step, region: Region, footprint: Footprint, writes: bool) -> Access:
        key = (step.name, step.pipe, step.uses_unit_flag, region.memory, region.low, footprint, writes)
        access = self._accesses.get(key)
        if access is None:
            access = self._accesses[key] = Access(step, region, footprint, writes)
        return access

    def link(self, access: Access) -> None:
        """Put the access in the graph."""
        region, pipe, holds = access.region, access.pipe, self._order.holds
        grids, low, high = self._grids[region.memory], region.low, region.high
        grids[pipe].put(access, low, high)
        access.rivals = []
        for other_pipe, grid in grids.items():
            if other_pipe == pipe and pipe in self._order.self_ordered:
                continue
            for other in grid.overlapping(low, high):
                if (access.writes or other.writes) and access.meet(other):
                    if not holds(other_pipe, other.writes, pipe):
                        access.rivals.append(other)
                    if other is not access and not holds(pipe, access.writes, other_pipe):
                        other.rivals.append(access)

    def thin_out(self, access: Access) -> None:
        """In a crowd, drop the same pipe's accesses that this one covers: their races would be its races."""
        region = access.region
        grids, low, high = self._grids[region.memory], region.low, region.high
        own = grids[access.pipe]
        if len(own) <= _CROWD or not self._thins_out or not access.footprint.is_dense or access.uses_unit_flag:
            return
        neighbours = own.overlapping(low, high)
        hidden = {
            other
            for other in (neighbours if len(neighbours) > _CROWD else ())
            if other is not access
            and low <= other.region.low
            and other.region.high <= high
            and (access.writes or not other.writes)
        }
        for other in hidden:
            own.remove(other)
            other.rivals = UNLINKED
        for grid in grids.values() if hidden else ():
            for other in grid.overlapping(low, high):
                other.rivals = [rival for rival in other.rivals if rival not in hidden]
