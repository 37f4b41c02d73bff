"""`@asc.jit` and the launch syntax `kernel[blocks, stream](...)`."""

from collections.abc import Callable
from functools import partial, update_wrapper
from numbers import Integral
from typing import Any, overload

from ascendrun.device.enums import KernelType
from ascendrun.device.launch import Kernel
from ascendrun.errors import BadInput
from ascendrun.lang.struct import Struct
from ascendrun.report.python_stack import site_of_function
from ascendrun.runtime import Stream
from ascendrun.runtime.arrays import launch_with_defaults


class JitFunction:
    """A kernel when it is launched, and an ordinary function when a kernel calls it."""

    def __init__(self, function: Callable[..., Any], kernel_type: KernelType, auto_sync: bool) -> None:
        update_wrapper(self, function)
        self.function = function
        self.kernel = Kernel(
            function.__name__, self._enter, kernel_type, site_of_function(function.__code__), auto_sync=auto_sync
        )

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return self.function.__code__.co_varnames[: self.function.__code__.co_argcount]

    def __getitem__(self, where: int | tuple[int, Stream]) -> Callable[..., Any]:
        """With no stream, the launch takes host arrays and runs on a default device of its own."""
        if isinstance(where, Integral):
            return partial(launch_with_defaults, self.kernel, self.parameter_names, int(where))
        if not (isinstance(where, tuple) and len(where) == 2 and isinstance(where[1], Stream)):
            raise BadInput(f"launch it as {self.kernel.name}[blocks](...), or with [blocks, stream]")
        return partial(self._launch, *where)

    def _launch(self, blocks: int, stream: Stream, *args: Any) -> None:
        stream.runtime.launch(self.kernel, blocks, args, stream)

    def _enter(self, *args: Any) -> None:
        """Structs are passed by value, so each core gets its own."""
        self.function(*[Struct.copy(arg) if isinstance(arg, Struct) else arg for arg in args])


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
