"""Cross-core flags: a counter per core and id, raised when a round of sets is complete."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Protocol

from ascendrun.device.soc import Soc
from ascendrun.device.steps.observer import Observer
from ascendrun.report.faults import Violation, illegal
from ascendrun.report.kinds import Kind, Severity
from ascendrun.report.site import Site

FLAG_IDS = 16
COUNTER_LIMIT = 15
ALL_OF_A_KIND, BOTH_VECTOR_CORES, CUBE_AND_VECTOR, CUBE_AND_ONE_VECTOR = 0, 1, 2, 4


class _Core(Protocol):
    soc: Soc
    number: int
    label: str
    block: int
    sub_block: int
    is_cube: bool
    observer: Observer

    def where(self) -> Site: ...
    def block_until(self, is_over: Callable[[], bool], what: str) -> None: ...


class _Launch(Protocol):
    def cores_of_kind(self, is_cube: bool) -> range: ...
    def cores_of_block(self, block: int) -> tuple[range, range]: ...


class Flags:
    def __init__(self, launch: _Launch) -> None:
        self._launch = launch
        # Sets that wait for the rest of their round, by round and then by core.
        self._rounds: dict[Hashable, dict[int, deque[tuple[Any, Site]]]] = defaultdict(dict)
        # A counter is kept as the rounds that nobody has waited for yet.
        self._counters: dict[tuple[int, int], deque[tuple[list[Any], Site]]] = defaultdict(deque)
        self.waits: dict[tuple[int, int], int] = defaultdict(int)

    def set(self, core: _Core, mode: int, pipe: int, flag_id: int) -> None:
        setters, targets = self._parties(core, mode, flag_id)
        site = core.where()
        sets = self._rounds[mode, flag_id, setters[0]]
        sets.setdefault(core.number, deque()).append((core.observer.set_flag(pipe), site))
        if len(sets) < len(setters):
            return
        tokens = [queue.popleft()[0] for queue in sets.values()]
        for number in [number for number, queue in sets.items() if not queue]:
            del sets[number]
        # In mode 4 the cube core tells its two partners apart by an id that is 16 higher.
        counter = flag_id % FLAG_IDS + (FLAG_IDS * core.sub_block if mode == CUBE_AND_ONE_VECTOR else 0)
        self._raise(core, counter, targets, tokens, site)

    def set_for(self, core: _Core, pipe: int, flag_id: int, targets: Sequence[int]) -> None:
        """For the library's replies. A chip raises the flag of both vector cores, and the other never looks at it."""
        self._raise(core, flag_id, targets, [core.observer.set_flag(pipe)], core.where())

    def _raise(self, core: _Core, counter: int, targets: Sequence[int], tokens: list[Any], site: Site) -> None:
        for target in targets:
            core.observer.raise_counter(target, counter, tokens, site)
            self._counters[target, counter].append((tokens, site))

    def wait(self, core: _Core, flag_id: int, what: str) -> None:
        counter = self._counters[core.number, flag_id]
        self.waits[core.number, flag_id] += 1
        core.block_until(lambda: bool(counter), f"{what} (call {self.waits[core.number, flag_id]})")
        core.observer.take_counter(flag_id, counter.popleft()[0])

    def _parties(self, core: _Core, mode: int, flag_id: int) -> tuple[Sequence[int], Sequence[int]]:
        """The cores whose sets make up a round, and the cores that it releases."""
        launch = self._launch
        cubes, vectors = launch.cores_of_block(core.block)
        if mode == ALL_OF_A_KIND:
            everyone = launch.cores_of_kind(core.is_cube)
            return everyone, everyone
        if mode == BOTH_VECTOR_CORES and not core.is_cube:
            return vectors, vectors
        if mode == CUBE_AND_VECTOR:
            return (cubes, vectors) if core.is_cube else (vectors, cubes)
        if mode == CUBE_AND_ONE_VECTOR and core.soc.arch.name == "950":
            return [core.number], (vectors[flag_id // FLAG_IDS :][:1] if core.is_cube else cubes)
        raise illegal(f"{core.soc.name} has no cross-core flag mode {mode} on {core.label}")

    def left_set(self) -> list[tuple[Violation, Site]]:
        """Sets that nothing waited for. Only meaningful once every core has returned."""
        unused = {(flag_id, rounds[-1][1]): None for (_, flag_id), rounds in self._counters.items() if rounds}
        for key, sets in self._rounds.items():
            assert isinstance(key, tuple)
            unused.update({(key[1], queue[-1][1]): None for queue in sets.values()})
        help = "match every set with a wait; a flag left set disturbs the next kernel"
        return [
            (
                Violation(
                    Kind.FLAG, f"cross-core flag {flag} is still set when the kernel ends", help, Severity.WARNING
                ),
                at,
            )
            for flag, at in unused
        ]
