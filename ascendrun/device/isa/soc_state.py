"""InitSocState: puts back the modes that an earlier kernel may have left. A launch here starts with them clean."""

from ascendrun.device.core import Core
from ascendrun.device.isa.copy import ATOMIC
from ascendrun.device.isa.lanes import COUNTER_MODE
from ascendrun.device.isa.table import immediate
from ascendrun.device.step import FULL_MASK


@immediate("InitSocState")
def init_soc_state(core: Core) -> None:
    core.mask = FULL_MASK
    for name in (ATOMIC, COUNTER_MODE):
        core.set_register(name, None)
        core.left_set.pop(name, None)
