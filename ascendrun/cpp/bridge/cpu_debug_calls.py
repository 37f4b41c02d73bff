"""The calls of include/ascendrun/cpu_debug.h. Each is the method of its name."""

from collections.abc import MutableSet
from dataclasses import dataclass

from ascendrun.cpp.bridge.shared_memory import SharedMemory
from ascendrun.device.enums import CORES_PER_BLOCK, KernelType
from ascendrun.device.isa.scalar.workspace import SYSTEM_WORKSPACE_BYTES
from ascendrun.device.memory.spaces import Allocation
from ascendrun.device.memory.tensors import GlobalAddress
from ascendrun.errors import BadInput, Unsupported
from ascendrun.report.site import Site
from ascendrun.runtime import Runtime

_MIX_MODE, _AIC_MODE, _AIV_MODE, _MIX_AIC_1_1 = range(4)  # values of KernelMode


@dataclass
class CpuRun:
    """One ICPU_RUN_KF."""

    blocks: int
    site: Site
    system_workspace: GlobalAddress
    has_launched: bool = False
    is_device_code: bool = False  # its function has called the device outside any kernel


class CpuDebugCalls:
    def __init__(self, runtime: Runtime, nameless: MutableSet[Allocation], has_cube_code: bool) -> None:
        self.shared = SharedMemory(runtime)
        self.run: CpuRun | None = None
        self.key = 0
        self._mode = _MIX_MODE
        self._nameless = nameless
        self._has_cube_code = has_cube_code

    def gm_alloc(self, site: Site, size: int) -> int:
        self._nameless.add(allocation := self.shared.allocate(size, "", site))
        return allocation.address

    def gm_free(self, site: Site, pointer: int) -> None:
        self.shared.free(pointer, site)

    def set_kernel_mode(self, site: Site, mode: int) -> None:
        self._mode = mode

    def set_tiling_key(self, site: Site, key: int) -> None:
        self.key = key

    def begin_cpu_run(self, site: Site, blocks: int) -> None:
        if self.run:
            raise BadInput("ICPU_RUN_KF is used inside the function of another")
        workspace = self.shared.allocate(SYSTEM_WORKSPACE_BYTES, "the system's workspace", site)
        self.run = CpuRun(blocks, site, GlobalAddress(workspace))

    def launches_itself(self, site: Site, name: str) -> bool:
        assert self.run
        if not self.run.has_launched and (self._mode == _AIC_MODE or self._has_cube_code):
            raise Unsupported(f"ICPU_RUN_KF of {name}, which has cube code but no __global__ mark, is not simulated")
        return not self.run.has_launched

    def end_cpu_run(self, site: Site) -> None:
        assert self.run
        self.shared.free(self.run.system_workspace.allocation.address, site)
        self.run = None

    def cores_for(self, name: str, own: KernelType) -> KernelType:
        """A mode picks among the cores that a kernel has. It never adds others, as a chip would not."""
        cubes, vectors = CORES_PER_BLOCK[own]
        if (self._mode == _AIV_MODE and not vectors) or (self._mode == _AIC_MODE and not cubes):
            mode, kind = ("AIV_MODE", "cube") if cubes else ("AIC_MODE", "vector")
            raise BadInput(f"the kernel mode is {mode}, but {name} runs only on {kind} cores")
        chosen = {_AIV_MODE: KernelType.MIX_AIV_1_0, _AIC_MODE: KernelType.MIX_AIC_1_0}
        return (chosen | {_MIX_AIC_1_1: KernelType.MIX_AIC_1_1}).get(self._mode, own) if cubes and vectors else own
