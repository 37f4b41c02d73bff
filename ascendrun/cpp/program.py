"""A built program, loaded into this process."""

import ctypes
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from ascendrun.cpp.bridge.acl_meta_calls import Operators
from ascendrun.cpp.bridge.host_calls import NO_FRAMEWORK, Framework, HostCalls
from ascendrun.cpp.bridge.link import linked_to
from ascendrun.cpp.bridge.loaded import Loaded
from ascendrun.cpp.product import Product
from ascendrun.device.memory.tensors import GlobalAddress
from ascendrun.report.site import UNKNOWN_SITE
from ascendrun.runtime import Runtime
from ascendrun.runtime.isolate import end_with_error, record_end

_LOADED: dict[Path, Loaded] = {}


def run_main(
    built: Product,
    arguments: Sequence[str],
    runtime: Runtime,
    operators: Operators | None = None,
    services: Sequence[object] = (),
) -> NoReturn:
    """In a child, become the program: run its `main`, then end the process as C does."""
    libc = ctypes.CDLL(None)
    last_words = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: record_end())  # after its own destructors
    libc["__cxa_atexit"](last_words, None, None)
    program = _loaded(built)
    host_calls = HostCalls(runtime, program, end_with_error)
    host_calls.offer(operators, services)
    with linked_to(host_calls, program.stacks):
        program.start_on(runtime)
        main = program.symbol("main", "the sources have no main(); add the host program that launches the kernel")
        argv = (ctypes.c_char_p * (len(arguments) + 1))(*map(os.fsencode, arguments))
        libc.exit(main(len(arguments), argv, ctypes.c_void_p.in_dll(libc, "environ")))
    raise AssertionError("exit returned")


def launch(
    built: Product, entry: str, runtime: Runtime, blocks: int, args: Sequence[Any], framework: Framework = NO_FRAMEWORK
) -> None:
    """Launch an `extern "C"` kernel. Its arguments are global addresses, None, or ctypes values."""
    errors: list[BaseException] = []
    program = _loaded(built)
    host_calls = HostCalls(runtime, program, errors.append, framework)
    values = [ctypes.c_void_p(a.allocation.address + a.offset) if isinstance(a, GlobalAddress) else a for a in args]
    with linked_to(host_calls, program.stacks):
        program.start_on(runtime)
        kernel = program.symbol(entry, f'the sources have no extern "C" kernel named {entry}')
        kernel.restype = None
        host_calls.configure(UNKNOWN_SITE, blocks, 0)
        kernel(*values)
    if errors:
        raise errors[0]


def _loaded(built: Product) -> Loaded:
    if built.folder not in _LOADED:
        _LOADED[built.folder] = Loaded(built)
    return _LOADED[built.folder]
