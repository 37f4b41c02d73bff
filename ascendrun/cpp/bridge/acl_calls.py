"""The ACL calls of a host program. Each is the method of its name."""

import ctypes
from weakref import WeakSet

import numpy as np

from ascendrun.device.memory.spaces import Allocation
from ascendrun.device.memory.tensors import GlobalAddress
from ascendrun.dtypes import Array
from ascendrun.errors import BadInput
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind, Severity
from ascendrun.report.site import Site
from ascendrun.runtime import Runtime, Stream

_SUCCESS, _INVALID_PARAM = 0, 100000
_TO_DEVICE, _FROM_DEVICE = (1, 3), (2, 3)  # values of aclrtMemcpyKind


class AclCalls:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._streams: dict[int, Stream] = {}
        self.allocations: WeakSet[Allocation] = WeakSet()  # those from Python have their names already

    def set_device(self, site: Site, device: int) -> None:
        self._runtime.set_device(device)

    def create_stream(self, site: Site) -> int:
        self._streams[len(self._streams) + 1] = self._runtime.create_stream()
        return len(self._streams)

    def synchronize(self, site: Site, stream: int) -> None:
        self._runtime.synchronize(self.stream(stream))

    def destroy_stream(self, site: Site, number: int) -> int:
        stream = self.stream(number)
        if stream is None:
            return _INVALID_PARAM
        self._runtime.destroy_stream(stream)
        return _SUCCESS

    def stream(self, number: int) -> Stream | None:
        if number and number not in self._streams:
            raise BadInput("this stream did not come from aclrtCreateStream")
        return self._streams.get(number)

    def malloc(self, site: Site, size: int) -> int:
        if not size:
            self._warn("aclrtMalloc is asked for 0 bytes, so it fails and leaves the pointer as it was", site)
            return 0
        allocation = self._runtime.malloc(size, "", site=site).allocation
        self.allocations.add(allocation)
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


def _host_bytes(pointer: int, size: int) -> Array:
    return np.frombuffer(memoryview((ctypes.c_uint8 * size).from_address(pointer)), np.uint8)
