"""A plain checker to hold the fast one against: sets of bytes, and the set of all that each pipe comes after.

It shares no code with the package. A byte is a pair of its memory's name and its address.
"""

from typing import NamedTuple

PIPES = ("S", "V", "MTE2", "MTE3")


class Access(NamedTuple):
    line: int
    core: int
    pipe: str
    mode: str  # read, write or atomic
    bytes: frozenset
    instruction: int


class Oracle:
    def __init__(self, cores, auto_sync, defined):
        self.auto_sync = auto_sync
        self.defined = set(defined)
        self.accesses = []
        self.races = set()  # (earlier line, later line, whether in global memory)
        self.undefined_reads = set()
        self._count = 0
        self._after = {(core, pipe): set() for core in range(cores) for pipe in PIPES}
        self._issued = {key: set() for key in self._after}

    def run(self, line, core, pipe, moves, atomic=False):
        """`moves` pairs the bytes of each destination element with those of its source; either may be empty."""
        self._count += 1
        read = frozenset(byte for _, source in moves for byte in source)
        written = frozenset(byte for target, _ in moves for byte in target)
        accesses = [
            Access(line, core, pipe, mode, touched, self._count)
            for mode, touched in (("read", read), ("atomic" if atomic else "write", written))
        ]
        for access in accesses:
            for earlier in self.accesses:
                shared = earlier.bytes & access.bytes
                if shared and self._is_race(earlier, access):
                    self.races.add((earlier.line, line, next(iter(shared))[0] == "GM"))
        self.accesses += accesses
        self._issued[core, pipe].add(self._count)
        self._flow(line, moves, atomic)

    def _is_race(self, earlier, later):
        if earlier.mode == later.mode != "write":
            return False
        if earlier.core == later.core:
            if earlier.pipe == later.pipe == "S" or (earlier.pipe == later.pipe == "V" and self.auto_sync):
                return False
            if (earlier.pipe, earlier.mode) == ("S", "read"):
                return False
        return earlier.instruction not in self._after[later.core, later.pipe]

    def _flow(self, line, moves, atomic):
        states = [self.defined.issuperset([*source, *(target if atomic else ())]) for target, source in moves]
        for (target, _), is_defined in zip(moves, states, strict=True):
            if not target and not is_defined:
                self.undefined_reads.add(line)
            (self.defined.update if is_defined else self.defined.difference_update)(target)

    def signal(self, core, pipe):
        return self._after[core, pipe] | self._issued[core, pipe]

    def wait(self, core, pipe, token):
        for stalled in PIPES if pipe == "S" else [pipe]:
            self._after[core, stalled] |= token

    def barrier(self, core, pipe):
        for drained in PIPES if pipe == "ALL" else [pipe]:
            self.wait(core, "S" if pipe == "ALL" else pipe, self.signal(core, drained))

    def sync_all(self):
        everything = set().union(*self._issued.values())
        for after in self._after.values():
            after |= everything
