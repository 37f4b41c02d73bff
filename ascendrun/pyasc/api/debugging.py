"""What a kernel prints. It appears at once, in the order in which the cores run."""

import re
import sys
from typing import Any

from ascendrun.device.memory.dump import dump_text
from ascendrun.dtypes import unsigned_like
from ascendrun.pyasc.api.tensors import BaseTensor, GlobalTensor, ShapeInfo
from ascendrun.pyasc.values.scalars import Scalar, at_run_time
from ascendrun.report.faults import illegal

_CONVERSION = re.compile(r"%([-+ #0]*\d*(?:\.\d+)?)(?:hh?|ll?|z)?([a-zA-Z%])")
# pyasc pastes the text into a C string, so escapes that Python left alone take effect there.
_ESCAPES = {"\\n": "\n", "\\t": "\t"}


def printf(desc: str, *params: Any) -> None:
    values = list(map(at_run_time, params))
    wanted = sum(found[2] != "%" for found in _CONVERSION.finditer(desc))
    if wanted != len(values):
        raise illegal(f"the text of printf has {wanted} conversions for {len(values)} values")
    for escape, character in _ESCAPES.items():
        desc = desc.replace(escape, character)
    sys.stdout.write(_CONVERSION.sub(lambda found: "%" if found[2] == "%" else _format(found, values.pop(0)), desc))


def _format(conversion: re.Match[str], value: Any) -> str:
    flags, letter = conversion.groups()
    if letter == "s" and isinstance(value, str):
        return f"%{flags}s" % value
    if isinstance(value, Scalar) and letter in "diuxXfeg":
        plain = unsigned_like(value.dtype).wrap(int(value)) if letter in "uxX" else value.value
        text: str = f"%{flags}{letter}" % plain
        return text
    if letter == "p" and hasattr(value, "allocation"):
        return hex(value.allocation.address + value.offset)
    if letter == "p" and isinstance(value, Scalar):
        return hex(int(value))
    raise illegal(f"printf cannot print {type(value).__name__} as {conversion[0]}")


def dump_tensor(tensor: BaseTensor, desc: Any, dump_size: Any, shape_info: ShapeInfo | None = None) -> None:
    bound = tensor.bound
    place = (bound.origin.memory, bound.base) if isinstance(tensor, GlobalTensor) else (bound.memory, bound.start)
    shape = shape_info.extents if shape_info else ()
    sys.stdout.write(dump_text(*place, tensor.dtype, int(desc), int(dump_size), shape))


def dump_acc_chk_point(tensor: BaseTensor, index: Any, count_off: Any, dump_size: Any) -> None:
    dump_tensor(tensor[count_off:], index, dump_size)
