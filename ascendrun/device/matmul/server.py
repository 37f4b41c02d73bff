"""In a mixed kernel the cube core serves the requests of its block's vector cores, one at a time."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ascendrun.device.engine.core import Action, Core
from ascendrun.device.enums import FIX, MTE1, MTE2, MTE3, S
from ascendrun.device.matmul.engine import Engine
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import LocalBuffer
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.steps.step import Step
from ascendrun.report.faults import DeviceFault, Violation
from ascendrun.report.kinds import Kind, Severity
from ascendrun.report.site import Site

START_FLAG, JOIN_FLAG = 15, 9
_QUEUE_LENGTH = 64
_SENT = (MTE3, S)
_LEFT_OPEN = Violation(
    Kind.LEAK,
    "Iterate is not followed by End, so the cube core serves no other vector core until this one returns",
    "call End after the last GetTensorC",
    Severity.WARNING,
)


class Request(NamedTuple):
    work: Callable[["Server"], None] | None  # none to leave
    site: Site
    token: Any
    holds: bool = False  # afterwards the server listens to this vector core alone
    alternates: bool = False  # the vector cores must take turns with these


class Mailbox:
    """What the cores of one block share."""

    def __init__(self, vectors: int) -> None:
        self.queues: list[deque[Request]] = [deque() for _ in range(vectors)]
        self.served = [0] * vectors

    @staticmethod
    def of(core: Core) -> "Mailbox":
        shared, key = core.launch.library_state, (Mailbox, core.block)
        return shared.get(key) or shared.setdefault(key, Mailbox(core.launch.vectors_per_block))  # type: ignore[no-any-return]


class Link:
    """A vector core's end. A request is a copy on MTE3, so it follows the core's earlier stores and nothing else."""

    def __init__(self, core: Core) -> None:
        self.core = core
        self.posted = 0
        self._mailbox = Mailbox.of(core)
        self._queue = self._mailbox.queues[core.sub_block]
        self._event_id = core.events.allocate_id(_SENT)
        self._held_at: Site | None = None
        self._has_left = False
        core.events.set(_SENT, self._event_id)
        core.relay = self._relay
        core.forget_actions()
        core.at_return.append(self.leave)

    @property
    def served(self) -> int:
        return self._mailbox.served[self.core.sub_block]

    def post(self, work: Callable[["Server"], None] | None, *, holds: bool = False, alternates: bool = False) -> None:
        core, observer = self.core, self.core.observer
        if self._has_left:
            message = "the Matmul object is used after the scope of REGIST_MATMUL_OBJ, when the cube core has gone"
            raise DeviceFault(Kind.DEADLOCK, message, "register it in the kernel's own function")
        core.block_until(lambda: len(self._queue) < _QUEUE_LENGTH, "for room among its requests to the cube core")
        core.events.wait(_SENT, self._event_id)
        observer.wait(MTE3, observer.signal(S))
        observer.barrier(MTE3)
        self._queue.append(Request(work, core.where(), observer.set_flag(MTE3), holds, alternates))
        self.posted += 1
        self._held_at = (self._held_at or core.where()) if holds else None
        if work is not None:
            core.events.set(_SENT, self._event_id)

    def leave(self) -> None:
        if self._held_at is not None and len(self._mailbox.queues) > 1:
            self.core.observer.violate(_LEFT_OPEN, self._held_at)
        self.post(None)
        self._has_left, self.core.relay = True, None

    def _relay(self, step: Step) -> Action:
        """A copy into L1 is a request too."""
        return lambda site, base: self.post(lambda server: server.copy_in(step, base))


class Server:
    def __init__(self, core: Core, engines: Sequence[Sequence[Engine]]) -> None:
        """There is an engine for each object and each vector core."""
        self.core = core
        self.client = 0
        self._engines = engines
        self._mailbox = Mailbox.of(core)
        self._holder: int | None = None
        self._last_turn = 1
        self._takes_turns = any(each[0].spec.a.ib_share or each[0].spec.b.ib_share for each in engines)
        self._buffers: dict[LocalBuffer | None, LocalBuffer | None] = {None: None}
        self._copies: dict[Step, Action] = {}

    def engine(self, number: int) -> Engine:
        return self._engines[number][self.client]

    def serve(self) -> None:
        core, queues = self.core, self._mailbox.queues
        present, site = len(queues), core.site
        self.client = len(queues) - 1
        while present:
            core.block_until(lambda: self._next_client() is not None, self._awaited())
            self.client = client = self._next_client() or 0
            request = queues[client].popleft()
            core.site = request.site
            core.observer.serve(None if self._takes_turns else core.launch.core_number(core.block, False, client))
            core.observer.take_counter(None, [request.token])
            if request.work is None:
                present -= 1
                for engines in self._engines:  # one that lacks its End has been reported
                    engines[client].end()
            else:
                request.work(self)
            core.site = site
            self._mailbox.served[client] += 1
            self._holder = client if request.holds else None
            self._last_turn = client if request.alternates else self._last_turn
        core.observer.serve(None)
        del core.launch.library_state[Mailbox, core.block]

    def _next_client(self) -> int | None:
        queues = self._mailbox.queues
        in_turn = [(self.client + 1 + step) % len(queues) for step in range(len(queues))]
        for client in in_turn if self._holder is None else [self._holder]:
            if queues[client] and not (queues[client][0].alternates and client == self._last_turn):
                return client
        return None

    def _awaited(self) -> str:
        if self._holder is not None:
            return "for the End of an Iterate, and serves no other vector core until then"
        if any(engines[0].spec.a.ib_share != engines[0].spec.b.ib_share for engines in self._engines):
            return "for a request; with ibShare the two vector cores must call IterateAll in turn"
        return "for a request, or for each vector core to pass REGIST_MATMUL_OBJ and return"

    def reply(self, flag_id: int, clients: Sequence[int]) -> None:
        vectors = self.core.launch.cores_of_block(self.core.block)[1]
        self.core.launch.flags.set_for(
            self.core, FIX, flag_id, [vectors[each] for each in clients if each < len(vectors)]
        )

    def own(self, tensor: LocalTensor) -> LocalTensor:
        """The tensor in this core's L1 that a vector core's stands for."""
        buffer = self._own_buffer(tensor.buffer)
        assert buffer is not None
        return LocalTensor.at(self.core, buffer, tensor.start, tensor.dtype, tensor.size)

    def copy_in(self, step: Step, base: int) -> None:
        core = self.core
        if step not in self._copies:
            effects = [
                each.placed(each.dst and self._own_region(each.dst), each.sources, each.compute, each.flow, ())
                for each in step.effects
            ]
            self._copies[step] = core.accept(step.with_effects(effects))
        self._copies[step](core.where(), base)
        core.observer.wait(MTE1, core.observer.signal(MTE2))

    def _own_region(self, region: Region) -> Region:
        return region.placed(self.core.memory_named("L1"), self._own_buffer(region.buffer))

    def _own_buffer(self, buffer: LocalBuffer | None) -> LocalBuffer | None:
        if buffer is not None and buffer not in self._buffers:
            core, size = self.core, buffer.end - buffer.start
            self._buffers[buffer] = LocalBuffer(
                core.memory_named("L1"), buffer.position, buffer.start, size, buffer.site
            )
            taken = core.tpipe.used_bytes("L1") if core.tpipe else 0
            if buffer.start < taken:
                message = f"a buffer at L1 byte {buffer.start:,} lies in the {taken:,} bytes that the Matmul object has"
                help = "leave room for it with the tiling's SetBufferSpace, and take it from a TSCM queue"
                core.violate(Violation(Kind.CAPACITY, message, help, places=[(buffer.site, "the buffer")]))
        return self._buffers[buffer]
