"""pyasc's `jit`: its options, its launch syntax, and what happens to arguments on the way in."""

import inspect
from collections.abc import Callable
from functools import cached_property, partial, update_wrapper
from typing import Any, get_args, get_origin

import numpy as np

from ascendrun import dtypes
from ascendrun.device.engine.launch import DeviceKernel
from ascendrun.device.enums import KernelType
from ascendrun.device.running import is_in_kernel
from ascendrun.errors import BadInput
from ascendrun.pyasc import session
from ascendrun.pyasc.api.buffers import LocalTensorAuto
from ascendrun.pyasc.api.structs import Struct, for_core
from ascendrun.pyasc.compiler.control import ConstExpr, unwrap
from ascendrun.pyasc.compiler.rewrite import Rewritten, outer_names, rewrite
from ascendrun.pyasc.values.crossing import start_core
from ascendrun.pyasc.values.missing import Missing, refuse
from ascendrun.pyasc.values.scalars import Scalar, at_run_time, warn
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind, Severity
from ascendrun.report.python_stack import calling_site, site_of_function
from ascendrun.report.site import Frame, Site
from ascendrun.runtime.arrays import as_array
from ascendrun.runtime.entry import DeviceEntry, blocks_and_stream
from ascendrun.runtime.launch import launch

# Besides the first four, these steer only how pyasc compiles and caches.
_OPTIONS = (
    *("kernel_type", "auto_sync", "insert_sync", "matmul_cube_only", "verify_sync", "run_passes", "opt_level"),
    *("debug", "strip_loc", "print_ir_before_all", "auto_sync_log", "bisheng_options", "always_compile"),
    *("capture_exceptions", "ir_multithreading", "core_num", "stream"),
)


class JITFunction:
    def __init__(self, fn: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, fn)
        self.fn = fn
        self._options = options
        self._signature = inspect.signature(fn, follow_wrapped=False)
        if unknown := [name for name in options if name not in _OPTIONS]:
            raise BadInput(f"asc.jit has no option {unknown[0]}; it has {', '.join(_OPTIONS)}")
        if clashing := [name for name in self._signature.parameters if name in _OPTIONS]:
            raise BadInput(f"the argument {clashing[0]} of {fn.__name__} has the name of an option of asc.jit")

    @cached_property
    def _rewritten(self) -> Rewritten:
        return rewrite(self.fn)

    @cached_property
    def _constant_types(self) -> list[tuple[Any, ...] | None]:
        """For each parameter that is a ConstExpr, the types that it may have, if it names any."""
        found = []
        for parameter in self._signature.parameters.values():
            annotation = parameter.annotation
            if isinstance(annotation, str):  # postponed, so only its spelling is known
                found.append(() if "ConstExpr" in annotation else None)
            else:
                found.append(get_args(annotation) if ConstExpr in (annotation, get_origin(annotation)) else None)
        return found

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """From a kernel, arguments and results that are no ConstExpr become run-time values."""
        if not is_in_kernel():
            return self.fn(*args, **kwargs)
        constants = self._constant_types
        if kwargs or len(args) != len(constants):
            args = self._bind(args, kwargs)
        result = self._rewritten.function(*map(_inner_argument, args, constants))
        if isinstance(result, (tuple, list)):
            return at_run_time(result[0]) if len(result) == 1 else list(map(at_run_time, result))
        return at_run_time(result)

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return tuple(bound.arguments.values())

    def __getitem__(self, where: Any) -> Callable[..., None]:
        return partial(self._launch, *blocks_and_stream(self.fn.__name__, where))

    def _launch(self, blocks: int, stream: Any, /, *args: Any, **kwargs: Any) -> None:
        __tracebackhide__ = True
        name, runtime = self.fn.__name__, session.current().runtime_for_launch()
        session.require_usable(stream)
        options = self._options | {key: kwargs.pop(key) for key in _OPTIONS if key in kwargs}
        try:
            args = self._bind(args, kwargs)
        except TypeError as error:
            raise BadInput(f"{name} is launched with the wrong arguments: {error}") from None
        names = list(self._signature.parameters)
        values = list(map(_launch_argument, names, args, self._constant_types))
        # A constant must reach the kernel as it is, even if it is an array.
        constants = {at: values[at] for at, types in enumerate(self._constant_types) if types is not None}

        callees = self._callees()
        inserts_sync = options.get("insert_sync")
        if inserts_sync is None and LocalTensorAuto in callees:
            inserts_sync = True
        is_cube_only = bool(options.get("matmul_cube_only"))
        if runtime.options.check:
            for callee in callees:
                if isinstance(callee, JITFunction):
                    callee._report_refused_syntax()

        def enter(*arguments: Any) -> None:
            start_core(inserts_sync, is_cube_only)
            self._rewritten.function(*[constants.get(at, for_core(each)) for at, each in enumerate(arguments)])

        kernel_type = KernelType(options.get("kernel_type") or _inferred_type(callees, is_cube_only))
        auto_sync = options.get("auto_sync", True) is not False
        kernel = DeviceKernel(name, enter, kernel_type, site_of_function(self.fn.__code__), auto_sync=auto_sync)
        passed = [None if at in constants else value for at, value in enumerate(values)]
        launch(runtime, DeviceEntry(kernel, names), blocks, passed, calling_site())

    def _callees(self) -> list[Any]:
        """This function and all that it calls by name, directly or not."""
        found: list[Any] = [self]
        for callee in found:
            if isinstance(callee, JITFunction):
                outer = outer_names(callee.fn)
                for first, *rest in callee._rewritten.called:
                    target = _follow(outer.get(first), rest)
                    if (isinstance(target, JITFunction) or target is LocalTensorAuto) and target not in found:
                        found.append(target)
        return found

    def _report_refused_syntax(self) -> None:
        for line, what in self._rewritten.refused:
            help = "it runs here, but has to go before the kernel can run on a chip"
            violation = Violation(Kind.ILLEGAL_OPERAND, f"pyasc does not compile {what}", help, Severity.WARNING)
            session.current().runtime.report.add(
                violation, Site(Frame(self.fn.__code__.co_filename, line)), subject=what
            )


def _inferred_type(callees: list[Any], is_cube_only: bool) -> KernelType:
    called = (name[-1] for each in callees if isinstance(each, JITFunction) for name in each._rewritten.called)
    if "register_matmul" not in called:
        return KernelType.AIV_ONLY
    return KernelType.AIC_ONLY if is_cube_only else KernelType.MIX_AIC_1_2


def _follow(value: Any, attributes: list[str]) -> Any:
    for attribute in attributes:
        value = getattr(value, attribute, None) if inspect.ismodule(value) else None
    return value


def _inner_argument(value: Any, constant_types: tuple[Any, ...] | None) -> Any:
    if constant_types is None:
        return at_run_time(value)
    if constant_types and isinstance(value, Scalar):
        warn("pyasc does not compile a run-time value passed as a ConstExpr", "drop the annotation")
    return value


def _launch_argument(name: str, value: Any, constant_types: tuple[Any, ...] | None) -> Any:
    if isinstance(value, Missing):
        refuse(value.__name__)
    if constant_types is not None:
        types = tuple(each for each in constant_types if isinstance(each, type) and not get_origin(each))
        if types and not isinstance(unwrap(value), types):
            raise BadInput(f"{name} is a ConstExpr[{types[0].__name__}], and is given {unwrap(value)!r}")
        return unwrap(value)
    if isinstance(value, np.generic):
        return at_run_time(value)
    if isinstance(value, bool):
        return Scalar(value, dtypes.int8)
    if isinstance(value, int) and dtypes.int32.wrap(value) != value:
        raise BadInput(f"{name} is {value}, which does not fit the int32 that an int becomes; pass np.int64({value})")
    if isinstance(value, (int, float)):
        with np.errstate(over="ignore"):
            return at_run_time(value)
    if isinstance(value, Struct) or as_array(value) is not None:
        return value
    kinds = "arrays, torch tensors, numbers and structs"
    raise BadInput(f"{name} is a {type(value).__name__}; a kernel takes {kinds}, and the rest as asc.ConstExpr")


def jit(fn: Callable[..., Any] | None = None, **options: Any) -> Any:
    return partial(JITFunction, **options) if fn is None else JITFunction(fn, **options)
