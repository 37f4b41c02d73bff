"""REGIST_MATMUL_OBJ: it gives each object its role on this core, and makes the cube core a server."""

from typing import Protocol

from ascendrun.device.engine.core import Core
from ascendrun.device.enums import MTE3
from ascendrun.device.isa.scalar.workspace import SYSTEM_WORKSPACE_BYTES
from ascendrun.device.matmul.client import Client
from ascendrun.device.matmul.cube_tiling import TCubeTiling
from ascendrun.device.matmul.engine import Engine
from ascendrun.device.matmul.roles import DualMaster, Retired, Role
from ascendrun.device.matmul.server import JOIN_FLAG, START_FLAG, Link, Server
from ascendrun.device.matmul.spec import Spec
from ascendrun.device.memory.spaces import NOWHERE
from ascendrun.device.memory.tensors import GlobalAddress
from ascendrun.device.sync.cross_core_flags import CUBE_AND_VECTOR
from ascendrun.report.faults import dubious, illegal

MAX_OBJECTS = 4


class Registrant(Protocol):
    spec: Spec
    role: Role
    is_served: bool


Entries = list[tuple[Registrant, TCubeTiling | None]]


def register(core: Core, workspace: GlobalAddress | None, entries: Entries) -> bool:
    """Returns whether the core leaves the function here: the server when it is done, or an idle vector core."""
    first = entries[0][0]
    if not first.is_served:
        for each, tiling in entries if core.is_cube or not core.launch.is_mixed else ():
            each.role.init(tiling)
        if not core.launch.cubes_per_block:
            raise illegal("a cube-only Matmul object is registered, and this kernel runs on vector cores only")
        return not core.is_cube
    _check(core, entries)
    if first.spec.config.enable_mix_dual_master:
        _reserve_flags(core, [*range(len(entries)), JOIN_FLAG])
        for number, (each, tiling) in enumerate(entries):
            each.role = DualMaster(core, each.spec, number)
            each.role.init(tiling)
        return False
    if core.is_cube:
        _serve(core, entries)
    else:
        _connect(core, workspace, entries)
    return core.is_cube


def _check(core: Core, entries: Entries) -> None:
    if not core.launch.is_mixed:
        kind = "cube" if core.is_cube else "vector"
        message = f"the Matmul object joins a cube core and vector cores, and this kernel has {kind} cores only"
        raise illegal(
            message, "make the kernel mixed; for cube cores alone, define ASCENDC_CUBE_ONLY before the #include"
        )
    if len(entries) > MAX_OBJECTS:
        raise illegal(f"{len(entries)} Matmul objects are registered, and a kernel may have {MAX_OBJECTS}")
    if len({(each.spec.config.enable_mix_dual_master, each.spec.shares_both) for each, _ in entries}) > 1:
        raise illegal("enableMixDualMaster, and ibShare on both A and B, must be the same for all Matmul objects")


def _reserve_flags(core: Core, flag_ids: list[int]) -> None:
    core.reserved_flags |= dict.fromkeys(flag_ids, core.where())


def _serve(core: Core, entries: Entries) -> None:
    engines = []
    for each, tiling in entries:
        engines.append([Engine(core, each.spec, client) for client in range(core.launch.vectors_per_block)])
        for engine in engines[-1] if tiling or each.spec.static_tiling else ():
            engine.init(tiling)
        each.role = Retired(core, each.spec)
    core.launch.flags.set(core, CUBE_AND_VECTOR, MTE3, START_FLAG)
    Server(core, engines).serve()


def _connect(core: Core, workspace: GlobalAddress | None, entries: Entries) -> None:
    if workspace and workspace.allocation is not NOWHERE:
        room = workspace.allocation.requested - workspace.offset
        if room < SYSTEM_WORKSPACE_BYTES:
            message = (
                f"the Matmul object's workspace has {room:,} bytes, and the system's part is {SYSTEM_WORKSPACE_BYTES:,}"
            )
            core.violate(
                dubious(message, "add GetLibApiWorkSpaceSize() to its size: on a chip, requests pass through it")
            )
    link = Link(core)
    _reserve_flags(core, [*range(2 * len(entries)), *[JOIN_FLAG] * entries[0][0].spec.shares_both])
    for number, (each, tiling) in enumerate(entries):
        each.role = Client(link, each.spec, number, tiling)
    core.launch.flags.wait(core, START_FLAG, "for the cube core to reach REGIST_MATMUL_OBJ")
