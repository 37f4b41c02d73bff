"""The calls of one core's C++ code. Each message is read once, into a function that runs it."""

from ascendrun.cpp.buffer_calls import BufferCalls
from ascendrun.cpp.handles import Handles
from ascendrun.cpp.rows import Prepared, prepare_row
from ascendrun.cpp.services import Services
from ascendrun.cpp.stacks import Stacks
from ascendrun.cpp.tensor_calls import TensorCalls
from ascendrun.cpp.wire import read_message, read_values
from ascendrun.device.core import Core

_PREPARED_LIMIT = 8192


class CoreCalls(dict[bytes, Prepared]):
    """C++ looks a message up here and calls what it finds, so a repeated call costs one Python function."""

    def __init__(self, core: Core, stacks: Stacks, tiling_key: int | None) -> None:
        self._core = core
        self._stacks = stacks
        self._handles = Handles(core)
        self._services: list[Services] = [
            BufferCalls(core, self._handles),
            TensorCalls(core, self._handles, tiling_key),
        ]

    def __missing__(self, message: bytes) -> Prepared:
        name, site, call = read_message(message, self._stacks)
        self._core.site = site
        values = read_values(call, self._handles)
        if ":" in name:
            prepared = prepare_row(self._core, self._handles, call, name, site, values)
        else:
            prepared = next(each for each in self._services if hasattr(each, name)).prepare(name, site, values)
        if len(self) >= _PREPARED_LIMIT:
            self.clear()
        self[message] = prepared
        return prepared
