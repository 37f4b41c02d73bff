"""`@asc.jit` and the launch syntax `kernel[blocks, stream](...)`."""

import copy
import inspect
from collections.abc import Callable, Sequence
from functools import partial, update_wrapper
from typing import Any, overload

from ascendrun.device.engine.launch import DeviceKernel
from ascendrun.device.enums import KernelType
from ascendrun.errors import BadInput
from ascendrun.lang.struct import Struct
from ascendrun.report.python_stack import site_of_function
from ascendrun.runtime.entry import DeviceEntry, Entry, Variant
from ascendrun.runtime.launch import subscripted


class JitFunction(DeviceEntry):
    """A kernel when it is launched, and an ordinary function when a kernel calls it."""

    def __init__(self, function: Callable[..., Any], kernel_type: KernelType, auto_sync: bool) -> None:
        update_wrapper(self, function)
        code = function.__code__
        self.function = function
        self._keywords: dict[str, Any] = {}
        kernel = DeviceKernel(function.__name__, self._enter, kernel_type, site_of_function(code), auto_sync=auto_sync)
        super().__init__(kernel, code.co_varnames[: code.co_argcount])

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def __getitem__(self, where: Any) -> Callable[..., Any]:
        return subscripted(self, where)

    def bind(self, variant: Variant) -> Entry:
        """A tiling key arrives as the keyword-only parameter `tiling_key`."""
        code = self.function.__code__
        takes_key = "tiling_key" in code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]
        if not takes_key or variant.tiling_key is None or variant.template_args or variant.defines:
            return super().bind(variant)
        bound = copy.copy(self)
        bound._keywords, bound.kernel = {"tiling_key": variant.tiling_key}, self.kernel._replace(entry=bound._enter)
        return bound

    def check_arguments(self, arguments: Sequence[str]) -> None:
        signature, code = inspect.signature(self.function), self.function.__code__
        try:
            signature.bind(*arguments, **self._keywords)
        except TypeError:
            raise BadInput(
                f"{code.co_filename}:{code.co_firstlineno}: {self.name} takes ({', '.join(signature.parameters)}), "
                f"but is launched with ({', '.join([*arguments, *self._keywords])})"
            ) from None

    def _enter(self, *args: Any) -> None:
        """Structs are passed by value, so each core gets its own."""
        self.function(*[Struct.copy(arg) if isinstance(arg, Struct) else arg for arg in args], **self._keywords)


@overload
def jit(function: Callable[..., Any], /) -> JitFunction: ...
@overload
def jit(*, kernel_type: KernelType = ..., auto_sync: bool = ...) -> Callable[[Callable[..., Any]], JitFunction]: ...
def jit(
    function: Callable[..., Any] | None = None,
    /,
    *,
    kernel_type: KernelType = KernelType.AIV_ONLY,
    auto_sync: bool = True,
) -> Any:
    if function is None:
        return partial(JitFunction, kernel_type=kernel_type, auto_sync=auto_sync)
    return JitFunction(function, kernel_type, auto_sync)
