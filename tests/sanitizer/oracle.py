"""A plain checker to hold the fast one against. It shares no code with the package.

Every instruction has a bit of its own. Each element knows the set of instructions that touched it, and each pipe
the set that it comes after. All operands are float32, so an element stands for its four bytes.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

PIPES = ("S", "V", "MTE2", "MTE3", "MTE1", "M", "FIX")
PADDING = 8  # elements that the allocator adds
_CONFLICTS = {"read": ("write", "atomic"), "atomic": ("read", "write"), "write": ("read", "write", "atomic")}


class Memory:
    def __init__(self, is_global, defined=()):
        self.is_global = is_global
        self.defined = set(defined)
        self.users = {mode: defaultdict(int) for mode in _CONFLICTS}


class Buffer:
    """An allocation, a TBuf or a queue's slot."""

    def __init__(self, memory, start, size):
        self.memory, self.start, self.end = memory, start, start + size
        self.is_free = False

    def exists(self, element):
        return not self.memory.is_global or 0 <= element < self.end + PADDING

    def is_defined(self, element):
        """What was reported as something else is not undefined as well."""
        return element in self.memory.defined or self.is_free or not self.exists(element)


class Operand(NamedTuple):
    buffer: Buffer
    elements: list


class Verdict:
    def __init__(self):
        self.races = set()  # (earlier line, later line, whether in global memory)
        self.global_strays = Counter()  # (line, severity): how often it leaves an allocation
        self.local_strays = set()  # lines that leave a buffer
        self.uses_after_free = set()
        self.undefined_reads = set()
        self.values_depend_on_timing = False
        # Of two waits that auto-sync adds to a stretch of scalar accesses, one may make the other needless.
        self.waits_depend_on_order = False


class Oracle:
    """What the cores of a launch share."""

    def __init__(self):
        self.verdict = Verdict()
        self.at_line = defaultdict(int)
        self._count = 0

    def new_instruction(self, line):
        self._count += 1
        self.at_line[line] |= 1 << self._count
        return 1 << self._count


class Core:
    def __init__(self, oracle, is_cube, auto_sync):
        self._oracle, self._verdict = oracle, oracle.verdict
        self._auto_sync = auto_sync and not is_cube
        self._after = dict.fromkeys(PIPES, 0)
        self._issued = dict.fromkeys(PIPES, 0)
        self._scalar_reads = self._emptying_reads = 0
        self._handed = {"M": {}, "FIX": {}}  # for each pipe, by fractal of L0C: what a wait for its unit flags gives
        self._known_before_scalars, self._awaited = 0, set()

    def run(self, line, pipe, target, sources, flow=None, *, atomic=False):
        """`flow` takes, for each source, whether its elements are defined. Without it they pair up in order."""
        instruction = self._oracle.new_instruction(line)
        accesses = [(source, "read") for source in sources]
        accesses += [(target, "atomic" if atomic else "write")] if target else []
        for operand, mode in accesses:
            self._check_bounds(line, operand)
            self._check_races(line, pipe, operand, mode)
        for (buffer, elements), mode in accesses:
            for element in elements:
                buffer.memory.users[mode][element] |= instruction
        self._issued[pipe] |= instruction
        if pipe != "S":
            self._known_before_scalars, self._awaited = self._after["S"], set()
        if target:
            self._move(target, [*sources, target] if atomic else sources, flow)
        else:
            self._scalar_reads |= instruction
            ((buffer, (element,)),) = sources
            if buffer.start <= element < buffer.end and not buffer.is_defined(element):
                self._verdict.undefined_reads.add(line)

    def _check_bounds(self, line, operand):
        buffer, low, high = operand.buffer, min(operand.elements), max(operand.elements)
        if buffer.is_free:
            self._verdict.uses_after_free.add(line)
        if buffer.start <= low and high < buffer.end:
            return
        if buffer.memory.is_global:
            self._verdict.global_strays[line, "warning" if buffer.exists(low) and buffer.exists(high) else "error"] += 1
        else:
            self._verdict.local_strays.add(line)

    def _check_races(self, line, pipe, operand, mode):
        buffer, rivals, in_padding = operand.buffer, 0, 0
        for users in (buffer.memory.users[other] for other in _CONFLICTS[mode]):
            for element in operand.elements:
                if not buffer.memory.is_global or 0 <= element < buffer.end:
                    rivals |= users[element]
                elif buffer.exists(element):
                    in_padding |= users[element]
        if pipe == "S" and self._auto_sync:
            self._insert_waits(rivals)
        ordered = self._after[pipe] | self._scalar_reads
        if pipe == "S" or self._auto_sync:
            ordered |= self._issued["S"]
        if pipe == "M":
            ordered |= self._emptying_reads
        if pipe == "V" and self._auto_sync:
            ordered |= self._issued["V"]
        if (rivals | in_padding) & ~ordered & ~sum(self._issued.values()):
            self._verdict.values_depend_on_timing = True
        if rivals := rivals & ~ordered:
            earlier = (at for at, instructions in self._oracle.at_line.items() if instructions & rivals)
            self._verdict.races.update((at, line, buffer.memory.is_global) for at in earlier)

    def _insert_waits(self, rivals):
        for pipe in PIPES[1:]:
            if rivals & self._issued[pipe] & ~self._known_before_scalars:
                self._awaited.add(pipe)
        for pipe in self._awaited:
            others = (self._after[other] for other in self._awaited - {pipe})
            if any(after & self._issued[pipe] & ~self._known_before_scalars for after in others):
                self._verdict.waits_depend_on_order = True
        for pipe in [pipe for pipe in PIPES[1:] if rivals & self._issued[pipe] & ~self._after["S"]]:
            self.wait("S", self.signal(pipe))

    def _move(self, target, sources, flow):
        states = [[buffer.is_defined(element) for element in elements] for buffer, elements in sources]
        results = flow(*states) if flow else map(all, zip([True] * len(target.elements), *states, strict=True))
        defined = target.buffer.memory.defined
        for element, is_defined in zip(target.elements, results, strict=True):
            (defined.add if is_defined else defined.discard)(element)

    def await_unit_flags(self, pipe, fractal):
        token, reads = self._handed[pipe].get(fractal, (0, 0))
        self._after[pipe] |= token
        self._emptying_reads |= reads

    def flip_unit_flags(self, pipe, fractal):
        """A Fixpipe hands on what it came after, and that it has read L0C, but not that it has finished."""
        if pipe == "M":
            self._handed["FIX"][fractal] = self.signal("M"), 0
        else:
            self._handed["M"][fractal] = self._after["FIX"], self._issued["FIX"]

    def signal(self, pipe):
        return self._after[pipe] | self._issued[pipe]

    def wait(self, pipe, token):
        for stalled in PIPES if pipe == "S" else [pipe]:
            self._after[stalled] |= token

    def barrier(self, pipe):
        for drained in PIPES if pipe == "ALL" else [pipe]:
            self.wait("S" if pipe == "ALL" else pipe, self.signal(drained))
        if pipe == "ALL":
            self._known_before_scalars, self._awaited = self._after["S"], set()

    def signal_to_others(self, pipe):
        """The scalar unit issues the set, so its own earlier work is done."""
        return self.signal(pipe) | self._issued["S"]
