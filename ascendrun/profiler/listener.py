"""The profiler as the runtime attaches it."""

from ascendrun.device.engine.core import Core
from ascendrun.device.engine.launch import DeviceLaunch
from ascendrun.device.engine.listener import Listener
from ascendrun.device.memory.spaces import Allocation
from ascendrun.device.soc import Soc
from ascendrun.device.steps.observer import Observer
from ascendrun.profiler.costs.constants import timing_of
from ascendrun.profiler.record.recorder import Recorder
from ascendrun.profiler.record.recording import Recording
from ascendrun.profiler.replay.shared_memory import Cache
from ascendrun.profiler.replay.timeline import Timeline
from ascendrun.profiler.results import trace
from ascendrun.profiler.results.hints import hints_for
from ascendrun.profiler.results.profile import Profile
from ascendrun.profiler.results.totals import add_launch


class Taping(Listener):
    """Records each launch in turn."""

    recording: Recording

    def __init__(self, auto_sync: bool = True) -> None:
        self._auto_sync = auto_sync

    def start_launch(self, launch: DeviceLaunch) -> None:
        self.recording = Recording(launch, self._auto_sync and launch.kernel.auto_sync)

    def observe(self, core: Core) -> Observer:
        return Recorder(core, self.recording)


class Profiler(Taping):
    """Launches run one after another, and each finds in L2 what the earlier ones left there."""

    def __init__(self, soc: Soc, auto_sync: bool, traces: bool) -> None:
        super().__init__(auto_sync)
        self.profile = Profile(soc)
        self._cache = Cache(soc.l2_bytes)
        self._spare_slices = trace.SLICE_LIMIT if traces else 0

    def end_launch(self, launch: DeviceLaunch) -> None:
        try:
            if not launch.completed:
                self.profile.stopped_launches += 1
                return
            timeline = Timeline(self.recording, launch.soc, timing_of(launch.soc), self._cache, self._spare_slices)
            add_launch(self.profile, timeline, keeps_tracks=self._spare_slices > 0)
            self._spare_slices = max(timeline.spare_slices - 1, 0)  # the launch is a slice too
            self.profile.hints = hints_for(self.profile)
        finally:
            self.recording.close()
            del self.recording

    def host_freed(self, allocation: Allocation) -> None:
        self._cache.forget(allocation)
