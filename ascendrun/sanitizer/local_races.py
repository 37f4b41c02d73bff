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
    def __init__(self, order: BuiltInOrder) -> None:
        self._order = order
        self._accesses: dict[Hashable, Access] = {}
        self._grids: dict[Memory, Grid[Access]] = defaultdict(Grid)

    def access(self, step: Step, region: Region, footprint: Footprint, writes: bool) -> Access:
        key = (step.name, step.pipe, step.uses_unit_flag, region.memory, region.low, footprint, writes)
        if key not in self._accesses:
            self._accesses[key] = Access(step, region, footprint, writes)
        return self._accesses[key]

    def link(self, access: Access) -> list[Access]:
        """Put the access in the graph. Returns the accesses near it."""
        region = access.region
        grid = self._grids[region.memory]
        grid.put(access, region.low, region.high)
        access.rivals = []
        neighbours = grid.overlapping(region.low, region.high)
        holds = self._order.holds
        for other in neighbours:
            if not (access.writes or other.writes):
                continue
            after, before = (
                holds(other.pipe, other.writes, access.pipe),
                holds(access.pipe, access.writes, other.pipe),
            )
            if not (after and before) and access.meet(other):
                if not after:
                    access.rivals.append(other)
                if not before and other is not access:
                    other.rivals.append(access)
        return neighbours

    def thin_out(self, access: Access, neighbours: list[Access]) -> None:
        """In a crowd, drop the same pipe's accesses that this one covers: their races would be its races."""
        if len(neighbours) <= _CROWD or not access.footprint.is_dense or access.uses_unit_flag:
            return
        region = access.region
        hidden = {
            other
            for other in neighbours
            if other is not access
            and region.low <= other.region.low
            and other.region.high <= region.high
            and (access.writes or not other.writes)
            and other.pipe == access.pipe
        }
        for other in hidden:
            self._grids[region.memory].remove(other)
            other.rivals = UNLINKED
        for other in neighbours if hidden else ():
            if other not in hidden:
                other.rivals = [rival for rival in other.rivals if rival not in hidden]
