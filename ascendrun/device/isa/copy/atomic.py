"""Atomic modes, in which stores to global memory combine with what is there.

Integer sums wrap and float sums round to nearest. Cores take turns in a fixed order, so a float sum is the
same on every run, which a chip does not promise.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import TypeT
from ascendrun.device.declare.table import BFLOAT, FLOATS, INTS, immediate, on
from ascendrun.device.engine.core import Core, Setting
from ascendrun.device.isa.vector.arithmetic import maximum, minimum
from ascendrun.device.steps.registers import AtomicMode
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind, Severity

_TYPES = on(FLOATS | INTS | BFLOAT | {dtypes.int8})


def _declare_mode(operation: str, combine: Callable[..., Any]) -> None:
    left_set = Violation(
        Kind.FLAG,
        f"atomic {operation.lower()} is still on when the kernel ends",
        "call DisableDmaAtomic (set_atomic_none) after the last atomic store; the mode outlives the kernel",
        Severity.WARNING,
    )

    @immediate(f"SetAtomic{operation}", template="typename T", types=_TYPES)
    def set_mode(core: Core, dtype: TypeT) -> None:
        core.enter_modes(core.modes._replace(atomic=AtomicMode(dtype, combine)))
        core.settings["atomic"] = Setting(lambda core: core.modes.atomic is not None, left_set, core.where())


_declare_mode("Add", np.add)
_declare_mode("Max", maximum)
_declare_mode("Min", minimum)


@immediate("SetAtomicType", template="typename T", types=_TYPES)
def set_atomic_type(core: Core, dtype: TypeT) -> None:
    """Every call that turns a mode on names its own type, so this matters only while one is on."""
    if core.modes.atomic:
        core.enter_modes(core.modes._replace(atomic=AtomicMode(dtype, core.modes.atomic.combine)))


@immediate("DisableDmaAtomic", older="SetAtomicNone")
def disable_dma_atomic(core: Core) -> None:
    core.enter_modes(core.modes._replace(atomic=None))
