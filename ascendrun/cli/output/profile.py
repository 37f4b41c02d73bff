"""Showing a profile: the exact counts first, then the estimates. It uses no rich, which is slow to import."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from ascendrun.cli.output.reply import Reply, plural
from ascendrun.device.enums import PIPE_NAMES
from ascendrun.host.io.files import write_files
from ascendrun.profiler.costs.constants import CALIBRATED_SOC
from ascendrun.profiler.results.profile import AIC, AIV, PIPES_OF, Profile, Spread, Track, metric
from ascendrun.profiler.results.trace import coverage, trace_of
from ascendrun.report.site import source_text

_LINES = 5
_CODE_WIDTH = 60
_BAR_WIDTH = 20
_TIMELINE_WIDTH = 72
_CORES = {AIV: "vector core", AIC: "cube core"}


def show_profile(reply: Reply, profile: Profile, trace: Path | None) -> None:
    if profile.stopped_launches or not profile.launches:
        reply.facts["profile"] = None
        cause = "a launch stopped" if profile.stopped_launches else "no launch was recorded"
        reply.say("profile", f"none, as {cause}{'; no trace was written' if trace else ''}", "yellow")
        return
    if reply.as_json:
        reply.facts["profile"] = profile.to_json()
    if reply.is_verbose:
        _paragraph(reply, "counted", _counts(profile))
        _paragraph(reply, "estimate", _estimates(profile))
        _paragraph(reply, "lines", _lines(profile))
        for track in {track.kind: track for track in reversed(profile.preview) if track.slices}.values():
            _paragraph(reply, "timeline", _timeline(track))
        for hint in profile.hints:
            reply.say("hint", hint, "cyan")
        for note in _notes(profile):
            reply.say("note", note, "yellow")
    if trace:
        write_files({trace: [trace_of(profile)]})
        kept, total = coverage(profile)
        reply.facts["trace"] = {"path": trace, "instructions": total, "shown": kept, "truncated": kept < total}
        part = f"only each core's first part: {kept:,} of {total:,} instructions" if kept < total else "complete"
        reply.say("wrote", f"{trace} (a trace for Perfetto; {part})")


def _paragraph(reply: Reply, label: str, lines: Iterable[str]) -> None:
    for line in lines:
        reply.say(label, line)
        label = ""


def _counts(profile: Profile) -> Iterator[str]:
    paths = [f"{path} {_size(size)}" for path, size in profile.bytes_per_path.items()]
    yield f"bytes         {', '.join(paths) or 'none moved'}"
    pipes = [
        f"{name} {profile.instructions_per_pipe[name]:,}"
        for name in PIPE_NAMES
        if name in profile.instructions_per_pipe
    ]
    yield f"instructions  {', '.join(pipes) or 'none'}"
    peaks = [
        f"{name} {_size(size)} of {_size(profile.memory_bytes[name])}" for name, size in profile.peak_bytes.items()
    ]
    yield f"peak use      {', '.join(peaks) or 'none'}"
    for name, kind in profile.kinds.items():
        shares = f"{_spread(kind.instructions)} instructions and {_spread(kind.moved_bytes)} bytes each"
        worst = max(kind.instructions.imbalance, kind.moved_bytes.imbalance)
        imbalance = f"; the busiest has {worst:.2f} times the mean" if worst >= 1.005 else ""
        yield f"balance       {plural(kind.cores, _CORES[name])}, {shares}{imbalance}"


def _estimates(profile: Profile) -> Iterator[str]:
    assert profile.bound is not None
    launches = f" in {profile.launches} launches" if profile.launches > 1 else ""
    basis = "" if profile.is_calibrated else " (uncalibrated chip)"
    yield f"{_time(profile.duration_us)}{launches}{basis}, bound by {metric(*profile.bound)}"
    full, empty = list(_glyphs("█·", "#."))
    for name, kind in profile.kinds.items():
        for pipe in PIPES_OF[name]:
            if kind.busy_us[pipe]:
                bar = (full * round(kind.share(pipe) * _BAR_WIDTH)).ljust(_BAR_WIDTH, empty)
                yield f"{metric(name, pipe):<17}{_time(kind.busy_us[pipe]):>12}  {bar} {kind.share(pipe):4.0%}"


def _lines(profile: Profile) -> Iterator[str]:
    lines = profile.costliest_lines(_LINES)
    places = [f"{os.path.basename(at.file) or '?'}:{at.line}" for at, _ in lines]
    for place, (at, cost) in zip(places, lines, strict=True):
        code = source_text(at.file, at.line)
        code = code if len(code) <= _CODE_WIDTH else code[: _CODE_WIDTH - 3] + "..."
        yield f"{_time(cost.time_us):>10}  {PIPE_NAMES[at.pipe]:<4}  {place:<{max(map(len, places))}}  {code}"
        if at.callers:
            callers = ", ".join(f"{os.path.basename(caller.file)}:{caller.line}" for caller in at.callers)
            yield f"{'':20}called from {callers}"


def _timeline(track: Track) -> Iterator[str]:
    """A column is drawn darker the more of its time the pipe is busy."""
    shades, span = _glyphs("·░▒█", ".-=#"), track.known_until_us - track.start_us
    yield f"{track.core}, its first {_time(span)}"
    rows: dict[int, list[float]] = {}
    for each in track.slices:
        row = rows.setdefault(each.place.pipe, [0.0] * _TIMELINE_WIDTH)
        start, end = ((time - track.start_us) / span * _TIMELINE_WIDTH for time in (each.start_us, each.end_us))
        for column in range(int(start), min(int(end) + 1, _TIMELINE_WIDTH)):
            row[column] += min(end, column + 1) - max(start, column)
    for pipe in sorted(rows, key=lambda pipe: ("S", "MTE2", "MTE1", "V", "M", "FIX", "MTE3").index(PIPE_NAMES[pipe])):
        yield f"{PIPE_NAMES[pipe]:<5}" + "".join(
            shades[(busy > 0.01) + (busy > 0.4) + (busy > 0.8)] for busy in rows[pipe]
        )


def _notes(profile: Profile) -> Iterator[str]:
    if not profile.is_calibrated:
        yield f"no measurements of {profile.soc_name} stand behind these times; they borrow {CALIBRATED_SOC}'s costs"
    yield from profile.notes


def _glyphs(blocks: str, plain: str) -> str:
    streams = (sys.stdout, sys.stderr)
    return blocks if all(str(getattr(each, "encoding", "")).lower().startswith("utf") for each in streams) else plain


def _spread(spread: Spread) -> str:
    return f"{spread.most:,.0f}" if spread.least == spread.most else f"{spread.least:,.0f} to {spread.most:,.0f}"


def _size(size: int) -> str:
    for shift, unit in ((30, "GiB"), (20, "MiB"), (10, "KiB")):
        if size >> shift:
            return f"{size / (1 << shift):.4g} {unit}"
    return f"{size} B"


def _time(microseconds: float) -> str:
    return f"{microseconds:,.0f} us" if microseconds >= 100 else f"{microseconds:.3g} us"
