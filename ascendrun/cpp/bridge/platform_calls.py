"""What tiling code asks about the chip and the library. Each call is the method of its name."""

from collections.abc import Sequence
from typing import Any

from ascendrun.cpp.bridge.row_calls import as_parameter
from ascendrun.device.declare.c_types import Passed
from ascendrun.device.declare.table import load_families
from ascendrun.device.memory.spaces import ceil_div
from ascendrun.device.soc import A2, MIB, REPEAT_BYTES, Soc
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind
from ascendrun.report.site import Site
from ascendrun.runtime import Runtime

_NO_ANSWER = 2**32 - 1


def chip_figures(soc: Soc) -> dict[str, int]:
    """The memories' whole sizes, and the rest of what host code can ask."""
    is_a2 = soc.arch is A2
    return {
        **soc.arch.memory_bytes,
        **{"L2": soc.l2_bytes, "GM": soc.gm_bytes, "cube_cores": soc.cube_cores, "vector_cores": soc.vector_cores},
        **{"arch": soc.arch.number, "is_virtual": 0, "vector_register": 0 if is_a2 else REPEAT_BYTES},
        **{"tiling_UB": soc.arch.tiling_ub_bytes, "tiling_L1": soc.arch.tiling_l1_bytes},
        **{"GM_rate": soc.arch.gm_rate, "L2_rate": soc.arch.l2_rate},
        **{"system_workspace": 16 * MIB, "group_workspace": MIB if is_a2 else _NO_ANSWER},
    }


def blocks_for_slices(slices: int, cube_cores: int, vector_cores: int) -> int:
    if not 0 < cube_cores <= vector_cores:
        return slices
    ratio = vector_cores // cube_cores
    blocks = ceil_div(slices, ratio)
    return 0 if ratio == 2 and blocks > cube_cores else blocks  # a mixed kernel's blocks must all run at once


def library_query(soc: Soc, name: str, number: int, sent: Sequence[Any]) -> Any:
    from ascendrun.device.library.forms.host_queries import QUERIES

    load_families()
    query = QUERIES[name][number]
    inputs = zip((ctype for _, ctype in query.inputs), sent, strict=True)
    answer = query.function(*(soc if c.kind is Passed.PLATFORM else as_parameter(c, value) for c, value in inputs))
    return query.encode(answer) if query.filled else int(answer)


class PlatformCalls:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def chip_figure(self, site: Site, name: str) -> int:
        return chip_figures(self._runtime.soc)[name]

    def blocks_for_slices(self, site: Site, slices: int, cube_cores: int, vector_cores: int) -> int:
        return blocks_for_slices(slices, cube_cores, vector_cores)

    def query(self, site: Site, name: str, number: int, *sent: Any) -> Any:
        return library_query(self._runtime.soc, name, number, sent)

    def matmul_tiler(self, site: Site, kind: str, state: str, method: str, *arguments: int) -> bytes:
        from ascendrun.cpp.bridge.matmul_tiling_calls import answer_tiler

        return answer_tiler(self._runtime.soc, kind, state, method, arguments)

    def tiling_does_not_fit(self, site: Site, size: int, room: int) -> None:
        message = f"SaveToBuffer has {size} bytes of tiling data and room for {room}, so it writes nothing"
        self._runtime.report.add(Violation(Kind.ILLEGAL_OPERAND, message), site)
