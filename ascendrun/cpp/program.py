"""A built program, loaded into this process."""

import ctypes
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from ascendrun.cpp.bridge.host_calls import HostCalls
from ascendrun.cpp.bridge.link import linked_to
from ascendrun.cpp.bridge.stacks import Stacks
from ascendrun.device.memory.tensors import GlobalAddress
from ascendrun.errors import BadInput
from ascendrun.report.site import UNKNOWN_SITE
from ascendrun.runtime import Runtime
from ascendrun.runtime.isolate import end_with_error, record_end


def run_main(built: Path, arguments: Sequence[str], runtime: Runtime) -> NoReturn:
    """In a child, become the program: run its `main`, then end the process as C does."""
    libc = ctypes.CDLL(None)
    last_words = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: record_end())  # after its own destructors
    libc["__cxa_atexit"](last_words, None, None)
    stacks = _stacks_of(built)
    host_calls = HostCalls(runtime, stacks, end_with_error)
    with linked_to(host_calls, stacks):
        main = _symbol(built, "main", "the sources have no main(); add the host program that launches the kernel")
        argv = (ctypes.c_char_p * (len(arguments) + 1))(*map(os.fsencode, arguments))
        libc.exit(main(len(arguments), argv, ctypes.c_void_p.in_dll(libc, "environ")))
    raise AssertionError("exit returned")


def launch(
    built: Path, entry: str, runtime: Runtime, blocks: int, args: Sequence[Any], tiling_key: int | None = None
) -> None:
    """Launch an `extern "C"` kernel. Its arguments are global addresses, None, or ctypes values."""
    errors: list[BaseException] = []
    stacks = _stacks_of(built)
    host_calls = HostCalls(runtime, stacks, errors.append, tiling_key)
    values = [ctypes.c_void_p(a.allocation.address + a.offset) if isinstance(a, GlobalAddress) else a for a in args]
    with linked_to(host_calls, stacks):
        kernel = _symbol(built, entry, f'the sources have no extern "C" kernel named {entry}')
        kernel.restype = None
        host_calls.configure(UNKNOWN_SITE, blocks, 0)
        kernel(*values)
    if errors:
        raise errors[0]


@cache
def _stacks_of(built: Path) -> Stacks:
    """A program is never unloaded, so its sites last as long."""
    try:
        return Stacks.of(built)
    except OSError as error:
        raise _cannot_load(error) from None


def _symbol(built: Path, name: str, if_missing: str) -> Any:
    try:
        return ctypes.CDLL(str(built))[name]
    except AttributeError:
        raise BadInput(if_missing) from None
    except OSError as error:
        raise _cannot_load(error) from None


def _cannot_load(error: OSError) -> BadInput:
    return BadInput(f"cannot load the built program: {error}; set ASCENDRUN_CACHE to another folder")
