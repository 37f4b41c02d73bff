"""What a program's host code asks of the runtime: ACL, launches and facts about the chip."""

import ctypes
import sys
import threading
from collections.abc import Callable
from typing import Any
from weakref import WeakSet

import numpy as np

from ascendrun.cpp.bridge.allocation_names import name_allocations
from ascendrun.cpp.bridge.dispatch import CoreCalls
from ascendrun.cpp.bridge.row_calls import Prepared, as_parameter
from ascendrun.cpp.bridge.services import assertion_message, require_tiling_key
from ascendrun.cpp.bridge.stacks import Stacks
from ascendrun.cpp.bridge.wire import read_message, read_values
from ascendrun.device.declare.c_types import Passed
from ascendrun.device.declare.table import load_families
from ascendrun.device.engine.core import running_core
from ascendrun.device.engine.launch import DeviceKernel
from ascendrun.device.enums import KernelType
from ascendrun.device.memory.spaces import Allocation, ceil_div
from ascendrun.device.memory.tensors import GlobalAddress
from ascendrun.device.soc import MIB
from ascendrun.dtypes import Array
from ascendrun.errors import BadInput, Unsupported
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind, Severity
from ascendrun.report.site import Site, source_text
from ascendrun.runtime import LaunchFailed, Runtime, Stream

_SUCCESS, _INVALID_PARAM = 0, 100000
_TO_DEVICE, _FROM_DEVICE = (1, 3), (2, 3)  # values of aclrtMemcpyKind
_SYSTEM_WORKSPACE_BYTES = 16 * MIB
# ascendrun::run_core. It is called with the interpreter's lock held, and an error that it leaves is raised.
_RUN_CORE = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.py_object, ctypes.c_int64, ctypes.c_int64, ctypes.c_bool)


class HostCalls:
    """Each call is the method of its name. No exception can cross the program's frames, so `stop` gets them."""

    def __init__(
        self, runtime: Runtime, stacks: Stacks, stop: Callable[[BaseException], None], tiling_key: int | None = None
    ) -> None:
        self._runtime = runtime
        self._stacks = stacks
        self._stop = stop
        self._tiling_key = tiling_key
        self._allocations: WeakSet[Allocation] = WeakSet()  # those from Python have their names already
        self._streams: dict[int, Stream] = {}
        self._configured: dict[int, list[tuple[int, int, Site]]] = {}  # by thread
        self._failed_at: Site | None = None  # if not the host call itself
        self._one_at_a_time = threading.RLock()

    def __getitem__(self, message: bytes) -> Prepared:
        def run(_: int, __: int) -> Any:
            with self._one_at_a_time:
                name, site, call = read_message(message, self._stacks)
                try:
                    return getattr(self, name)(site, *read_values(call)) or _SUCCESS
                except (BadInput, Unsupported) as error:
                    file, line = (self._failed_at or site).innermost[:2]
                    self._stop(type(error)(f"{error}\n{file}:{line}: {source_text(file, line)}"))
                except BaseException as error:
                    self._stop(error)
            return _SUCCESS

        return run

    def set_device(self, site: Site, device: int) -> None:
        self._runtime.set_device(device)

    def create_stream(self, site: Site) -> int:
        self._streams[len(self._streams) + 1] = self._runtime.create_stream()
        return len(self._streams)

    def synchronize(self, site: Site, stream: int) -> None:
        self._runtime.synchronize(self._stream(stream))

    def destroy_stream(self, site: Site, number: int) -> int:
        stream = self._stream(number)
        if stream is None:
            return _INVALID_PARAM
        self._runtime.destroy_stream(stream)
        return _SUCCESS

    def _stream(self, number: int) -> Stream | None:
        if number and number not in self._streams:
            raise BadInput("this stream did not come from aclrtCreateStream")
        return self._streams.get(number)

    def malloc(self, site: Site, size: int) -> int:
        if not size:
            self._warn("aclrtMalloc is asked for 0 bytes, so it fails and leaves the pointer as it was", site)
            return 0
        allocation = self._runtime.malloc(size, "", site=site).allocation
        self._allocations.add(allocation)
        return allocation.address

    def free(self, site: Site, pointer: int) -> int:
        address = self._on_device(pointer, is_expected=True)
        if address is not None:
            self._runtime.free(address, site)
        elif pointer:
            self._warn("aclrtFree gets a pointer that did not come from aclrtMalloc", site)
        return _INVALID_PARAM if address is None else _SUCCESS

    def memcpy(self, site: Site, target: int, capacity: int, source: int, size: int, kind: int) -> int:
        if not size or not self._fits("aclrtMemcpy", site, target and source, capacity, size):
            return _INVALID_PARAM if size else _SUCCESS
        dst, src = self._on_device(target, kind in _TO_DEVICE), self._on_device(source, kind in _FROM_DEVICE)
        if dst and src:
            self._runtime.memcpy_on_device(dst, src, size, site)
        elif dst:
            self._runtime.memcpy_to_device(dst, _host_bytes(source, size), site)
        else:
            data = self._runtime.map_to_host(src, size, site) if src else _host_bytes(source, size)
            _host_bytes(target, size)[:] = data
        return _SUCCESS

    def memset(self, site: Site, target: int, capacity: int, value: int, size: int) -> int:
        if not size or not self._fits("aclrtMemset", site, target, capacity, size):
            return _INVALID_PARAM if size else _SUCCESS
        if address := self._on_device(target, is_expected=False):
            self._runtime.memset(address, value, size, site)
        else:
            _host_bytes(target, size)[:] = value & 0xFF
        return _SUCCESS

    def _fits(self, call: str, site: Site, pointer: int, capacity: int, size: int) -> bool:
        if pointer and size <= capacity:
            return True
        problem = f"is asked for {size} bytes with room for {capacity}" if pointer else "gets a null pointer"
        self._runtime.report.add(
            Violation(Kind.ILLEGAL_OPERAND, f"{call} {problem}, so it fails and writes nothing"), site
        )
        return False

    def _on_device(self, pointer: int, is_expected: bool) -> GlobalAddress | None:
        """The host may have been given the addresses of a freed allocation, so those count only if expected."""
        allocation = self._runtime.memory.find(pointer)
        if allocation is None or (allocation.is_freed and not is_expected):
            return None
        return GlobalAddress(allocation, pointer - allocation.address)

    def _warn(self, message: str, site: Site) -> None:
        self._runtime.report.add(Violation(Kind.ILLEGAL_OPERAND, message, severity=Severity.WARNING), site)

    def configure(self, site: Site, blocks: int, stream: int) -> None:
        self._configured.setdefault(threading.get_ident(), []).append((blocks, stream, site))

    def launch(
        self, site: Site, name: str, kind: str, entry: int, parameters: int, count: int, run_core: int, body: int
    ) -> None:
        configured = self._configured.get(threading.get_ident())
        if not configured:
            self._failed_at = Site(*site.frames[1:] or site.frames)
            raise BadInput(f"the kernel {name} is called like a function; launch it with {name}<<<blocks>>>(...)")
        blocks, stream, launched_at = configured.pop()
        run = _RUN_CORE(run_core)
        start = self._stacks.site(entry.to_bytes(4, sys.byteorder))  # without the host's callers, so launches fold

        def enter() -> None:
            core = running_core()
            core.site = start
            calls = CoreCalls(core, self._stacks, self._tiling_key)
            try:
                run(body, calls, core.block, blocks, core.is_cube)
            except (BadInput, Unsupported):
                self._failed_at = core.site
                raise
            finally:
                calls.clear()

        name_allocations(self._runtime.memory, self._allocations, parameters, count)
        kernel = DeviceKernel(name, enter, KernelType[kind], start, has_raw_pointers=True)
        try:
            self._runtime.launch(kernel, blocks, (), self._stream(stream))
        except BadInput:
            if self._failed_at is None and launched_at.frames:
                self._failed_at = launched_at
            raise

    def tiling_key(self, site: Site) -> int:
        return require_tiling_key(self._tiling_key)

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

    def outside_kernel(self, site: Site) -> None:
        raise BadInput("this call works only inside a kernel; a TPipe or an allocator cannot be a global variable")

    def fail_assertion(self, site: Site, condition: str, note: str) -> None:
        violation = Violation(Kind.CRASH, assertion_message(condition, note))
        self._runtime.report.add(violation, site, is_fatal=True)
        raise LaunchFailed(violation.message, self._runtime.report)

    def refuse(self, site: Site, what: str) -> None:
        raise Unsupported(f"{what} is not simulated")


def _host_bytes(pointer: int, size: int) -> Array:
    return np.frombuffer(memoryview((ctypes.c_uint8 * size).from_address(pointer)), np.uint8)
