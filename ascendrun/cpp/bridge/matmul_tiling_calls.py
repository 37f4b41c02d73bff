"""Answers the C++ tiling classes of include/tiling/matmul_classes.h.

An object keeps its settings as text and sends them with each call, so that it can be copied like any value.
"""

import json
import struct
from collections.abc import Callable, Sequence
from typing import Any

from ascendrun.device.matmul.cube_tiling import TCubeTiling
from ascendrun.device.matmul.host_tiling import classes
from ascendrun.device.matmul.host_tiling.settings import Room, Settings
from ascendrun.device.soc import Soc

_ANSWER = struct.Struct("5i200s2048s")  # the results, the last tiling and the settings


def answer_tiler(
    soc: Soc, kind: str, state: str, method: str, arguments: Sequence[int], log: Callable[[str], None] | None = None
) -> bytes:
    tiler = getattr(classes, kind)(soc)
    if state:
        settings, tiling = json.loads(state)
        tiler._settings, tiler._tiling = _restored(settings), TCubeTiling(*tiling)
    result: Any = 0
    if method == "set_platform":
        l1, l0c, ub, l0a, l0b = arguments
        tiler._record(room=Room(l1, l0c, ub, Room.of(soc).bias_table, l0a, l0b), whole_l1=l1)
    else:
        result = getattr(tiler, method)(*([TCubeTiling()] if method == "get_tiling" else arguments))
    if log and result == classes.FAILED and tiler._said:
        log(tiler._said)
    results = (*(result if isinstance(result, tuple) else [result or 0]), 0, 0, 0, 0)[:5]
    state = json.dumps([list(vars(each).values()) for each in (tiler._settings, tiler._tiling)], separators=(",", ":"))
    return _ANSWER.pack(*results, tiler._tiling.to_bytes(), state.encode())


def _restored(values: list[Any]) -> Settings:
    pairs = zip(vars(Settings()).values(), values, strict=True)
    return Settings(*(type(default)(*value) if isinstance(value, list) else value for default, value in pairs))
