"""What the object's calls do on a core that is no client of a server."""

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from ascendrun.device.engine.core import Core
from ascendrun.device.enums import FIX, MTE3, M
from ascendrun.device.matmul.cube_tiling import TCubeTiling
from ascendrun.device.matmul.engine import BatchCall, Engine
from ascendrun.device.matmul.server import JOIN_FLAG
from ascendrun.device.matmul.spec import OPEN, Spec
from ascendrun.device.matmul.steps import Cause
from ascendrun.device.matmul.tiles import count_of_tiles
from ascendrun.device.memory.tensors import BaseTensor, GlobalTensor, LocalTensor
from ascendrun.device.sync.cross_core_flags import CUBE_AND_VECTOR
from ascendrun.report.faults import illegal

_FLAG_THE_RESULT = (
    "the object's calls wait for nothing: after them set a cross-core flag on PIPE_FIX, "
    "and before them wait for one that the writer of A or B sets"
)


class Storing(NamedTuple):
    """How a call is asked to deliver C."""

    atomic: int = 0
    is_sequential: bool = False
    is_sync: bool = True
    wants_reply: bool = False
    is_fake: bool = False
    padding: tuple[int, int, int, int] | None = None  # rows, their length, and the gaps at the source and the target


class Role:
    """By default a call fails as one that only a vector core with a server has."""

    def __init__(self, core: Core, spec: Spec) -> None:
        self.core = core
        self.spec = spec

    def init(self, tiling: TCubeTiling | None) -> None:
        self.configure("Init", Engine.init, tiling)

    def configure(self, call: str, setter: Callable[..., None], *args: Any) -> None:
        """Record a setting."""

    def iterate(self, is_sync: bool, accumulates: bool, into: LocalTensor | None) -> bool:
        self.lacks("Iterate")

    def get_tensor_c(self, dst: BaseTensor, also: LocalTensor | None, how: Storing) -> None:
        self.lacks("GetTensorC")

    def iterate_all(self, dst: BaseTensor, how: Storing) -> None:
        self.lacks("IterateAll")

    def iterate_batch(self, dst: BaseTensor, counts: tuple[int, int] | None, call: BatchCall, how: Storing) -> None:
        self.lacks("IterateBatch")

    def iterate_n_batch(self, rounds: int, counts: tuple[int, int], call: BatchCall, how: Storing) -> None:
        self.lacks("IterateNBatch")

    def set_workspace(self, workspace: GlobalTensor) -> None:
        """Only a client has a use for it."""

    def next_tile(self, call: str) -> GlobalTensor:
        self.lacks(f"{call} that returns a tensor")

    def next_batch(self, counts: tuple[int, int], dst: LocalTensor | None) -> GlobalTensor:
        self.lacks("GetBatchTensorC")

    def start_fetch(self, dst: LocalTensor) -> None:
        self.lacks("AsyncGetTensorC")

    def await_fetch(self) -> None:
        self.lacks("WaitGetTensorC")

    def await_reply(self, call: str) -> None:
        self.lacks(call)

    def end(self) -> None:
        pass

    def lacks(self, call: str) -> NoReturn:
        raise illegal(f"{call} is only for a vector core whose Matmul object the cube core serves")


class Unregistered(Role):
    def configure(self, call: str, setter: Callable[..., None], *args: Any) -> None:
        if not self.core.is_cube:
            self.lacks(call)

    def lacks(self, call: str) -> NoReturn:
        help = "call REGIST_MATMUL_OBJ first; for the cube core alone, define ASCENDC_CUBE_ONLY or use MatmulImpl"
        raise illegal(f"{call} is called on a Matmul object that is not registered", help)


class Direct(Role):
    """On the cube core itself."""

    def __init__(self, core: Core, spec: Spec) -> None:
        super().__init__(core, spec)
        self._engine = Engine(core, spec)

    def configure(self, call: str, setter: Callable[..., None], *args: Any) -> None:
        for each in args:
            if isinstance(each, LocalTensor):
                each.require_memory(f"the tensor of {call} on a cube core", "L1")
        setter(self._engine, *args)

    def iterate(self, is_sync: bool, accumulates: bool, into: LocalTensor | None) -> bool:
        return self._engine.iterate(Cause("Iterate", _FLAG_THE_RESULT), accumulates, into)

    def get_tensor_c(self, dst: BaseTensor, also: LocalTensor | None, how: Storing) -> None:
        if also is not None or how.padding:
            self.lacks("this form of GetTensorC")
        self.core.launch.note_call("GetTensorC", M, True)
        if self.spec.c.memory != "L0C":  # there the tile is where the kernel wants it already
            self._engine.get_tensor_c(Cause("GetTensorC", _FLAG_THE_RESULT), dst, how.atomic, how.is_sequential)

    def iterate_all(self, dst: BaseTensor, how: Storing) -> None:
        """It ignores `sync`, and writes no sequence either."""
        cause, engine = Cause("IterateAll", _FLAG_THE_RESULT), self._engine
        if isinstance(dst, LocalTensor) and self.spec.c.memory == "L0C":
            while engine.iterate(cause, into=dst):
                dst = dst[engine.tile_size]
        else:
            engine.iterate_all(cause, dst, how.atomic, is_sequential=False, accumulates=False)

    def iterate_batch(self, dst: BaseTensor, counts: tuple[int, int] | None, call: BatchCall, how: Storing) -> None:
        if counts:
            self._engine.set_batch_num(*counts)
        self._engine.iterate_batch(Cause("IterateBatch", _FLAG_THE_RESULT), dst, call)

    def end(self) -> None:
        self._engine.end()


class Bystander(Role):
    """On the kind of core whose build leaves the work out. Some core of the other kind has to make the same calls."""

    def __init__(self, core: Core, spec: Spec) -> None:
        super().__init__(core, spec)
        self._tiling = spec.tiling_from(None)
        self._shape = (0, 0, 0)
        self._tiles_done = 0

    def configure(self, call: str, setter: Callable[..., None], *args: Any) -> None:
        if setter is Engine.init:
            self._tiling = t = self.spec.tiling_from(*args)
            self._shape = (t.single_core_m, t.single_core_n, t.single_core_k)
        elif setter is Engine.set_tail:
            m, n, k = (old if new == OPEN else new for old, new in zip(self._shape, args, strict=True))
            self._shape = (m, n, k)
        elif setter is Engine.set_input:
            self._tiles_done = 0

    def iterate(self, is_sync: bool, accumulates: bool, into: LocalTensor | None) -> bool:
        """MatmulImpl still counts its tiles on a vector core, so the kernel's loop runs there too."""
        self._drop("Iterate")
        self._tiles_done += 1
        return min(self._shape) > 0 and self._tiles_done <= count_of_tiles(self.spec, self._tiling, *self._shape)

    def get_tensor_c(self, dst: BaseTensor, also: LocalTensor | None, how: Storing) -> None:
        self._drop("GetTensorC")

    def iterate_all(self, dst: BaseTensor, how: Storing) -> None:
        self._drop("IterateAll")

    def iterate_batch(self, dst: BaseTensor, counts: tuple[int, int] | None, call: BatchCall, how: Storing) -> None:
        self._drop("IterateBatch")

    def _drop(self, call: str) -> None:
        self.core.drop(call, M)


class Retired(Bystander):
    """On a cube core that has served, and goes on in the caller of the function that registered the object."""

    def iterate_n_batch(self, rounds: int, counts: tuple[int, int], call: BatchCall, how: Storing) -> None:
        self._drop("IterateNBatch")

    def next_tile(self, call: str) -> GlobalTensor:
        return GlobalTensor()

    def next_batch(self, counts: tuple[int, int], dst: LocalTensor | None) -> GlobalTensor:
        return GlobalTensor()

    def start_fetch(self, dst: LocalTensor) -> None:
        self._drop("AsyncGetTensorC")

    def await_fetch(self) -> None:
        pass

    def await_reply(self, call: str) -> None:
        pass


class DualMaster(Role):
    """Both kinds of core run the kernel. The cube core computes when its vector cores have come as far."""

    def __init__(self, core: Core, spec: Spec, number: int) -> None:
        super().__init__(core, spec)
        self._number = number
        self._engine = Engine(core, spec)

    def configure(self, call: str, setter: Callable[..., None], *args: Any) -> None:
        if any(isinstance(each, LocalTensor) for each in args):
            self.lacks(f"{call} from a local tensor")
        if self.core.is_cube:
            setter(self._engine, *args)

    def iterate_all(self, dst: BaseTensor, how: Storing) -> None:
        core, flags = self.core, self.core.launch.flags
        if isinstance(dst, LocalTensor):
            self.lacks("IterateAll into a local tensor")
        if not core.is_cube:
            flags.set(core, CUBE_AND_VECTOR, MTE3, JOIN_FLAG)
            if how.is_sync:
                self.await_reply("IterateAll")
            return
        flags.wait(core, JOIN_FLAG, "in IterateAll for its vector cores")
        self._engine.iterate_all(Cause("IterateAll"), dst, how.atomic, is_sequential=False, accumulates=False)
        if how.is_sync or how.wants_reply:
            flags.set(core, CUBE_AND_VECTOR, FIX, self._number)
        self._engine.end()

    def await_reply(self, call: str) -> None:
        if not self.core.is_cube:
            self.core.launch.flags.wait(self.core, self._number, f"in {call} for the cube core")

    def lacks(self, call: str) -> NoReturn:
        raise illegal(f"{call} does not exist under enableMixDualMaster", "use IterateAll on global memory")
