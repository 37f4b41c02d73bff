"""pyasc's functions as rows of the instruction table, with the few whose arguments differ from C++."""

from collections.abc import Callable, Sequence
from itertools import chain, repeat
from typing import Any

from ascendrun.device import isa
from ascendrun.device.core import running_core
from ascendrun.device.isa.table import Call
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.dtypes import DType, bool_, float32, int32
from ascendrun.pyasc.crossing import core_state, lift, on_device
from ascendrun.pyasc.scalars import Scalar
from ascendrun.pyasc.tensors import LocalAddress, LocalTensor
from ascendrun.report.faults import illegal

# pyasc narrows these results; the others have their C++ types.
_RESULT_TYPES = {"get_block_idx": int32, "get_block_num": int32}
_ERASED_BY_INSERT_SYNC = ("set_flag", "wait_flag", "pipe_barrier")
# pyasc's keywords where a row has a clearer one, or shares its body with a call that pyasc spells otherwise.
_KEYWORDS = {
    **{f"block_reduce_{kind}": {"repeat": "repeat_time"} for kind in ("sum", "max", "min")},
    "data_copy": {"slice_list1": "dst_slice_info", "slice_list2": "src_slice_info"},
}


def row_function(call: Call) -> Callable[..., Any]:
    name = call.python_name
    keywords, is_erased = _KEYWORDS.get(name, {}), name in _ERASED_BY_INSERT_SYNC
    takes_enums = len(call.overloads) == 1 and any(each.ctype.kind == "enum" for each in call.overloads[0].params)

    def run(*args: Any, **kwargs: Any) -> Any:
        core = running_core()
        args, kwargs = _with_enums(call, args, kwargs) if takes_enums else (args, kwargs)
        result = call.run(core, core.where(), args, kwargs)
        if result is None:
            return None
        return lift(result, _RESULT_TYPES.get(name) or _integer_type(call.bind(args, kwargs)[0].returns))

    def function(*args: Any, **kwargs: Any) -> Any:
        if is_erased and core_state().inserts_sync:
            return None
        named = {keywords.get(keyword, keyword): value for keyword, value in kwargs.items() if value is not None}
        return on_device(run, *args, **named)

    function.__name__ = function.__qualname__ = name
    return function


def _with_enums(call: Call, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """pyasc takes a member's number for the member."""
    params = call.overloads[0].params
    enums = {param.name: param.ctype.accepts[0] for param in params if param.ctype.kind == "enum"}
    names = chain((param.name for param in params), repeat(""))

    def member(name: str, value: Any) -> Any:
        return enums[name](value) if name in enums and type(value) is int else value

    return tuple(map(member, names, args)), {name: member(name, value) for name, value in kwargs.items()}


def _integer_type(returns: Any) -> DType | None:
    width: DType | None = returns and (returns.element or returns).width
    return width


def _row(name: str, /, *args: Any, **kwargs: Any) -> Any:
    call = isa.find(name)
    assert isinstance(call, Call)
    return row_function(call)(*args, **kwargs)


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
        function(**{name: value for name, value in given.items() if value is not None and name in known})

    return library_call
