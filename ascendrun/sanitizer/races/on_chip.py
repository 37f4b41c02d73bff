"""Races in on-chip memory.

A tile loop touches the same few places again and again. So each distinct access is one object, which knows
its rivals (the accesses that share a byte with it, one of the two writing) and when it last ran. Checking it
is then one comparison per rival, however strided or masked it is.
"""

from collections import defaultdict
from collections.abc import Hashable
from itertools import chain

from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import Memory
from ascendrun.device.steps.step import Step
from ascendrun.report.site import UNKNOWN_SITE
from ascendrun.sanitizer.order.built_in import BuiltInOrder
from ascendrun.sanitizer.ranges.footprint import Footprint
from ascendrun.sanitizer.ranges.index import RangeIndex

_CROWD = 64


class OnChipAccess:
    __slots__ = ("footprint", "name", "pipe", "region", "rivals", "site", "stamp", "writes")

    def __init__(self, step: Step, region: Region, footprint: Footprint, writes: bool) -> None:
        self.name = step.name
        self.pipe = step.pipe
        self.region = region
        self.footprint = footprint
        self.writes = writes
        self.stamp = 0
        self.site = UNKNOWN_SITE
        self.rivals = UNLINKED

    def meet(self, other: "OnChipAccess") -> tuple[int, int] | None:
        return self.footprint.meet(self.region.low, other.footprint, other.region.low)


# An access that is not in the graph has this one rival, which always fails the check and so gets it linked.
NEEDS_LINKING = object.__new__(OnChipAccess)
NEEDS_LINKING.pipe, NEEDS_LINKING.stamp = 0, 1 << 62
UNLINKED: list[OnChipAccess] = [NEEDS_LINKING]


class AccessGraph:
    def __init__(self, order: BuiltInOrder, thins_out: bool) -> None:
        self._order = order
        self._thins_out = thins_out
        self._room = _CROWD  # for more accesses, before they are thinned out
        self._accesses: dict[Hashable, OnChipAccess] = {}
        # By pipe, so that the many accesses of a pipe that orders itself need not look at each other.
        self._indexes: dict[Memory, dict[int, RangeIndex[OnChipAccess]]] = defaultdict(lambda: defaultdict(RangeIndex))

    def access(self, step: Step, region: Region, footprint: Footprint, writes: bool) -> OnChipAccess:
        key = (step.name, step.pipe, region.memory, region.low, footprint, writes)
        access = self._accesses.get(key)
        if access is None:
            access = self._accesses[key] = OnChipAccess(step, region, footprint, writes)
        return access

    def link(self, access: OnChipAccess) -> None:
        """Put the access in the graph."""
        self._room -= 1
        region, pipe, holds = access.region, access.pipe, self._order.holds
        indexes, low, high = self._indexes[region.memory], region.low, region.high
        indexes[pipe].put(access, low, high)
        access.rivals = []
        for other_pipe, index in indexes.items():
            if other_pipe == pipe and pipe in self._order.self_ordered:
                continue
            for other in index.overlapping(low, high):
                if (access.writes or other.writes) and access.meet(other):
                    if not holds(other_pipe, other.writes, pipe):
                        access.rivals.append(other)
                    if other is not access and not holds(pipe, access.writes, other_pipe):
                        other.rivals.append(access)

    @property
    def is_crowded(self) -> bool:
        return self._thins_out and self._room < 0

    def thin_out(self) -> None:
        """In a crowd, drop each access that a later one from its line covers: its races would be that one's too."""
        indexes, hidden = [index for by_pipe in self._indexes.values() for index in by_pipe.values()], set()
        for index in indexes:
            reaches: dict[Hashable, int] = {}
            for access in sorted(index, key=lambda access: -access.stamp):
                key = (access.site, access.writes, access.region.low)
                if access.footprint.length <= reaches.get(key, 0):
                    index.remove(access)
                    access.rivals = UNLINKED
                    hidden.add(access)
                elif access.footprint.is_dense:
                    reaches[key] = access.footprint.length
        for access in chain(*indexes) if hidden else ():
            access.rivals = [rival for rival in access.rivals if rival not in hidden]
        self._room = max(_CROWD, sum(map(len, indexes)) // 2)
