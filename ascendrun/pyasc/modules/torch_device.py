"""torch's `npu` device, kept on the CPU. A move to it or from it makes a copy, as a real one does."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from ascendrun.pyasc.api import host_calls
from ascendrun.pyasc.values.missing import missing

_NPU = re.compile(r"npu(?::(\d+))?")


def _is_npu(value: Any) -> bool:
    found = _NPU.fullmatch(value) if isinstance(value, str) else None
    if found:
        host_calls.set_device(int(found[1] or 0))
    return found is not None


def _set_device(device: Any) -> None:
    if isinstance(device, int):
        host_calls.set_device(device)
    else:
        _is_npu(device)


def _absent(module: str, name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return missing(f"{module}.{name}")


def torch_npu_name(name: str) -> Any:
    return sys.modules["torch"].npu if name == "npu" else _absent("torch_npu", name)


def _npu_module(torch: Any) -> ModuleType:
    module = ModuleType("torch.npu")
    vars(module).update(
        __getattr__=lambda name: _absent("torch.npu", name),
        is_available=host_calls.is_available,
        device_count=host_calls.device_count,
        current_device=host_calls.current_device,
        set_device=_set_device,
        current_stream=lambda device=None: host_calls.current_stream(),
        get_device_name=lambda device=None: host_calls.current_platform(),
        synchronize=lambda device=None: host_calls.synchronize(),
        manual_seed=torch.default_generator.manual_seed,
        manual_seed_all=torch.default_generator.manual_seed,
    )
    return module


@contextmanager
def npu_on_cpu(torch: Any) -> Iterator[None]:
    def redirect(self: Any, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        __tracebackhide__ = True
        kwargs = dict(kwargs or {})
        is_move = function is torch.Tensor.to and any(
            isinstance(each, torch.device) or _is_npu(each) or (isinstance(each, str) and each == "cpu")
            for each in (*args[1:2], kwargs.get("device"))
        )
        if _is_npu(kwargs.get("device")):
            kwargs["device"] = "cpu"
        if function is torch.device and args and _is_npu(args[0]):
            return function("cpu")
        if function is torch.Tensor.to:
            args = ["cpu" if _is_npu(each) else each for each in args]
        result = function(*args, **kwargs)
        return result.clone() if (is_move or function is torch.Tensor.cpu) and result is args[0] else result

    mode = type("NpuOnCpu", (torch.overrides.TorchFunctionMode,), {"__torch_function__": redirect})
    added = ((torch, "npu", _npu_module(torch)), (torch.Tensor, "npu", lambda tensor, *_, **__: tensor.to("npu")))
    earlier = [vars(owner).get(name) for owner, name, _ in added]
    for owner, name, value in added:
        setattr(owner, name, value)
    try:
        with mode():
            yield
    finally:
        for (owner, name, _), value in zip(added, earlier, strict=True):
            delattr(owner, name) if value is None else setattr(owner, name, value)
