"""Running a launch: a greenlet per core, in a repeatable order."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np
from greenlet import greenlet

from ascendrun.device.engine.core import Core, CoreReturns
from ascendrun.device.engine.crashes import as_fault
from ascendrun.device.engine.launch import DeviceLaunch
from ascendrun.device.engine.listener import Listener
from ascendrun.device.steps.observer import ObserverPair
from ascendrun.errors import AscendrunError, Terminated, is_debugger_quit
from ascendrun.report.faults import DeviceFault
from ascendrun.report.kinds import Kind
from ascendrun.report.python_stack import raising_site
from ascendrun.report.site import Site


class Scheduler:
    def __init__(
        self,
        launch: DeviceLaunch,
        listeners: Sequence[Listener],
        progress: Callable[[int, int], None] | None = None,
        seed: int = 0,
    ) -> None:
        """Without a seed, cores take their turns by their numbers."""
        self._launch = launch
        self._seed = seed
        self._listeners = listeners
        self._progress = progress
        self._running: dict[Core, greenlet] = {}
        self._returned: dict[int, int] = {}  # how often each such core called SyncAll

    def run(self, args: Sequence[Any]) -> None:
        for listener in self._listeners:
            listener.start_launch(self._launch)
        try:
            self._schedule(args)
            self._launch.completed = True
        finally:
            for core, thread in list(self._running.items()):
                thread.throw()  # unwinds the paused core's frames
                self._retire(core)
            for listener in self._listeners:
                listener.end_launch(self._launch)

    def _schedule(self, args: Sequence[Any]) -> None:
        unfinished: dict[int, int] = {}
        started = 0
        while started < self._launch.blocks or self._running:
            while started < self._launch.blocks and len(unfinished) < self._launch.resident_blocks:
                unfinished[started] = self._start_block(started, args)
                started += 1
            has_moved = False
            for core, thread in self._turns():
                if core.waiting is not None and not core.waiting.is_over():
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
                        self._progress(started - len(unfinished), self._launch.blocks)
            if not has_moved:
                raise self._deadlock(self._launch.blocks - started)

    def _turns(self) -> list[tuple[Core, greenlet]]:
        turns = list(self._running.items())
        if self._seed:
            from random import Random

            Random(self._seed).shuffle(turns)
        return turns

    def _start_block(self, block: int, args: Sequence[Any]) -> int:
        cores = [Core(self._launch, block, False, sub_block) for sub_block in range(self._launch.vectors_per_block)]
        cores += [Core(self._launch, block, True, 0) for _ in range(self._launch.cubes_per_block)]
        for core in cores:
            if observers := [listener.observe(core) for listener in self._listeners]:
                core.observer, core.is_observed = reduce(ObserverPair, observers), True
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
            groups[core.waiting.what, core.waiting.site].append(core.number)
        places = [(site, f"{self._name_cores(cores)} {what}") for (what, site), cores in groups.items()]
        facts = [note for _, note in places[:4]]
        help = "every core must reach each barrier equally often, and every wait needs a set"
        if self._returned:
            facts.append(self._name_cores(sorted(self._returned), "has", "have") + " returned")
            calls = set(self._returned.values())
            if len(calls) == 1 and all(core.barriers for core in self._running):
                facts[-1] += f" after {min(calls)} SyncAll call" + "s" * (calls != {1})
        if near_misses := self._launch.flags.near_misses():
            places += near_misses
            facts += list(dict.fromkeys(note for _, note in near_misses))[:4]
            help = "a wait needs a set with its own id from every core of the mode; compare the ids and the modes"
        if unstarted:
            facts.append(f"{unstarted} of {self._launch.blocks} blocks cannot start until a core is free")
            help = f"blocks that wait for each other must fit the chip: launch at most {self._launch.resident_blocks}"
        return DeviceFault(Kind.DEADLOCK, "; ".join(facts), help, places)

    def _name_cores(self, numbers: Sequence[int], singular: str = "waits", plural: str = "wait") -> str:
        first = self._launch.core_label(numbers[0])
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
            with np.errstate(all="ignore"), suppress(CoreReturns):
                core.launch.kernel.entry(*self._args)
            core.finish()
        except DeviceFault as fault:
            raise self._locate(fault, fault) from fault.__cause__
        except (AscendrunError, MemoryError):
            raise
        except (Exception, SystemExit) as error:
            if is_debugger_quit(error) or isinstance(error, Terminated):
                raise
            raise self._locate(as_fault(error), error) from error

    def _locate(self, fault: DeviceFault, cause: BaseException) -> DeviceFault:
        fault.site = fault.site or self.core.site or raising_site(cause.__traceback__)
        fault.core_label = self.core.label
        return fault
