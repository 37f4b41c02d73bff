"""Runs a row once on the device, and then gives the model's times for it under any constants."""

from collections.abc import Sequence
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
from benchmarks.calibration.verdict import Verdict, judge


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
        launch_us, row, cores = timeline.lead_us + timeline.ramp_us, self.row, timeline.cores
        duration_us = (timeline.duration_us - launch_us) * row.scale + launch_us * row.includes_launch
        us_per_cycle = row.scale / len(cores) / self._soc.clock_mhz
        return Prediction(duration_us, {p: sum(core.busy[p] for core in cores) * us_per_cycle for p in row.pipe_us})


def compare(rows: Sequence[Row]) -> tuple[list[Recorded], Verdict]:
    """Print the shipped model's times beside the board's."""
    print(f"{'row':<11}{'board us':>13}{'model us':>13}{'error':>9}")
    recordings, predicted = [], {}
    for row in rows:
        recordings.append(Recorded(row))
        us = predicted[row.name] = recordings[-1].predict(Timing()).duration_us
        note = f"  scaled up from 1/{row.scale} of the work" if row.scale > 1 else ""
        print(f"{row.name:<11}{row.measured_us:>13,.1f}{us:>13,.1f}{us / row.measured_us - 1:>+9.1%}{note}", flush=True)
    verdict = judge(rows, predicted)
    print(f"\nall {len(rows)}: {verdict}")
    return recordings, verdict
