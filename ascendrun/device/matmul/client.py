"""The object on a vector core of a mixed kernel. Its settings travel with the next request to the cube core."""

from collections.abc import Callable
from typing import Any, NoReturn

from ascendrun.device.declare.c_types import camel_case
from ascendrun.device.enums import MTE3, M
from ascendrun.device.matmul import batches
from ascendrun.device.matmul.config import CubeFormat
from ascendrun.device.matmul.cube_tiling import TCubeTiling
from ascendrun.device.matmul.engine import BatchCall, Engine
from ascendrun.device.matmul.roles import Role, Storing
from ascendrun.device.matmul.server import JOIN_FLAG, Link, Server
from ascendrun.device.matmul.spec import OPEN, Spec
from ascendrun.device.matmul.steps import Cause, Rows
from ascendrun.device.matmul.tiles import count_of_tiles
from ascendrun.device.matmul.transit import Transit, whole_blocks
from ascendrun.device.memory.spaces import round_up
from ascendrun.device.memory.tensors import BaseTensor, GlobalTensor, LocalTensor
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.device.sync.cross_core_flags import CUBE_AND_VECTOR
from ascendrun.report.faults import Violation, ignored, illegal
from ascendrun.report.kinds import Kind
from ascendrun.report.site import Site

_REPLIES = 14  # an asynchronous call answers for each of its first 13 results, and once for all the rest
_SENT_AT_ONCE = (Engine.init, Engine.set_org_shape, Engine.set_hf32, Engine.set_user_data)
# The server has no code for these unless its configuration says so.
_SWITCHES: dict[Callable[..., None], str] = {
    Engine.set_tail: "enable_set_tail",
    Engine.set_org_shape: "enable_set_org_shape",
    Engine.set_quant: "enable_quant_vector",
}
_ITERATE_MODES = {"Iterate": 0b11, "IterateAll": 0b11, "IterateBatch": 0b100, "IterateNBatch": 0b1000}
_BY_REQUEST = (
    "a request follows only its own core's earlier stores on MTE3; order any other core with SyncAll or a flag"
)
_REMEDIES = {
    "IterateAll": "pass waitIterateAll = true and call WaitIterateAll first; " + _BY_REQUEST,
    "IterateBatch": "pass waitIterateBatch = true and call WaitIterateBatch first; " + _BY_REQUEST,
    "IterateNBatch": "take each result with GetBatchTensorC, or call WaitIterateBatch first; " + _BY_REQUEST,
    "Iterate": "Iterate waits for nothing, and GetTensorC only for its own tile; " + _BY_REQUEST,
    "GetTensorC": "GetTensorC waits for its tile only if sync is true; " + _BY_REQUEST,
}
_Work = Callable[[Server, Engine], None]


class Client(Role):
    def __init__(self, link: Link, spec: Spec, number: int, tiling: TCubeTiling | None) -> None:
        super().__init__(link.core, spec)
        self._link, self._transit, self._number = link, Transit(link), number
        # With both operands shared, the first vector core speaks for the two.
        self._is_silent = spec.shares_both and self.core.sub_block == 1
        self._flag = 2 * number + (0 if spec.shares_both else self.core.sub_block)
        self._hearers = (0, 1) if spec.shares_both else (self.core.sub_block,)
        self._pending: dict[str, tuple[Callable[..., None], tuple[Any, ...]]] = {}
        self._lost: dict[str, tuple[str, Site]] = {}
        self._workspace: GlobalTensor | None = None
        self._was_sync = False
        self._tiles_done = self._results_taken = 0
        self._note_tiling(tiling)

    def _note_tiling(self, tiling: TCubeTiling | None) -> None:
        self._tiling = t = self.spec.tiling_from(tiling)
        self._shape = (t.single_core_m, t.single_core_n, t.single_core_k)

    def configure(self, call: str, setter: Callable[..., None], *args: Any) -> None:
        if setter in _SWITCHES and not getattr(self.spec.config, _SWITCHES[setter]):
            self.core.violate(ignored(call, f"the configuration's {camel_case(_SWITCHES[setter])} is false"))
        elif setter in _SENT_AT_ONCE:
            if setter is Engine.init:
                self._note_tiling(*args)
                args = (self._tiling,)
            self._post(call, lambda server, engine: setter(engine, *args))
        elif setter is Engine.disable_bias:
            self._pending.pop("SetBias", None)
        else:
            if setter is Engine.set_tail:
                m, n, k = (old if new == OPEN else new for old, new in zip(self._shape, args, strict=True))
                if (m, n, k) == self._shape and not self._lost:
                    return
                self._shape = (m, n, k)
            elif setter is Engine.set_input and isinstance(args[1], LocalTensor) and args[1].memory.name == "UB":
                args = (args[0], self._transit.send(Cause(call), args[0], args[1]), args[2])
            self._pending[call] = (setter, args)

    def set_workspace(self, workspace: GlobalTensor) -> None:
        self._workspace = workspace

    def _post(self, call: str, work: _Work, *, holds: bool = False, alternates: bool = False) -> None:
        """Only the request that starts a product takes the settings along."""
        for setting in self._pending:
            self._lost[setting] = (call, self.core.where())
            if holds:
                self.core.violate(ignored(setting, "the product has started", "call it before the first Iterate"))
        self._pending = {}
        if not self._is_silent:
            number = self._number
            self._link.post(lambda server: work(server, server.engine(number)), holds=holds, alternates=alternates)

    @property
    def _has_new_operands(self) -> bool:
        return "SetTensorA" in self._pending or "SetTensorB" in self._pending

    def _start(self, call: str, work: _Work, *, holds: bool = False, alternates: bool = False) -> None:
        """Post a product, with the settings since the last request. A bias lasts for one product only."""
        self.core.launch.note_call(call, M, False)
        if not self.spec.config.iterate_mode & _ITERATE_MODES[call]:
            raise illegal(f"the configuration's iterateMode leaves {call} out, so the cube core would never answer")
        settings = self._pending if self._has_new_operands else {}
        for setting, (spoiler, site) in self._lost.items():
            if setting not in settings:
                message = f"{setting} has no effect on this {call}, since a later {spoiler} dropped it"
                places = [(site, "a request of its own")]
                self.core.violate(Violation(Kind.ILLEGAL_OPERAND, message, f"call {spoiler} first", places=places))
        self._pending, self._lost, self._tiles_done, self._results_taken = {}, {}, 1, 0

        def apply_and_work(server: Server, engine: Engine) -> None:
            if settings:
                engine.disable_bias()
            for setter, args in settings.values():
                setter(engine, *(server.own(each) if isinstance(each, LocalTensor) else each for each in args))
            work(server, engine)

        self._post(call, apply_and_work, holds=holds, alternates=alternates)

    def _reply(self, server: Server) -> None:
        server.reply(self._flag, self._hearers)

    def await_reply(self, call: str) -> None:
        asked = "; only a call that is told to wait gets one" if call.startswith("Wait") else ""
        self.core.launch.flags.wait(self.core, self._flag, f"in {call} for the cube core's reply{asked}")

    def _cause(self, call: str, is_sync: bool) -> Cause:
        return Cause(call, _BY_REQUEST if is_sync and call != "Iterate" else _REMEDIES[call])

    def iterate(self, is_sync: bool, accumulates: bool, into: LocalTensor | None) -> bool:
        if into is not None or self.spec.shares_both:
            self.lacks("Iterate into L0C" if into is not None else "Iterate with both operands shared")
        cause, is_first = self._cause("Iterate", is_sync), self._has_new_operands
        if not is_first:
            if not self._tiles_done:
                raise illegal("Iterate is called before SetTensorA")
            self._tiles_done += 1
            if self._tiles_done > count_of_tiles(self.spec, self._tiling, *self._shape):
                return False

        def compute_one(server: Server, engine: Engine) -> None:
            engine.iterate(cause, accumulates)

        def compute_all(server: Server, engine: Engine) -> None:
            count = 0
            while engine.iterate(cause, accumulates):
                engine.get_tensor_c(cause, workspace, 0, True, count * self._slot_size)
                count += 1
                self._report_progress(server, count)
            self._report_rest(server, count)
            engine.end()

        if is_first:
            workspace = GlobalTensor() if is_sync else self._require_workspace("an asynchronous Iterate")
            self._was_sync = is_sync
            self._start("Iterate", compute_one if is_sync else compute_all, holds=is_sync)
        elif is_sync:
            self._post("Iterate", compute_one, holds=True)
        return True

    @property
    def _slot_size(self) -> int:
        return self._tiling.base_m * self._tiling.base_n

    def _report_progress(self, server: Server, count: int) -> None:
        if count < _REPLIES:
            self._reply(server)

    def _report_rest(self, server: Server, count: int) -> None:
        if count >= _REPLIES:
            self._reply(server)

    def _require_workspace(self, user: str) -> GlobalTensor:
        if self._workspace is None:
            raise illegal(f"{user} has nowhere to keep its results", "call SetWorkspace first")
        return self._workspace

    def _await_result(self, call: str) -> int:
        """Of an asynchronous call. Returns the result's number."""
        if self._was_sync:
            raise illegal(f"this form of {call} follows an asynchronous call, and the last one was synchronous")
        self._results_taken += 1
        if self._results_taken <= _REPLIES:
            self.await_reply(call)
        return self._results_taken - 1

    def next_tile(self, call: str) -> GlobalTensor:
        tile = self._require_workspace(call)[self._await_result(call) * self._slot_size]
        tile.size = self._slot_size
        return tile

    def start_fetch(self, dst: LocalTensor) -> None:
        self._transit.fetch(Cause("AsyncGetTensorC"), dst, self.next_tile("AsyncGetTensorC"), self._rows(dst))

    def await_fetch(self) -> None:
        self._transit.await_fetched()

    def get_tensor_c(self, dst: BaseTensor, also: LocalTensor | None, how: Storing) -> None:
        self.core.launch.note_call("GetTensorC", M, False)
        cause = self._cause("GetTensorC", how.is_sync)
        if not self._was_sync:
            if not isinstance(dst, LocalTensor):
                raise illegal("GetTensorC into global memory follows a synchronous Iterate, and there was none")
            self._transit.fetch(cause, dst, self.next_tile("GetTensorC"), self._rows(dst, how.padding))
            return self.await_fetch()
        if not self.spec.config.enable_get_tensor_c:
            raise illegal("the configuration's enableGetTensorC is false, so the cube core would never answer")
        if isinstance(dst, LocalTensor) and dst.memory.name == "UB" and self.spec.c.memory != "UB":
            message = f"GetTensorC does not fill a tensor in UB, since C is declared at {self.spec.c.position.name}"
            raise illegal(message, "declare C at position VECIN")

        def work(server: Server, engine: Engine, target: BaseTensor) -> None:
            engine.get_tensor_c(cause, target, how.atomic, how.is_sequential)

        padding = how.padding and (*how.padding[:2], 0, 0)
        how = how._replace(is_sync=how.is_sync or isinstance(dst, LocalTensor), padding=padding)
        self._deliver(cause, dst, how, work, lambda work: self._post("GetTensorC", work, holds=True))
        if also is not None and isinstance(dst, GlobalTensor):
            self._transit.fetch(cause, also, dst, self._rows(also))
            self.await_fetch()

    def iterate_all(self, dst: BaseTensor, how: Storing) -> None:
        core, spec, cause = self.core, self.spec, self._cause("IterateAll", how.is_sync)
        if how.is_fake and not (spec.a.ib_share or spec.b.ib_share):
            raise illegal("fakeMsg is for an object with ibShare")

        def work(server: Server, engine: Engine, target: BaseTensor) -> None:
            if how.is_fake:
                return
            if spec.shares_both:
                server.core.launch.flags.wait(server.core, JOIN_FLAG, "in IterateAll for both of its vector cores")
            engine.iterate_all(cause, target, how.atomic, how.is_sequential, accumulates=False)

        def post(work: _Work) -> None:
            self._start("IterateAll", _then_end(work), alternates=spec.a.ib_share != spec.b.ib_share)
            if spec.shares_both:
                core.launch.flags.set(core, CUBE_AND_VECTOR, MTE3, JOIN_FLAG)

        self._deliver(cause, dst, how._replace(wants_reply=how.wants_reply or how.is_fake), work, post)
        self._was_sync = how.is_sync

    def iterate_batch(self, dst: BaseTensor, counts: tuple[int, int] | None, call: BatchCall, how: Storing) -> None:
        if counts is None:
            self.lacks("IterateBatch without the numbers of matrices")
        cause = self._cause("IterateBatch", how.is_sync)

        def work(server: Server, engine: Engine, target: BaseTensor) -> None:
            engine.set_batch_num(*counts)
            engine.iterate_batch(cause, target, call)

        self._deliver(cause, dst, how, work, lambda work: self._start("IterateBatch", work))
        self._was_sync = how.is_sync

    def _deliver(
        self,
        cause: Cause,
        dst: BaseTensor,
        how: Storing,
        work: Callable[[Server, Engine, BaseTensor], None],
        post: Callable[[_Work], None],
    ) -> None:
        """Have the cube write C, and wait if the call does. A tensor in UB is then filled whole."""
        in_ub = isinstance(dst, LocalTensor) and dst.memory.name == "UB"
        if in_ub and (how.atomic or not how.is_sync):
            raise illegal(f"{cause.name} into UB is synchronous, and not atomic")
        target, reach = self._transit.room("C", dst) if isinstance(dst, LocalTensor) and in_ub else dst, [0]

        def work_and_reply(server: Server, engine: Engine) -> None:
            engine.reach = 0
            work(server, engine, server.own(target) if isinstance(target, LocalTensor) else target)
            reach[0] = engine.reach
            if how.is_sync or how.wants_reply:
                self._reply(server)

        post(work_and_reply)
        if how.is_sync:
            self.await_reply(cause.name)
        if isinstance(dst, LocalTensor) and isinstance(target, GlobalTensor):
            self._transit.receive(cause, dst, target, self._rows(dst, how.padding, reach[0]))

    def _rows(self, dst: LocalTensor, padding: tuple[int, ...] | None = None, written: int | None = None) -> Rows:
        size, t = dst.dtype.itemsize, self._tiling
        count, per_block = whole_blocks(dst) // size, BLOCK_BYTES // size
        if padding:
            height, width, source_gap, gap = padding
            return Rows(height, width, width + source_gap // size, round_up(width, per_block) + gap * per_block)
        if self.spec.c.format is CubeFormat.ND_ALIGN:
            height, width, pitch = t.single_core_m, t.single_core_n, round_up(t.single_core_n, per_block)
            if self.spec.is_batched:  # the cube has padded the rows already
                return Rows(count // (height * pitch) * height, width, pitch, pitch)
            return Rows(height, width, width, pitch)
        valid = count if written is None else min(written // size, count)
        return Rows(1, valid, valid, count, count - valid)

    def iterate_n_batch(self, rounds: int, counts: tuple[int, int], call: BatchCall, how: Storing) -> None:
        if not self.spec.config.is_n_batch:
            raise illegal("IterateNBatch does nothing unless the configuration has isNBatch")
        spec, cause = self.spec, self._cause("IterateNBatch", how.is_sync)
        workspace, (a, b, c) = self._require_workspace("IterateNBatch"), batches.axes_of(self._tiling)
        results, is_awaited = self._results_of(counts), how.is_sync or how.wants_reply

        def work(server: Server, engine: Engine) -> None:
            engine.set_batch_num(*counts)
            for done in range(rounds):
                in_a, in_b = (
                    batches.start_of_round(*each)
                    for each in ((spec.a, a, done * counts[0]), (spec.b, b, done * counts[1]))
                )
                dst = workspace[batches.start_of_round(spec.c, c, done * results)]
                engine.iterate_batch(cause, dst, call, (in_a, in_b, done * results * c.d))
                if not is_awaited:
                    self._report_progress(server, done + 1)
            self._report_rest(server, _REPLIES if is_awaited else rounds)

        self._start("IterateNBatch", work)
        if how.is_sync:
            self.await_reply("IterateNBatch")
        self._was_sync = how.is_sync

    def _results_of(self, counts: tuple[int, int]) -> int:
        return max(counts) // batches.summed_groups(self.spec, self._tiling)

    def next_batch(self, counts: tuple[int, int], dst: LocalTensor | None) -> GlobalTensor:
        c, t, workspace = self.spec.c, self._tiling, self._require_workspace("GetBatchTensorC")
        done, size = self._await_result("GetBatchTensorC"), t.single_core_m * t.single_core_n
        if dst is None:
            batch = workspace[done * max(counts) * size]
            batch.size = max(counts) * size
            return batch
        results, axes = self._results_of(counts), batches.axes_of(t)[2]._replace(d=t.single_core_n)
        batch, width = workspace[batches.start_of_round(c, axes, done * results)], batches.aligned(c, t.single_core_n)
        if c.layout in batches.INTERLEAVED:
            rows = Rows(t.single_core_m, results * width, *[batches.row_length(c, axes)] * 2)
        else:
            rows = Rows(1, *[results * t.single_core_m * width] * 3)
        self._transit.fetch(Cause("GetBatchTensorC"), dst, batch, rows)
        self.await_fetch()
        return batch

    def end(self) -> None:
        if self._was_sync:
            self._post("End", lambda server, engine: engine.end())

    def lacks(self, call: str) -> NoReturn:
        raise illegal(f"{call} does not exist on a vector core whose Matmul object the cube core serves")


def _then_end(work: _Work) -> _Work:
    def work_and_end(server: Server, engine: Engine) -> None:
        work(server, engine)
        engine.end()

    return work_and_end
