"""One cube or vector core: its memories, registers and decoded steps."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

from ascendrun.device.enums import CUBE_CORE_PIPES, MEMORY_AT, VECTOR_CORE_PIPES, TPosition
from ascendrun.device.events import Events
from ascendrun.device.memory import Buffer, OnChipMemory
from ascendrun.device.observer import Announce, Observer, ignore_step
from ascendrun.device.region import Region
from ascendrun.device.step import FULL_MASK, Step, VectorMask, compile_effects
from ascendrun.device.tensors import LocalTensor
from ascendrun.dtypes import Array, DType
from ascendrun.errors import Unsupported
from ascendrun.report.faults import Violation, illegal
from ascendrun.report.python_stack import Scopes
from ascendrun.report.site import Site

if TYPE_CHECKING:
    from ascendrun.device.launch import Launch
    from ascendrun.device.pipe import TPipe

VECTOR_MASK = "vector mask"  # its name in `left_set`
_STEP_CACHE_LIMIT = 8192
_REGISTER_STATE_LIMIT = 64
_POLLS_PER_TURN = 1000


class Core:
    def __init__(self, launch: "Launch", block: int, is_cube: bool, sub_block: int) -> None:
        self.launch = launch
        self.soc = launch.soc
        self.block = block
        self.is_cube = is_cube
        self.sub_block = sub_block
        self.number = launch.core_number(block, is_cube, sub_block)
        self.label = launch.core_label(self.number)
        self.pipes = CUBE_CORE_PIPES if is_cube else VECTOR_CORE_PIPES
        self.observer = Observer()
        self.events = Events(self)
        self.tpipe: TPipe | None = None
        self.memories: dict[str, OnChipMemory] = {}
        self.tensors: dict[Hashable, LocalTensor] = {}
        self._static_buffers: dict[Hashable, Buffer] = {}

        # Set while a C++ call or a library call runs. Otherwise the Python stack tells where the kernel is.
        self.site: Site | None = None
        self.scopes = Scopes()
        self.mask: VectorMask = FULL_MASK
        self.chosen_mask = FULL_MASK  # what the kernel itself last set; instructions replace it as they go
        # Results that instructions leave for the scalar unit, such as the compare mask.
        self.results: dict[str, Any] = {}
        # Modes that change how instructions decode. Each state of them has its own cache of steps.
        self.registers: dict[str, Any] = {}
        self.steps: dict[Hashable, Step] = {}
        self._steps_by_registers = {frozenset(self.registers.items()): self.steps}
        self._announcers: dict[Hashable, Announce] = {}
        self.converted_operands: dict[Any, list[Any]] = {}  # of calls that have no step to be found by
        self.decoding_saw_data = False
        self.steps_follow_layout = False  # some of them keep scratch in the free part of UB
        # What to report if the kernel returns now, by the name of the state that it left set.
        self.left_set: dict[str, tuple[Violation, Site]] = {}

        self.waiting: tuple[Callable[[], bool], str, Site] | None = None
        self.barriers = 0  # calls of SyncAll
        self.polls = 0

    def where(self) -> Site:
        return self.site or self.scopes.current()

    def violate(self, violation: Violation) -> None:
        self.observer.violate(violation, self.where())

    def memory_at(self, position: TPosition) -> OnChipMemory:
        name = MEMORY_AT.get(position)
        if name is None:
            raise Unsupported(f"a buffer at position {position.name} is not simulated")
        if name not in self.memories:
            self.memories[name] = OnChipMemory(name, self.soc.arch.memory_bytes[name])
        return self.memories[name]

    def static_tensor(self, dtype: DType, position: TPosition, address: int, size: int) -> LocalTensor:
        """A tensor of `size` elements at an address that the kernel chose."""
        length = -(-size * dtype.bits // 256) * 32
        key = (position, address, length)
        if key not in self._static_buffers:
            if address < 0 or size < 0:
                raise illegal(f"a tensor of {size} elements is placed at address {address}; neither can be negative")
            buffer = Buffer(self.memory_at(position), position, address, length, self.where(), None)
            self._static_buffers[key] = buffer
            self.observer.add_buffer(buffer)
        return LocalTensor.at(self, self._static_buffers[key], address, dtype, size)

    def set_register(self, name: str, value: Hashable) -> None:
        """Set a mode, or with None put it back to its default."""
        if value is None:
            self.registers.pop(name, None)
        else:
            self.registers[name] = value
        if len(self._steps_by_registers) > _REGISTER_STATE_LIMIT:
            self._steps_by_registers.clear()
        self.steps = self._steps_by_registers.setdefault(frozenset(self.registers.items()), {})

    def peek(self, region: Region) -> Array:
        """On-chip values that decide what a step touches. A step that needed them is not reused."""
        self.decoding_saw_data = True
        return region.load()

    def accept(self, step: Step) -> Step:
        """Make a decoded step ready to run here."""
        if self._is_for_other_kind(step):
            if not self.launch.is_mixed:
                here, there = ("cube", "vector") if self.is_cube else ("vector", "cube")
                raise illegal(
                    f"{step.name} needs a {there} core, and this kernel runs on {here} cores only",
                    f"give the kernel a {there} or a mixed type",
                )
            # Both kinds of core run a mixed kernel's code, and the compiler drops the other kind's calls.
            step.announce, step.run = ignore_step, compile_effects(())
        else:
            step.announce, step.run = self._announcer(step), compile_effects(step.effects)
        return step

    def _announcer(self, step: Step) -> Announce:
        """Steps that differ only in a scalar, as in a loop over rows, look alike to observers and share one."""
        outline = step.outline()
        announce = self._announcers.get(outline) or self.observer.watch(step)
        if outline is not None:
            if len(self._announcers) >= _STEP_CACHE_LIMIT:
                self._announcers.clear()
            self._announcers[outline] = announce
        return announce

    def _is_for_other_kind(self, step: Step) -> bool:
        names = {region.memory.name for region, _ in step.regions() if not region.memory.is_global}
        return step.pipe not in self.pipes or (bool(names) and ("UB" in names) == self.is_cube)

    def remember(self, key: Hashable, step: Step) -> None:
        if len(self.steps) >= _STEP_CACHE_LIMIT:
            self.steps.clear()
        self.steps[key] = step

    def note_layout_change(self) -> None:
        """The TPipe gave out memory or took it back, which moves the free part of UB."""
        if self.steps_follow_layout:
            self.steps_follow_layout = False
            for steps in self._steps_by_registers.values():
                steps.clear()

    def execute(self, step: Step, site: Site, base: int) -> None:
        step.announce(site, base)
        step.run(base)
        if step.mask_after is not None:
            self.mask = step.mask_after

    def block_until(self, is_ready: Callable[[], bool], what: str) -> None:
        """Let the other cores run until the condition holds. `what` completes "core 0 waits ..."."""
        if not is_ready():
            self.waiting = (is_ready, what, self.where())
            self.launch.pause()
            self.waiting = None

    def note_poll(self) -> None:
        """A core that keeps looking at global memory may be spinning on it, so the others get a turn."""
        self.polls += 1
        if self.polls % _POLLS_PER_TURN == 0:
            self.launch.pause()

    def finish(self) -> None:
        """The kernel returned: report what it left behind."""
        if self.tpipe is not None:
            self.tpipe.destroy()
        self.events.report_pending()
        if self.mask != self.chosen_mask:
            self.left_set.pop(VECTOR_MASK, None)
        for violation, site in self.left_set.values():
            self.observer.violate(violation, site)

    def release(self) -> None:
        """Break the cycles that would keep the memories alive until a garbage collection."""
        for steps in self._steps_by_registers.values():
            steps.clear()
        self._announcers.clear()
        self.converted_operands.clear()
        self.tensors.clear()
        self.scopes.clear()
        self.memories.clear()
