"""What a program's host code asks of the runtime: launches here, and ACL and facts about the chip beside it."""

import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ascendrun.cpp.bridge.acl_calls import AclCalls
from ascendrun.cpp.bridge.acl_meta_calls import AclMetaCalls, Operators
from ascendrun.cpp.bridge.allocation_names import name_allocations
from ascendrun.cpp.bridge.cpu_debug_calls import CpuDebugCalls
from ascendrun.cpp.bridge.dispatch import CoreCalls
from ascendrun.cpp.bridge.language_rules import RULES
from ascendrun.cpp.bridge.loaded import Loaded
from ascendrun.cpp.bridge.parameters import HostAddresses, read_parameters
from ascendrun.cpp.bridge.platform_calls import PlatformCalls
from ascendrun.cpp.bridge.row_calls import Prepared
from ascendrun.cpp.bridge.services import MISSING_RETURN, assertion_message, require_tiling_key
from ascendrun.cpp.bridge.shown_calls import ShownCalls
from ascendrun.cpp.bridge.wire import read_message, read_values
from ascendrun.device.engine.core import running_core
from ascendrun.device.engine.launch import DeviceKernel
from ascendrun.device.enums import KernelType
from ascendrun.device.memory.tensors import GlobalAddress
from ascendrun.errors import BadInput, Unsupported
from ascendrun.report.faults import DeviceFault, Violation
from ascendrun.report.kinds import Kind
from ascendrun.report.site import UNKNOWN_SITE, Site, source_text
from ascendrun.runtime import LaunchFailed, Runtime
from ascendrun.runtime.isolate import is_debugged


class Framework(NamedTuple):
    """What an operator framework sets around a kernel. A program with a main() has none."""

    tiling_key: int | None = None
    system_workspace: GlobalAddress | None = None
    auto_sync: bool = True


NO_FRAMEWORK = Framework()


class HostCalls:
    """Each call is the method of its name. No exception can cross the program's frames, so `stop` gets them."""

    def __init__(
        self,
        runtime: Runtime,
        program: Loaded,
        stop: Callable[[BaseException], None],
        framework: Framework = NO_FRAMEWORK,
    ) -> None:
        self._runtime = runtime
        self._program = program
        self._stacks = program.stacks
        self._stop = stop
        self._framework = framework
        self._acl = AclCalls(runtime)
        self._cpu = CpuDebugCalls(runtime, self._acl.memory.allocations, program.has_cube_code)
        self._aclnn = AclMetaCalls(runtime, self._acl)
        self._services: list[object] = [self, self._acl, self._acl.streams, self._acl.memory]
        self._services += [self._aclnn, self._cpu, PlatformCalls(runtime)]
        self._configured: dict[int, list[tuple[int, int, Site]]] = {}  # by thread
        self._failed_at: Site | None = None  # if not the host call itself
        self._one_at_a_time = threading.RLock()

    def offer(self, operators: Operators | None, services: Sequence[object]) -> None:
        """What a project adds: its operators, and objects with further calls."""
        self._aclnn.operators = operators
        self._services += services

    def __getitem__(self, message: bytes) -> Prepared:
        def run(_: int, __: int) -> Any:
            with self._one_at_a_time:
                name, site, call = read_message(message, self._stacks)
                try:
                    service = next(each for each in self._services if hasattr(each, name))
                    return getattr(service, name)(site, *read_values(call)) or 0
                except (BadInput, Unsupported) as error:
                    file, line = (self._failed_at or site).innermost[:2]
                    self._stop(type(error)(f"{error}\n{file}:{line}: {source_text(file, line)}").at(error.diagnostics))
                except BaseException as error:
                    self._stop(error)
            return 0

        return run

    def configure(self, site: Site, blocks: int, stream: int) -> None:
        self._configured.setdefault(threading.get_ident(), []).append((blocks, stream, site))

    def launch(self, site: Site, name: str, kind: str, entry: int, parameters: int, count: int, body: int) -> None:
        framework, cores, on_cpu = self._framework, KernelType[kind], self._cpu.run
        if configured := self._configured.get(threading.get_ident()):
            blocks, stream, launched_at = configured.pop()
        elif on_cpu:
            blocks, stream, launched_at, on_cpu.has_launched = on_cpu.blocks, 0, on_cpu.site, True
            self._failed_at = launched_at
            framework, cores = Framework(self._cpu.key, on_cpu.system_workspace), self._cpu.cores_for(name, cores)
            self._failed_at = None
        else:
            self._failed_at = Site(*site.frames[1:] or site.frames)
            raise BadInput(f"the kernel {name} is called like a function; launch it with {name}<<<blocks>>>(...)")
        start = self._stacks.site(entry.to_bytes(4, sys.byteorder))  # without the host's callers, so launches fold

        def enter() -> None:
            core = running_core()
            core.site = start
            core.registers.system_workspace = framework.system_workspace
            core.registers.is_workspace_apart = on_cpu is not None
            kind_of_calls = ShownCalls if is_debugged() else CoreCalls
            calls = kind_of_calls(core, self._stacks, framework.tiling_key, self._program.variables)
            try:
                windows = calls.windows.words.buffer_info()[0]
                self._program.core_runners[core.is_cube](body, calls, windows, core.block, blocks, core.is_cube)
            except DeviceFault as fault:
                on_host.explain(fault, name, launched_at)
                raise
            except (BadInput, Unsupported):
                self._failed_at = core.site
                raise
            finally:
                calls.windows.announce()
                calls.clear()

        given = read_parameters(parameters, count)
        name_allocations(self._runtime.memory, self._acl.memory.allocations, given)
        kernel = DeviceKernel(name, enter, cores, start, auto_sync=framework.auto_sync)
        # The vendor's CPU mode has no streams and one memory, and a launch from Python waits for its kernel.
        is_as_on_chip = on_cpu is None and launched_at is not UNKNOWN_SITE
        suspects = given if is_as_on_chip and self._runtime.options.check else ()
        on_host = HostAddresses(self._runtime.memory, self._acl.memory.pinned, suspects)
        on_host.replace_in(body)
        try:
            task = self._acl.streams.launch_task(launched_at, name, stream if is_as_on_chip else None)
            with self._cpu.shared.lent_to_device(launched_at), task:
                self._runtime.launch(kernel, blocks, ())
        except BadInput:
            if self._failed_at is None and launched_at.frames:
                self._failed_at = launched_at
            raise
        finally:
            self._program.note_unchecked(self._runtime)

    def touch_device(self, site: Site, address: int, size: int, writes: bool) -> None:
        """Host code is about to load or store in device memory, which works here and not on a chip."""
        allocation = self._runtime.memory.find(address)
        if allocation is None or not self._runtime.options.check:
            return
        message = f"host code {'writes' if writes else 'reads'} {allocation.name}, which is device memory"
        help = f"the host cannot reach it through a pointer; copy it {'in' if writes else 'out'} with aclrtMemcpy"
        self._runtime.report.add(Violation(Kind.ILLEGAL_OPERAND, message, help, background=allocation.history), site)
        if writes and not allocation.is_freed:  # or its bytes would be reported as unwritten too
            self._runtime.note_host_write(GlobalAddress(allocation), allocation.requested)

    def tiling_key(self, site: Site) -> int:
        return self._cpu.key if self._cpu.run else require_tiling_key(self._framework.tiling_key)

    def outside_kernel(self, site: Site) -> bool:
        """Whether to leave the function that ICPU_RUN_KF has called. Its destructors then call in vain."""
        if (on_cpu := self._cpu.run) and not on_cpu.has_launched:
            is_first, on_cpu.is_device_code = not on_cpu.is_device_code, True
            return is_first
        raise BadInput("this call works only inside a kernel; a TPipe or an allocator cannot be a global variable")

    def fail_assertion(self, site: Site, condition: str, note: str) -> None:
        self._crash(Violation(Kind.CRASH, assertion_message(condition, note)), site)

    def missing_return(self, site: Site) -> None:
        self._crash(Violation(Kind.CRASH, *MISSING_RETURN), site)

    def break_rule(self, site: Site, rule: str, *facts: Any) -> None:
        if (violation := RULES[rule](*facts)) and violation.kind is Kind.CRASH:
            self._crash(violation, site)
        elif violation:
            self._runtime.add_findings([(violation, site)])

    def read_unset(self, site: Site, size: int) -> bool:
        return self._program.variables.read_unset(site, size, lambda found: self._runtime.add_findings([(found, site)]))

    def _crash(self, violation: Violation, site: Site) -> None:
        self._runtime.report.add(violation, site, is_fatal=True)
        raise LaunchFailed(violation.message, self._runtime.report)

    def refuse(self, site: Site, what: str) -> None:
        raise Unsupported(f"{what} is not simulated")
