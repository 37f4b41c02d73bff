"""The path of a call, timed inside one process: `python -m benchmarks.call_path RUNS` prints its table."""

import gc
import importlib
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from unittest.mock import patch

import numpy as np

import ascendrun
from ascendrun import lang
from ascendrun.device.declare import table
from ascendrun.device.engine import core, decoding
from ascendrun.device.soc import DEFAULT_SOC
from ascendrun.pyasc.modules.importer import pyasc_session
from ascendrun.runtime import Runtime

_TILE, _TILES = 256, 8192
# Each contains the one before it.
_STAGES = {"decode": (decoding, "_decode"), "prepare": (table, "action_for")}


def celu_shares(runs: int) -> dict[str, float]:
    """Of a checked Celu at 256 K elements on 48 blocks, with no step left from an earlier run."""
    x = np.linspace(-4, 4, 1 << 18, dtype=np.float32)
    ascendrun.celu(x[:64])  # imports
    return min((_timed_celu(x) for _ in range(runs)), key=lambda shares: shares["seconds"])


def _timed_celu(x: Any) -> dict[str, float]:
    spent: Counter[str] = Counter()

    def timing(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*args: Any, **kwargs: Any) -> Any:
            start = time.perf_counter_ns()
            result = function(*args, **kwargs)
            spent[name] += time.perf_counter_ns() - start
            return result

        return timed

    decoding.STEPS.clear()
    gc.collect()
    with ExitStack() as patches:
        for name, (home, attribute) in {**_STAGES, "observe": (core.Core, "_announcer")}.items():
            patches.enter_context(patch.object(home, attribute, timing(name, getattr(home, attribute))))
        timing("all", ascendrun.celu)(x, blocks=48)
    decode, observe = spent["decode"] / spent["all"], spent["observe"] / spent["all"]
    place = spent["prepare"] / spent["all"] - decode - observe
    return {"seconds": spent["all"] / 1e9, "decode": decode, "place": place, "observe": observe}


def _tile_loop(asc: Any) -> Any:
    """The same text in either language: an addition through three double-buffered queues."""

    def add(x: Any, y: Any, z: Any, tiles: int, length: int) -> None:
        x_gm, y_gm, z_gm, pipe = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor(), asc.TPipe()
        x_gm.set_global_buffer(x)
        y_gm.set_global_buffer(y)
        z_gm.set_global_buffer(z)
        x_queue, y_queue = asc.TQue(asc.TPosition.VECIN, 2), asc.TQue(asc.TPosition.VECIN, 2)
        z_queue = asc.TQue(asc.TPosition.VECOUT, 2)
        pipe.init_buffer(x_queue, 2, 4 * length)
        pipe.init_buffer(y_queue, 2, 4 * length)
        pipe.init_buffer(z_queue, 2, 4 * length)
        for tile in range(tiles):
            x_local, y_local = x_queue.alloc_tensor(asc.float32), y_queue.alloc_tensor(asc.float32)
            asc.data_copy(x_local, x_gm[tile * length :], length)
            asc.data_copy(y_local, y_gm[tile * length :], length)
            x_queue.enque(x_local)
            y_queue.enque(y_local)
            x_local, y_local = x_queue.deque(asc.float32), y_queue.deque(asc.float32)
            z_local = z_queue.alloc_tensor(asc.float32)
            asc.add(z_local, x_local, y_local, length)
            z_queue.enque(z_local)
            x_queue.free_tensor(x_local)
            y_queue.free_tensor(y_local)
            z_local = z_queue.deque(asc.float32)
            asc.data_copy(z_gm[tile * length :], z_local, length)
            z_queue.free_tensor(z_local)

    return asc.jit(add)


def tile_seconds(runs: int) -> list[float]:
    """Of one checked tile, in the kernel language and in pyasc. They take turns."""
    x, z = np.ones(_TILE * _TILES, np.float32), np.zeros(_TILE * _TILES, np.float32)

    def timed(kernel: Any) -> float:
        z[:] = 0
        start = time.perf_counter()
        kernel[1](x, x, z, _TILES, _TILE)
        seconds = time.perf_counter() - start
        if not (z == 2).all():
            sys.exit("the tile loop's result is wrong")
        return seconds / _TILES

    with pyasc_session(Runtime(DEFAULT_SOC)):
        kernels = [_tile_loop(lang), _tile_loop(importlib.import_module("asc"))]
        return [*map(min, zip(*([*map(timed, kernels)] for _ in range(runs)), strict=True))]


def main(runs: int) -> None:
    shares = celu_shares(runs)
    print(f"celu-256k on 48 blocks: {shares['seconds'] * 1e3:.0f} ms, of which")
    print(f"  decoding calls                  {shares['decode']:>6.1%}")
    print(f"  placing steps on cores          {shares['place']:>6.1%}")
    print(f"  setting up each step's checks   {shares['observe']:>6.1%}")
    own, pyasc = tile_seconds(runs)
    print(f"a tile: {own * 1e6:.1f} us in the kernel language, {pyasc * 1e6:.1f} us in pyasc, {pyasc / own:.2f}x")


if __name__ == "__main__":
    main(int(sys.argv[1]))
