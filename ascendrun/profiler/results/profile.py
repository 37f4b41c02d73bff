"""What a run's launches add up to: exact counts, and estimates in microseconds."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ascendrun.device.enums import CUBE_CORE_PIPES, PIPE_NAMES, VECTOR_CORE_PIPES
from ascendrun.device.soc import Soc
from ascendrun.profiler.costs.constants import CALIBRATED_SOC
from ascendrun.report.site import Frame, source_text

# The vendor profiler's names, for the two kinds of core and in the order of `PIPE_NAMES`.
KINDS = AIV, AIC = ("aiv", "aic")
PIPES_OF = {AIV: VECTOR_CORE_PIPES, AIC: CUBE_CORE_PIPES}
_UNITS = ("scalar", "vec", "mte2", "mte3", "mte1", "mac", "fixpipe")
_LINES_IN_JSON = 20


def metric(kind: str, pipe: int) -> str:
    return f"{kind}_{_UNITS[pipe]}_time"


class Place(NamedTuple):
    """The work of one call stack on one pipe."""

    file: str
    line: int
    callers: tuple[Frame, ...]
    kind: str
    pipe: int


@dataclass
class LineCost:
    calls: int = 0
    moved_bytes: int = 0
    time_us: float = 0  # these two are means over cores
    conflict_us: float = 0


class Slice(NamedTuple):
    name: str
    place: Place
    moved_bytes: int
    start_us: float
    end_us: float


class Track(NamedTuple):
    """The first instructions of one core in one launch."""

    core: str
    kind: str
    slices: list[Slice]
    start_us: float
    known_until_us: float  # later instructions were not kept


class LaunchSpan(NamedTuple):
    kernel: str
    start_us: float
    duration_us: float


@dataclass
class Spread:
    """How a figure differs between cores. Launches add up, since each waits for its slowest core."""

    least: float = 0
    mean: float = 0
    most: float = 0

    def add(self, values: list[float]) -> None:
        self.least += min(values)
        self.mean += sum(values) / len(values)
        self.most += max(values)

    @property
    def imbalance(self) -> float:
        """The largest share over the mean. An even split gives 1."""
        return self.most / self.mean if self.mean else 1

    def to_json(self) -> dict[str, float]:
        return {"least": self.least, "mean": self.mean, "most": self.most, "imbalance": self.imbalance}


@dataclass
class CoreKind:
    """The vector cores or the cube cores. Times are means over them, as the vendor's profiler gives."""

    cores: int = 0  # in the largest launch
    instructions: Spread = field(default_factory=Spread)
    moved_bytes: Spread = field(default_factory=Spread)
    time_us: Spread = field(default_factory=Spread)
    busy_us: list[float] = field(default_factory=lambda: [0.0] * len(PIPE_NAMES))

    def share(self, pipe: int) -> float:
        return self.busy_us[pipe] / self.time_us.mean if self.time_us.mean else 0


class Profile:
    def __init__(self, soc: Soc) -> None:
        self.soc_name = soc.name
        self.memory_bytes = soc.arch.memory_bytes
        self.chip_cores = {AIV: soc.vector_cores, AIC: soc.cube_cores}
        self.launches = 0
        self.stopped_launches = 0  # they are in no figure
        self.bytes_per_path: Counter[str] = Counter()
        self.instructions_per_pipe: Counter[str] = Counter()
        self.peak_bytes: dict[str, int] = {}
        self.kinds: dict[str, CoreKind] = defaultdict(CoreKind)

        self.duration_us = 0.0
        self.launch_us = 0.0  # the part of it before the last of the first cores starts
        self.memory_us = 0.0  # for how long the path to global memory, which cores share, is busy
        self.kernel_us: dict[str, float] = defaultdict(float)
        self.lines: dict[Place, LineCost] = defaultdict(LineCost)
        self.transfers = 0
        self.notes: dict[str, None] = {}  # what the estimate is unsure of
        self.hints: list[str] = []

        self.preview: list[Track] = []  # the first block of the longest launch
        self.longest_us = 0.0
        self.spans: list[LaunchSpan] = []  # these two are kept for a trace only
        self.tracks: list[Track] = []

    def __repr__(self) -> str:
        if self.bound is None:
            return f"<Profile of no launch on {self.soc_name}>"
        busy = {metric(name, pipe): kind.busy_us[pipe] for name, kind in self.kinds.items() for pipe in PIPES_OF[name]}
        pipes = ", ".join(f"{name} {us:.4g} us" for name, us in busy.items() if us)
        launches = f" in {self.launches} launches" * (self.launches > 1)
        estimate = f"{self.duration_us:.4g} us{launches} on {self.soc_name}, bound by {self.bound_name}"
        return f"<Profile: an estimate of {estimate} ({pipes})>"

    @property
    def is_calibrated(self) -> bool:
        return self.soc_name == CALIBRATED_SOC

    @property
    def bound(self) -> tuple[str, int] | None:
        """The kind of core and the pipe that is busy for longest."""
        busy = {(name, pipe): kind.busy_us[pipe] for name, kind in self.kinds.items() for pipe in PIPES_OF[name]}
        return max(busy, key=busy.__getitem__, default=None)

    @property
    def bound_name(self) -> str | None:
        return self.bound and metric(*self.bound)

    def costliest_lines(self, count: int) -> list[tuple[Place, LineCost]]:
        return sorted(self.lines.items(), key=lambda line: -line[1].time_us)[:count]

    def to_json(self) -> dict[str, Any]:
        return {
            "duration_us": self.duration_us,
            "calibrated": self.is_calibrated,
            "launches": self.launches,
            "stopped_launches": self.stopped_launches,
            "counts": self._counts(),
            "estimates": self._estimates(),
            "hints": self.hints,
            "notes": list(self.notes),
        }

    def _counts(self) -> dict[str, Any]:
        balance = {
            name: {"cores": k.cores, "instructions": k.instructions.to_json(), "bytes": k.moved_bytes.to_json()}
            for name, k in self.kinds.items()
        }
        return {
            "bytes": dict(self.bytes_per_path),
            "instructions": dict(self.instructions_per_pipe),
            "peak_bytes": self.peak_bytes,
            "balance": balance,
        }

    def _estimates(self) -> dict[str, Any]:
        pipes = {
            metric(name, pipe): {"us": kind.busy_us[pipe], "share": kind.share(pipe)}
            for name, kind in self.kinds.items()
            for pipe in PIPES_OF[name]
        }
        lines = [
            {"file": at.file, "line": at.line, "text": source_text(at.file, at.line), "pipe": PIPE_NAMES[at.pipe]}
            | {"calls": cost.calls, "bytes": cost.moved_bytes, "us": cost.time_us, "bank_conflict_us": cost.conflict_us}
            | {"callers": [caller._asdict() for caller in at.callers]}
            for at, cost in self.costliest_lines(_LINES_IN_JSON)
        ]
        timeline = [
            {"core": track.core, "pipe": PIPE_NAMES[each.place.pipe], "name": each.name, "line": each.place.line}
            | {"start_us": each.start_us, "end_us": each.end_us}
            for track in self.preview
            for each in track.slices
        ]
        return {
            "launch_us": self.launch_us,
            "memory_busy_us": self.memory_us,
            "kernels_us": dict(self.kernel_us),
            "core_us": {f"{name}_time": kind.time_us.to_json() for name, kind in self.kinds.items()},
            "pipes": pipes,
            "bound": self.bound_name,
            "lines": lines,
            "timeline": timeline,
        }
