"""Makes `import asc` resolve to this package while a session lasts, and gives torch its `npu` device."""

import importlib.util
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ascendrun.pyasc import session
from ascendrun.pyasc.modules import exported, names, torch_device
from ascendrun.pyasc.values.missing import refuse
from ascendrun.runtime import Runtime

# Each module with how it finds a name, and what `import *` takes. A submodule that is not listed shares its parent's.
_MODULES: dict[str, tuple[Callable[[str], Any], Sequence[str]]] = {
    "asc": (names.language, [*exported.LANGUAGE, "adv"]),
    "asc.adv": (names.library, exported.LIBRARY),
    "asc.language.adv": (names.library, exported.LIBRARY),
    "asc.runtime.config": (names.config, exported.CONFIG),
    "asc.lib.runtime": (names.runtime, exported.RUNTIME),
    "asc.lib.host": (names.host_tiling, exported.HOST_TILING),
    "torch_npu": (torch_device.torch_npu_name, ()),
}
_LANGUAGE_PARTS = ("adv", "basic", "core", "fwk")
_SUBMODULES = {
    "asc": ("language", "lib", "runtime", *_LANGUAGE_PARTS),
    "asc.language": _LANGUAGE_PARTS,
    "asc.lib": ("host", "runtime"),
    "asc.runtime": ("config", "jit"),
}
_COMPILER = ("asc._C", "asc.codegen", "asc.runtime.cache", "asc.runtime.compiler", "asc.runtime.launcher")


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] in ("asc", "torch_npu")


def _exists(module: str) -> bool:
    parent, _, last = module.rpartition(".")
    # pyasc spreads the language over many files. Here each of them holds all of it.
    return not parent or last in _SUBMODULES.get(parent, ()) or parent.removeprefix("asc.language.") in _LANGUAGE_PARTS


class _Finder:
    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._is_finding_torch = False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name == "torch" and not self._is_finding_torch:
            return self._torch_spec()
        if not _is_ours(name):
            return None
        if name in _COMPILER:
            refuse(f"{name} (a part of pyasc's compiler)")
        if name.startswith("torch_npu."):
            refuse(name)
        return ModuleSpec(name, self, is_package=True) if _exists(name) else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        owner = module.__name__
        while owner not in _MODULES:
            owner = owner.rpartition(".")[0]
        find, public = _MODULES[owner]

        def find_name(name: str) -> Any:
            if name.startswith("_"):
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            if name in _SUBMODULES.get(module.__name__, ()):
                return importlib.import_module(f"{module.__name__}.{name}")
            return vars(module).setdefault(name, find(name))

        vars(module).update(__getattr__=find_name, __all__=list(public))
        if module.__name__ == "torch_npu":
            importlib.import_module("torch")

    def _torch_spec(self) -> ModuleSpec | None:
        """torch is slow to import, so it is prepared only once the program itself has asked for it."""
        self._is_finding_torch = True
        try:
            spec = importlib.util.find_spec("torch")
        finally:
            self._is_finding_torch = False
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def execute_and_prepare(module: ModuleType) -> None:
                os.environ.setdefault("TORCH_DEVICE_BACKEND_AUTOLOAD", "0")  # a real torch_npu needs a driver
                execute(module)
                self._cleanup.enter_context(torch_device.npu_on_cpu(module))

            spec.loader.exec_module = execute_and_prepare  # type: ignore[method-assign]
        return spec


@contextmanager
def pyasc_session(runtime: Runtime) -> Iterator[session.Session]:
    """Any real pyasc that is installed is hidden until this ends."""
    with ExitStack() as cleanup:
        hidden = _take_modules()
        finder: Any = _Finder(cleanup)
        sys.meta_path.insert(0, finder)
        cleanup.callback(sys.modules.update, hidden)
        cleanup.callback(_take_modules)
        cleanup.callback(sys.meta_path.remove, finder)
        started = session.start(runtime)
        cleanup.callback(session.end)
        if "torch" in sys.modules:
            cleanup.enter_context(torch_device.npu_on_cpu(sys.modules["torch"]))
        yield started


def _take_modules() -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if _is_ours(name)}
