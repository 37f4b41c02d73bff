"""What tiling code asks about the chip and the library. Each call is the method of its name."""

from typing import Any

from ascendrun.cpp.bridge.row_calls import as_parameter
from ascendrun.device.declare.c_types import Passed
from ascendrun.device.declare.table import load_families
from ascendrun.device.memory.spaces import ceil_div
from ascendrun.device.soc import MIB
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind
from ascendrun.report.site import Site
from ascendrun.runtime import Runtime

_SYSTEM_WORKSPACE_BYTES = 16 * MIB


class PlatformCalls:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def platform_figure(self, site: Site, name: str) -> int:
        soc = self._runtime.soc
        figures = {**soc.arch.memory_bytes, "UB": soc.arch.tiling_ub_bytes, "L2": soc.l2_bytes, "GM": soc.gm_bytes}
        figures |= {"cube_cores": soc.cube_cores, "vector_cores": soc.vector_cores}
        return (figures | {"system_workspace": _SYSTEM_WORKSPACE_BYTES}).get(name, 0)

    def blocks_for_slices(self, site: Site, slices: int, cube_cores: int, vector_cores: int) -> int:
        return ceil_div(slices, vector_cores // cube_cores) if 0 < cube_cores <= vector_cores else slices

    def query(self, site: Site, name: str, number: int, *sent: Any) -> Any:
        from ascendrun.device.library.forms.host_queries import QUERIES

        load_families()
        query, soc = QUERIES[name][number], self._runtime.soc
        inputs = zip((ctype for _, ctype in query.inputs), sent, strict=True)
        answer = query.function(*(soc if c.kind is Passed.PLATFORM else as_parameter(c, value) for c, value in inputs))
        if query.tiling:
            return answer.to_bytes()
        return (answer,) if query.outputs and not isinstance(answer, tuple) else answer

    def tiling_does_not_fit(self, site: Site, size: int, room: int) -> None:
        message = f"SaveToBuffer has {size} bytes of tiling data and room for {room}, so it writes nothing"
        self._runtime.report.add(Violation(Kind.ILLEGAL_OPERAND, message), site)
