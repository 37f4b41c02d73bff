"""The ACL calls of a host program. Each is the method of its name; `call` is the function that was called."""

import ctypes
import time
from threading import get_ident
from weakref import WeakSet

import numpy as np

from ascendrun.cpp.bridge.acl_contexts import Code, Contexts
from ascendrun.cpp.bridge.platform_calls import chip_figures
from ascendrun.device.memory.spaces import Allocation
from ascendrun.device.memory.tensors import GlobalAddress
from ascendrun.dtypes import Array
from ascendrun.errors import BadInput, Unsupported
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind, Severity
from ascendrun.report.site import Site
from ascendrun.runtime import Runtime, Stream

_TO_DEVICE, _FROM_DEVICE = (1, 3, 5, 6), (2, 3, 6)  # values of aclrtMemcpyKind
_HOST_TO_HOST = 0
_ATTRIBUTES = {  # values of aclrtDevAttr
    **{101: "cube_cores", 102: "cube_cores", 201: "vector_cores"},
    **{301: "GM", 302: "L2", 501: "is_virtual", 601: "arch"},
}


class _Event:
    def __init__(self, starts_complete: bool) -> None:
        self.is_complete = starts_complete
        self.microseconds: float | None = None  # when it was last recorded


class AclCalls:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._contexts = Contexts(runtime.report)
        self._streams: dict[int, Stream] = {}
        self._context_of: dict[int, int] = {}  # by stream
        self._events: dict[int, _Event] = {}
        self._events_made = 0
        self._sync_address = 0
        self._host_allocations: set[int] = set()
        self._codes: dict[int, int] = {}  # of each thread's last failed call
        self._messages: dict[int, bytes] = {}
        self._taken: dict[int, ctypes.Array[ctypes.c_char]] = {}  # the program reads it until it asks again
        self.allocations: WeakSet[Allocation] = WeakSet()  # those from Python have their names already

    def init(self, site: Site, call: str, config: str) -> None:
        self._contexts.init(site, config)

    def finalize(self, site: Site, call: str) -> None:
        self._contexts.finalize(site, call)

    def finalize_reference(self, site: Site, call: str) -> int:
        return self._contexts.finalize_reference(site, call)

    def use_device(self, site: Site, call: str, device: int) -> None:
        self._runtime.set_device(device)

    def set_device(self, site: Site, call: str, device: int) -> None:
        self._runtime.set_device(device)
        self._contexts.set_device()

    def reset_device(self, site: Site, call: str, device: int, is_forced: bool) -> None:
        self._runtime.set_device(device)
        self._contexts.reset_device(site, call, is_forced)

    def device_info(self, site: Site, call: str, device: int, attribute: int) -> int:
        self._runtime.set_device(device)
        if attribute not in _ATTRIBUTES:
            raise Unsupported(f"attribute {attribute} of {call} is not simulated")
        return chip_figures(self._runtime.soc)[_ATTRIBUTES[attribute]]

    def create_context(self, site: Site, call: str, device: int) -> int:
        self._runtime.set_device(device)
        return self._contexts.create()

    def get_context(self, site: Site, call: str) -> int:
        return self._contexts.ask()

    def set_context(self, site: Site, call: str, context: int) -> None:
        self._contexts.choose(site, call, context)

    def use_context(self, site: Site, call: str) -> None:
        self._contexts.require(site, call)

    def destroy_context(self, site: Site, call: str, context: int) -> None:
        self._contexts.destroy(site, call, context)

    def last_error(self, site: Site, call: str, clears: bool) -> int:
        return self._codes.pop(get_ident(), 0) if clears else self._codes.get(get_ident(), 0)

    def take_error_message(self, site: Site, call: str) -> int:
        if (message := self._messages.pop(get_ident(), None)) is None:
            return 0
        text = self._taken[get_ident()] = ctypes.create_string_buffer(message)
        return ctypes.addressof(text)

    def leave_message(self, message: str) -> None:
        """For aclGetRecentErrMsg."""
        self._messages[get_ident()] = message.encode(errors="surrogateescape")

    def create_stream(self, site: Site, call: str) -> int:
        self._contexts.require(site, call)
        number = len(self._streams) + 1
        self._streams[number], self._context_of[number] = self._runtime.create_stream(), self._contexts.current()
        return number

    def synchronize(self, site: Site, call: str, stream: int) -> None:
        self._contexts.require(site, call)
        self._runtime.synchronize(self._stream(stream))

    def enqueue(self, site: Site, call: str, stream: int) -> None:
        """Unlike waiting for a stream, giving it work needs the stream's own context."""
        self._runtime.synchronize(self._stream(stream))
        self._contexts.require_same(site, call, self._context_of.get(stream) or self._contexts.current())

    def destroy_stream(self, site: Site, call: str, number: int) -> int:
        stream = self._stream(number)
        if stream is None:
            return Code.INVALID_PARAM
        if stream.is_destroyed:
            self._contexts.refuse(site, f"{call} gets a stream that is destroyed already", None, "destroy it once")
            return Code.NONE
        self.enqueue(site, call, number)
        self._runtime.destroy_stream(stream)
        return Code.NONE

    def stream_for_launch(self, site: Site, kernel: str, number: int) -> Stream | None:
        if self._contexts.is_used:  # a launch from Python has no ACL calls around it
            self._contexts.require(site, kernel, is_launch=True)
        return self._stream(number)

    def _stream(self, number: int) -> Stream | None:
        if number and number not in self._streams:
            raise BadInput("this stream did not come from aclrtCreateStream")
        return self._streams.get(number)

    def create_event(self, site: Site, call: str, starts_complete: bool) -> int:
        self._contexts.require(site, call)
        self._events_made += 1
        self._events[self._events_made] = _Event(starts_complete)
        return self._events_made

    def use_event(self, site: Site, call: str, number: int) -> None:
        self._event(site, call, number)

    def record_event(self, site: Site, call: str, number: int) -> None:
        if event := self._event(site, call, number):
            profile = self._runtime.report.profile
            event.is_complete, event.microseconds = True, profile.duration_us if profile else time.monotonic() * 1e6

    def is_event_complete(self, site: Site, call: str, number: int) -> bool:
        event = self._event(site, call, number)
        return event is None or bool(event.is_complete)

    def event_time(self, site: Site, call: str, number: int) -> float | None:
        event = self._event(site, call, number)
        if event and event.microseconds is None:
            problem = f"{call} gets an event that was never recorded"
            self._contexts.refuse(site, problem, Code.RT_INTERNAL_ERROR, "call aclrtRecordEvent first")
        return event.microseconds if event else None

    def time_between(self, site: Site, call: str, first: int, second: int) -> float:
        start, end = self.event_time(site, call, first), self.event_time(site, call, second)
        return 0.0 if start is None or end is None else end - start

    def destroy_event(self, site: Site, call: str, number: int) -> None:
        if self._event(site, call, number):
            del self._events[number]

    def _event(self, site: Site, call: str, number: int) -> _Event | None:
        if not number:
            self._contexts.refuse(site, f"{call} gets a null event", Code.INVALID_PARAM, "create the event first")
        elif number not in self._events:
            self._contexts.refuse(site, f"{call} gets an event that no longer exists", Code.RT_INVALID_HANDLE)
        return self._events.get(number)

    def memory_left(self, site: Site, call: str) -> int:
        self._contexts.require(site, call)
        return self._runtime.soc.gm_bytes - self._runtime.memory.used_bytes

    def sync_address(self, site: Site, call: str) -> int:
        """Cross-core flags need no memory here, but kernels take the address as an argument."""
        self._sync_address = self._sync_address or self.malloc(site, call, 32, True)
        return self._sync_address

    def malloc(self, site: Site, call: str, size: int, has_slack: bool) -> int:
        self._contexts.require(site, call)
        if not size:
            message = f"{call} is asked for 0 bytes, so it fails and leaves the pointer as it was"
            self._fail(site, message, Code.INVALID_PARAM, Severity.WARNING)
            return 0
        allocation = self._runtime.malloc(size, "", slack=has_slack, site=site).allocation
        self.allocations.add(allocation)
        return allocation.address

    def free(self, site: Site, call: str, pointer: int) -> int:
        address = self._on_device(pointer, is_expected=True)
        if address is not None:
            self._runtime.free(address, site)
            return Code.NONE
        if pointer:
            message = f"{call} gets a pointer that did not come from aclrtMalloc"
            self._fail(site, message, Code.INVALID_PARAM, Severity.WARNING)
        return Code.INVALID_PARAM

    def malloc_host(self, site: Site, call: str, pointer: int) -> None:
        self._host_allocations.add(pointer)

    def free_host(self, site: Site, call: str, pointer: int) -> int:
        if pointer in self._host_allocations:
            self._host_allocations.remove(pointer)
            return Code.NONE
        if pointer:
            message = f"{call} gets a pointer that did not come from aclrtMallocHost, or that is free already"
            self._fail(site, message, Code.INVALID_PARAM, Severity.WARNING)
        return Code.INVALID_PARAM

    def memcpy(self, site: Site, call: str, target: int, capacity: int, source: int, size: int, kind: int) -> int:
        if size and not (code := self._check_room(site, call, target and source, capacity, size)):
            self._copy(site, target, source, size, kind)
        return code if size else Code.NONE

    def memcpy_rows(
        self,
        site: Site,
        call: str,
        target: int,
        target_pitch: int,
        source: int,
        source_pitch: int,
        width: int,
        height: int,
        kind: int,
    ) -> int:
        if not (width and height):
            return Code.NONE
        if width > (pitch := min(target_pitch, source_pitch)):
            message = (
                f"{call} is asked for rows of {width} bytes that are {pitch} apart, so it fails and writes nothing"
            )
            return self._fail(site, message, Code.INVALID_PARAM)
        if code := self._check_room(site, call, target and source, width, width):
            return code
        if kind == _HOST_TO_HOST:
            self._contexts.refuse(site, f"{call} copies from host to host", Code.INVALID_PARAM, "use aclrtMemcpy")
        for row in range(height):
            self._copy(site, target + row * target_pitch, source + row * source_pitch, width, kind)
        return Code.NONE

    def memset(self, site: Site, call: str, target: int, capacity: int, value: int, size: int) -> int:
        if not size:
            return Code.NONE
        if code := self._check_room(site, call, target, capacity, size):
            return code
        if address := self._on_device(target, is_expected=False):
            self._runtime.memset(address, value, size, site)
        else:
            _host_bytes(target, size)[:] = value & 0xFF
        return Code.NONE

    def _copy(self, site: Site, target: int, source: int, size: int, kind: int) -> None:
        dst, src = self._on_device(target, kind in _TO_DEVICE), self._on_device(source, kind in _FROM_DEVICE)
        if dst and src:
            self._runtime.memcpy_on_device(dst, src, size, site)
        elif dst:
            self._runtime.memcpy_to_device(dst, _host_bytes(source, size), site)
        else:
            data = self._runtime.map_to_host(src, size, site) if src else _host_bytes(source, size)
            _host_bytes(target, size)[:] = data

    def _check_room(self, site: Site, call: str, pointer: int, capacity: int, size: int) -> Code:
        self._contexts.require(site, call)
        if not pointer:
            return self._fail(site, f"{call} gets a null pointer, so it fails and writes nothing", Code.INVALID_PARAM)
        if size > capacity:
            message = f"{call} is asked for {size} bytes with room for {capacity}, so it fails and writes nothing"
            return self._fail(site, message, Code.RT_PARAM_INVALID)
        return Code.NONE

    def _on_device(self, pointer: int, is_expected: bool) -> GlobalAddress | None:
        """The host may have been given the addresses of a freed allocation, so those count only if expected."""
        allocation = self._runtime.memory.find(pointer)
        if allocation is None or (allocation.is_freed and not is_expected):
            return None
        return GlobalAddress(allocation, pointer - allocation.address)

    def _fail(self, site: Site, message: str, code: Code, severity: Severity = Severity.ERROR) -> Code:
        """For a call that fails here as it does on a chip."""
        self._runtime.report.add(Violation(Kind.ILLEGAL_OPERAND, message, severity=severity), site)
        self.leave_message(message)
        if code.name.startswith("RT_"):  # ACL's own checks come before the runtime, which keeps the last error
            self._codes[get_ident()] = code
        return code


def _host_bytes(pointer: int, size: int) -> Array:
    return np.frombuffer(memoryview((ctypes.c_uint8 * size).from_address(pointer)), np.uint8)
