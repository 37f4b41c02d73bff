"""Runs a row once on the device, and then gives the model's times for it under any constants."""

from functools import cache
from typing import NamedTuple

from ascendrun import dtypes
from ascendrun.device.soc import find_soc
from ascendrun.profiler.costs.constants import Timing
from ascendrun.profiler.listener import Taping
from ascendrun.profiler.replay.shared_memory import Cache
from ascendrun.profiler.replay.timeline import Timeline
from ascendrun.runtime import Options, Runtime
from benchmarks.calibration.rows import Row


class Prediction(NamedTuple):
    duration_us: float
    pipe_us: dict[int, float]


class Recorded:
    def __init__(self, row: Row) -> None:
        self.row = row
        self._soc, taping = find_soc(row.soc), Taping()
        with Runtime(self._soc, Options(check=False)) as runtime:
            runtime.attach(taping)
            tensors = [runtime.malloc(2 * size, "matrix").view(dtypes.float16) for size in row.tensors]
            row.kernel[row.blocks, runtime.create_stream()](*tensors, *row.args)
        self._recording = taping.recording
        self.predict = cache(self._predict)

    def _predict(self, timing: Timing) -> Prediction:
        """A row that was scaled down is scaled up again, all but its launch."""
        timeline = Timeline(self._recording, self._soc, timing, Cache(self._soc.l2_bytes))
        launch_us, row, cores = timing.launch_us + timeline.ramp_us, self.row, timeline.cores
        duration_us = (timeline.duration_us - launch_us) * row.scale + launch_us * row.includes_launch
        us_per_cycle = row.scale / len(cores) / self._soc.clock_mhz
        return Prediction(duration_us, {p: sum(core.busy[p] for core in cores) * us_per_cycle for p in row.pipe_us})
