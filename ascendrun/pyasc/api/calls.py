"""pyasc's functions as rows of the instruction table, with the few whose arguments differ from C++."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import chain, repeat
from sys import _getframe
from typing import Any

from greenlet import getcurrent

from ascendrun.device.declare import families
from ascendrun.device.declare.c_types import Passed
from ascendrun.device.declare.table import Call
from ascendrun.device.engine.core import Core, running_core
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.dtypes import bool_, float32, int32
from ascendrun.lang.calls import python_function
from ascendrun.pyasc.api.tensors import LocalAddress, LocalTensor
from ascendrun.pyasc.values.crossing import core_state, integer_type, lift, lower, on_device
from ascendrun.pyasc.values.scalars import Scalar
from ascendrun.report.faults import illegal
from ascendrun.report.site import Site

_DEVICE = repeat("on_core")
_current: Callable[[], Any] = getcurrent


def row_function(call: Call) -> Callable[..., Any]:
    """The kernel language's own function, given the device's objects and plain numbers."""
    is_erased = call.overloads[0].faces.is_pyasc_sync
    lowered = python_function(call, partial(_run, call))

    def function(*args: Any, **kwargs: Any) -> Any:
        try:
            core = _current().core
        except AttributeError:
            core = running_core()
        inserts_sync = core.front_end.inserts_sync
        if is_erased and inserts_sync:
            return None
        outer = core.site
        core.site = outer or core.scopes[frame := _getframe(1)][frame.f_lasti] or core.scopes.site_in(frame)
        try:
            args = (*map(getattr, args, _DEVICE, args),)
            result = lowered(*args, **kwargs) if kwargs else lowered(*args)
        finally:
            core.site = outer
        if inserts_sync:
            core.observer.barrier(None)
        return None if result is None else lift(result, integer_type(call.bind(*_lowered(call, args, kwargs))[0]))

    function.__name__ = function.__qualname__ = call.python_name
    return function


def _run(call: Call, core: Core, site: Site, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    return call.run(core, site, *_lowered(call, args, kwargs))


def _lowered(call: Call, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    args = tuple(map(lower, args))
    kwargs = {keyword: lower(value) for keyword, value in kwargs.items() if value is not None}
    return _with_enums(call, args, kwargs) if _takes_enums(call) else (args, kwargs)


@cache
def _takes_enums(call: Call) -> bool:
    return len(call.overloads) == 1 and any(each.ctype.kind is Passed.ENUM for each in call.overloads[0].params)


def _with_enums(call: Call, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """pyasc takes a member's number for the member."""
    params = call.overloads[0].params
    enums = {param.name: param.ctype.accepts[0] for param in params if param.ctype.kind is Passed.ENUM}
    names = chain((param.name for param in params), repeat(""))

    def member(name: str, value: Any) -> Any:
        return enums[name](value) if name in enums and type(value) is int else value

    return tuple(map(member, names, args)), {name: member(name, value) for name, value in kwargs.items()}


@cache
def _function_named(name: str) -> Callable[..., Any]:
    call = families.find(name)
    assert isinstance(call, Call)
    return row_function(call)


def _row(name: str, /, *args: Any, **kwargs: Any) -> Any:
    return on_device(_function_named(name), *args, **kwargs)


def ascend_is_aic() -> Scalar:
    return Scalar(running_core().is_cube, bool_)


def ascend_is_aiv() -> Scalar:
    return Scalar(not running_core().is_cube, bool_)


def get_data_block_size_in_bytes() -> Scalar:
    return Scalar(BLOCK_BYTES, int32)


def data_cache_clean_and_invalid(entire_type: Any, dst: Any, dcci_dst: Any = None) -> None:
    _row("data_cache_clean_and_invalid", entire_type=entire_type, dcci_dst=dcci_dst, dst=dst)


def get_sort_len(elem_count: Any) -> Any:
    return _row("get_sort_len", elem_count, float32)


def get_sort_offset(elem_offset: Any) -> Any:
    return _row("get_sort_offset", elem_offset, float32)


def trans_data_to_5hd(dst_or_list: Any, src_or_list: Any, params: Any) -> None:
    """Where addresses are given, the element type is that of the tensors that they were taken from."""
    if isinstance(dst_or_list, LocalTensor):
        types = [core_state().addressed_types.get(each.bound.buffer) for each in (dst_or_list, src_or_list)]
    elif any(isinstance(entry, LocalTensor) for entry in dst_or_list):
        _row("trans_data_to_5hd", dst_or_list, src_or_list, params)
        return
    else:
        types = [entry.element_type for entry in (*dst_or_list, *src_or_list) if isinstance(entry, LocalAddress)]
    dtype = next(filter(None, types), None)
    if dtype is None:
        raise illegal("pyasc cannot tell the element type of these addresses", "take them straight from get_phy_addr")
    _row("trans_data_to_5hd", dtype, dst_or_list, src_or_list, params)


def quant(
    dst: Any,
    src: Any,
    scale: Any,
    offset: Any,
    count: Any = None,
    temp_buffer: Any = None,
    reuse_source: bool = False,
    config: Any = None,
) -> None:
    given = {"scale": scale, "offset": offset, "count": count, "temp_buffer": temp_buffer, "config": config}
    options = {name: value for name, value in given.items() if value is not None}
    _row("quant", dst, src, is_reuse_source=reuse_source, **options)


def softmax(
    dst: Any,
    sum: Any,
    max: Any,
    src: Any,
    tiling: Any,
    temp_buffer: Any = None,
    reuse_source: bool = False,
    basic_block: bool = False,
    data_format_nz: bool = False,
) -> None:
    noted = src.get_shape_info()
    options = {"is_reuse_source": reuse_source, "is_basic_block": basic_block, "is_data_format_nz": data_format_nz}
    options |= {"src_shape": noted.extents, "src_original_shape": noted.original_extents}
    _row("softmax", dst, sum, max, src, temp_buffer=temp_buffer, tiling=tiling, **options)


def rmsnorm(
    dst: Any, src: Any, gamma: Any, epsilon: Any, tiling: Any, temp_buffer: Any = None, basic_block: bool = False
) -> None:
    _row(
        "rms_norm", dst, src, gamma, temp_buffer=temp_buffer, epsilon=epsilon, tiling=tiling, is_basic_block=basic_block
    )


def library_function(call: Call, operands: str) -> Callable[..., None]:
    """A call of `asc.adv`. It takes its count before its scratch, and either may be None."""
    names = [*operands.split(), "temp_buffer", "is_reuse_source"]
    function = row_function(call)
    known = {param.name for overload in call.overloads for param in overload.params}

    def library_call(*args: Any, **kwargs: Any) -> None:
        given = dict(zip(names, args, strict=False)) | kwargs
        if len(given) != len(args) + len(kwargs) or not set(given) <= set(names):
            raise illegal(f"adv.{call.python_name.removeprefix('adv_')} takes {', '.join(names)}")
        # A row without scratch needs none. Its form without a count works on the whole source, as this does.
        if given.get("count") is None and isinstance(source := given.get(names[1]), LocalTensor):
            given["count"] = source.get_size()
        on_device(function, **{name: value for name, value in given.items() if value is not None and name in known})

    return library_call
