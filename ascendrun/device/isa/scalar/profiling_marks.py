"""The marks that kernels set for the vendor's profilers. They compute nothing, and our profile ignores them."""

from ascendrun.device.declare.c_types import U16, U32
from ascendrun.device.declare.table import immediate
from ascendrun.device.engine.core import Core
from ascendrun.device.enums import PipeID
from ascendrun.device.soc import A2
from ascendrun.report.faults import unportable


@immediate("MetricsProfStart")
def metrics_prof_start(core: Core) -> None:
    """It tells a profiler on a chip where to begin counting."""


@immediate("MetricsProfStop")
def metrics_prof_stop(core: Core) -> None:
    """It tells a profiler on a chip where to stop counting."""


@immediate("PrintTimeStamp")
def print_time_stamp(core: Core, desc_id: U32) -> None:
    """It prints only in C++ that is built with ASCENDC_TIME_STAMP_ON, where profiling_marks.h replaces it."""


@immediate("MarkStamp", template="PipeID pipe, uint16_t index")
@immediate("MarkStamp", template="PipeID pipe")
def mark_stamp(core: Core, pipe: PipeID, index: U16) -> None:
    if core.soc.arch is A2:
        core.violate(unportable("MarkStamp does not exist on A2", "put it under #if __NPU_ARCH__ == 3510"))
