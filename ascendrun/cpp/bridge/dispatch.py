"""The calls of one core's C++ code. Each message is read once, into a function that runs it."""

from ascendrun.cpp.bridge.address_calls import AddressCalls
from ascendrun.cpp.bridge.handles import Handles
from ascendrun.cpp.bridge.object_calls import ObjectCalls
from ascendrun.cpp.bridge.row_calls import Prepared, prepare_row
from ascendrun.cpp.bridge.services import Services
from ascendrun.cpp.bridge.spelling_calls import SpellingCalls
from ascendrun.cpp.bridge.stacks import Stacks
from ascendrun.cpp.bridge.tensor_calls import TensorCalls
from ascendrun.cpp.bridge.wire import read_message, read_values
from ascendrun.device.engine.core import Core
from ascendrun.device.memo import keep


class CoreCalls(dict[bytes, Prepared]):
    """C++ looks a message up here and calls what it finds, so a repeated call costs one Python function."""

    def __init__(self, core: Core, stacks: Stacks, tiling_key: int | None) -> None:
        self._core = core
        self._stacks = stacks
        self._handles = Handles(core)
        self._objects = ObjectCalls(core, self._handles)
        self._services: list[Services] = [
            self._objects,
            TensorCalls(core, self._handles, tiling_key),
            AddressCalls(core, self._handles),
            SpellingCalls(core, self._handles),
        ]

    def __missing__(self, message: bytes) -> Prepared:
        name, site, call = read_message(message, self._stacks)
        self._core.site = site
        values = read_values(call, self._handles)
        if "." in name:
            prepared = self._objects.prepare_method(name, site, *values)
        elif ":" in name:
            prepared = prepare_row(self._core, self._handles, call, name, site, values)
        else:
            prepared = next(each for each in self._services if hasattr(each, name)).prepare(name, site, values)
        return keep(self, message, prepared) if self._core.takes_shortcuts else prepared
