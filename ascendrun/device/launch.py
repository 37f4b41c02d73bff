"""One launch: a greenlet per core, run in a repeatable order."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from greenlet import getcurrent, greenlet

from ascendrun.device.core import Core
from ascendrun.device.crashes import as_fault
from ascendrun.device.enums import CORES_PER_BLOCK, KernelType
from ascendrun.device.flags import Flags
from ascendrun.device.memory import GlobalMemory
from ascendrun.device.observer import Listener, Observer, ObserverPair
from ascendrun.device.running import running_core
from ascendrun.device.soc import Soc
from ascendrun.errors import AscendrunError, is_debugger_quit
from ascendrun.report.faults import DeviceFault
from ascendrun.report.kinds import Kind
from ascendrun.report.python_stack import raising_site
from ascendrun.report.site import UNKNOWN_SITE, Site


class Kernel(NamedTuple):
    """What a launch runs. Every core calls `entry` with the launch's arguments."""

    name: str
    entry: Callable[..., object]
    kernel_type: KernelType = KernelType.AIV_ONLY
    site: Site = UNKNOWN_SITE
    has_raw_pointers: bool = False  # it may touch global memory without the device knowing
    auto_sync: bool = True  # off when the kernel itself asks the compiler for no barriers


class Launch:
    def __init__(
        self,
        soc: Soc,
        memory: GlobalMemory,
        kernel: Kernel,
        blocks: int,
        listeners: Sequence[Listener],
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        self.soc = soc
        self.memory = memory
        self.kernel = kernel
        self.blocks = blocks
        self.cubes_per_block, self.vectors_per_block = CORES_PER_BLOCK[kernel.kernel_type]
        self.is_mixed = bool(self.cubes_per_block and self.vectors_per_block)
        self.flags = Flags(self)
        self.shared: dict[Any, Any] = {}  # for calls that keep state between cores
        self.completed = False
        self._listeners = listeners
        self._progress = progress
        self._scheduler = getcurrent()
        self._running: dict[Core, greenlet] = {}
        self._returned: dict[int, int] = {}  # how often each such core called SyncAll

    @property
    def resident_blocks(self) -> int:
        """How many blocks the chip holds at once. The others start as these finish."""
        if self.cubes_per_block:
            return self.soc.cube_cores
        return self.soc.vector_cores

    def core_number(self, block: int, is_cube: bool, sub_block: int) -> int:
        """Cores are numbered through the launch, the vector cores first."""
        if is_cube:
            return self.blocks * self.vectors_per_block + block
        return block * self.vectors_per_block + sub_block

    def cores_of_kind(self, is_cube: bool) -> range:
        vectors = self.blocks * self.vectors_per_block
        return range(vectors, vectors + self.blocks * self.cubes_per_block) if is_cube else range(vectors)

    def cores_of_block(self, block: int) -> tuple[range, range]:
        cube, vector = self.core_number(block, True, 0), self.core_number(block, False, 0)
        return range(cube, cube + self.cubes_per_block), range(vector, vector + self.vectors_per_block)

    def core_label(self, number: int) -> str:
        if not self.is_mixed:
            return f"core {number}"
        vectors = len(self.cores_of_kind(False))
        return f"vector core {number}" if number < vectors else f"cube core {number - vectors}"

    def pause(self) -> None:
        """Called on a core: hand over to the next one."""
        running_core().observer.pause()
        self._scheduler.switch()

    def run(self, args: Sequence[Any]) -> None:
        for listener in self._listeners:
            listener.start_launch(self)
        try:
            self._schedule(args)
            self.completed = True
        finally:
            for core, thread in list(self._running.items()):
                thread.throw()  # unwinds the paused core's frames
                self._retire(core)
            for listener in self._listeners:
                listener.end_launch(self)

    def _schedule(self, args: Sequence[Any]) -> None:
        unfinished: dict[int, int] = {}
        started = 0
        while started < self.blocks or self._running:
            while started < self.blocks and len(unfinished) < self.resident_blocks:
                unfinished[started] = self._start_block(started, args)
                started += 1
            has_moved = False
            for core, thread in list(self._running.items()):
                if core.waiting is not None and not core.waiting[0]():
                    continue
                has_moved = True
                thread.switch()
                if not thread.dead:
                    continue
                self._returned[core.number] = core.barriers
                self._retire(core)
                unfinished[core.block] -= 1
                if not unfinished[core.block]:
                    del unfinished[core.block]
                    if self._progress:
                        self._progress(started - len(unfinished), self.blocks)
            if not has_moved:
                raise self._deadlock(self.blocks - started)

    def _start_block(self, block: int, args: Sequence[Any]) -> int:
        cores = [Core(self, block, False, sub_block) for sub_block in range(self.vectors_per_block)]
        cores += [Core(self, block, True, 0) for _ in range(self.cubes_per_block)]
        for core in cores:
            observers = [listener.observe(core) for listener in self._listeners]
            core.observer = reduce(ObserverPair, observers) if observers else Observer()
            self._running[core] = _CoreThread(core, args)
        return len(cores)

    def _retire(self, core: Core) -> None:
        del self._running[core]
        core.observer.finish()
        core.release()

    def _deadlock(self, unstarted: int) -> DeviceFault:
        groups: dict[tuple[str, Site], list[int]] = defaultdict(list)
        for core in self._running:
            assert core.waiting is not None
            groups[core.waiting[1:]].append(core.number)
        places = [(site, f"{self._name_cores(cores)} {what}") for (what, site), cores in groups.items()]
        facts = [note for _, note in places[:4]]
        help = "every core must reach each barrier equally often, and every wait needs a set"
        if self._returned:
            facts.append(self._name_cores(sorted(self._returned), "has", "have") + " returned")
            calls = set(self._returned.values())
            if len(calls) == 1 and all(core.barriers for core in self._running):
                facts[-1] += f" after {min(calls)} SyncAll call" + "s" * (calls != {1})
        if unstarted:
            facts.append(f"{unstarted} of {self.blocks} blocks cannot start until a core is free")
            help = f"blocks that wait for each other must fit the chip: launch at most {self.resident_blocks}"
        return DeviceFault(Kind.DEADLOCK, "; ".join(facts), help, places)

    def _name_cores(self, numbers: Sequence[int], singular: str = "waits", plural: str = "wait") -> str:
        first = self.core_label(numbers[0])
        return f"{first} {singular}" if len(numbers) == 1 else f"{first} and {len(numbers) - 1} more {plural}"


class _CoreThread(greenlet):
    __slots__ = ("_args", "core")

    def __init__(self, core: Core, args: Sequence[Any]) -> None:
        super().__init__(self._run_kernel)
        self.core = core
        self._args = args

    def _run_kernel(self) -> None:
        core = self.core
        try:
            with np.errstate(all="ignore"):
                core.launch.kernel.entry(*self._args)
            core.finish()
        except DeviceFault as fault:
            raise self._locate(fault, fault) from fault.__cause__
        except (AscendrunError, MemoryError):
            raise
        except Exception as error:
            if is_debugger_quit(error):
                raise
            raise self._locate(as_fault(error), error) from error

    def _locate(self, fault: DeviceFault, cause: Exception) -> DeviceFault:
        fault.site = fault.site or self.core.site or raising_site(cause.__traceback__)
        fault.core_label = self.core.label
        return fault
