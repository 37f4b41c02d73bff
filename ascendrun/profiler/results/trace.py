"""A profile in the Trace Event format, which Perfetto and chrome://tracing open."""

import json
import os
from collections.abc import Iterator
from functools import cache
from typing import Any

from ascendrun.device.enums import PIPE_NAMES
from ascendrun.profiler.results.profile import PIPES_OF, Place, Profile
from ascendrun.report.site import source_text

SLICE_LIMIT = 20_000  # about 5 MB
_LAUNCHES = 0  # the process that shows them; cores are numbered from 1
_TICKS_PER_US = 1024  # times in these add up exactly, so that rounding never makes neighbours overlap


def coverage(profile: Profile) -> tuple[int, int]:
    """How many instructions the trace shows, and how many ran."""
    return sum(len(track.slices) for track in profile.tracks), sum(profile.instructions_per_pipe.values())


def trace_of(profile: Profile) -> bytes:
    kept, total = coverage(profile)
    facts = {"soc": profile.soc_name, "calibrated": profile.is_calibrated, "times": "estimated"}
    facts |= {"instructions": total, "shown": kept, "truncated": kept < total}
    events = ",\n".join(_events(profile))
    return f'{{"displayTimeUnit":"ns","otherData":{json.dumps(facts)},"traceEvents":[\n{events}\n]}}\n'.encode()


def _events(profile: Profile) -> Iterator[str]:
    @cache
    def head(name: str, place: Place, moved_bytes: int) -> str:
        args: dict[str, Any] = {"source": f"{os.path.basename(place.file)}:{place.line}", "file": place.file}
        args |= {"code": source_text(place.file, place.line)} | ({"bytes": moved_bytes} if moved_bytes else {})
        if place.callers:
            args["called from"] = ", ".join(f"{os.path.basename(at.file)}:{at.line}" for at in place.callers)
        return json.dumps({"name": name, "cat": PIPE_NAMES[place.pipe], "tid": place.pipe + 1, "args": args})[:-1]

    yield from _names(_LAUNCHES, "launches", {1: "kernel"})
    for kernel, start, duration in profile.spans:
        yield _complete(
            json.dumps({"name": kernel, "cat": "launch", "tid": 1})[:-1], _LAUNCHES, start, start + duration
        )
    processes: dict[tuple[str, str], int] = {}
    for track in profile.tracks:
        if (track.core, track.kind) not in processes:
            processes[track.core, track.kind] = len(processes) + 1
            pipes = {pipe + 1: PIPE_NAMES[pipe] for pipe in PIPES_OF[track.kind]}
            yield from _names(len(processes), f"{track.core} ({track.kind})", pipes)
        process = processes[track.core, track.kind]
        for name, place, moved_bytes, start, end in track.slices:
            yield _complete(head(name, place, moved_bytes), process, start, end)


def _complete(head: str, process: int, start_us: float, end_us: float) -> str:
    start, end = round(start_us * _TICKS_PER_US), round(end_us * _TICKS_PER_US)
    return (
        f'{head}, "ph": "X", "pid": {process}, "ts": {start / _TICKS_PER_US}, "dur": {(end - start) / _TICKS_PER_US}}}'
    )


def _names(process: int, name: str, threads: dict[int, str]) -> Iterator[str]:
    yield json.dumps({"name": "process_name", "ph": "M", "pid": process, "args": {"name": name}})
    yield json.dumps({"name": "process_sort_index", "ph": "M", "pid": process, "args": {"sort_index": process}})
    for thread, label in threads.items():
        yield json.dumps({"name": "thread_name", "ph": "M", "pid": process, "tid": thread, "args": {"name": label}})
