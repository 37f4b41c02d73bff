"""Adds one replayed launch to a profile."""

from ascendrun.device.enums import PIPE_NAMES, PIPES
from ascendrun.profiler.costs.cycles import conflict_cycles
from ascendrun.profiler.costs.library_calls import is_guessed
from ascendrun.profiler.replay.timeline import PREVIEW_SLICES, CoreTimes, Timeline
from ascendrun.profiler.results.profile import KINDS, LaunchSpan, Place, Profile, Slice, Track


def add_launch(profile: Profile, timeline: Timeline, keeps_tracks: bool) -> None:
    recording, clock = timeline.recording, timeline.soc.clock_mhz
    cores_of = {name: [c for c in timeline.cores if KINDS[c.tape.is_cube] == name] for name in KINDS}
    for name, cores in cores_of.items():
        if cores:
            _add_cores(profile, name, cores, clock)
    places = [
        Place(*site.innermost[:2], site.frames[1:], KINDS[is_cube], work.pipe)
        for work, site, is_cube in recording.actions
    ]
    for number, runs in recording.runs.items():
        work, place = recording.actions[number].work, places[number]
        line, scale = profile.lines[place], clock * len(cores_of[place.kind])
        line.calls += runs
        line.moved_bytes += runs * work.moved_bytes
        line.time_us += timeline.spent[number] / scale
        line.conflict_us += runs * conflict_cycles(work, timeline.timing) / scale
        profile.instructions_per_pipe[PIPE_NAMES[work.pipe]] += runs
        profile.transfers += runs * (work.transfer is not None)
        if work.source:
            profile.bytes_per_path[f"{work.source}->{work.target}"] += runs * work.moved_bytes
        if is_guessed(work.cost):
            profile.notes[f"what {work.name} issues has not been counted, so it is charged a nominal cost"] = None
    for memory, size in recording.peak_bytes.items():
        profile.peak_bytes[memory] = max(profile.peak_bytes.get(memory, 0), size)

    origin = profile.duration_us + timeline.lead_us
    if timeline.duration_us > profile.longest_us:
        profile.longest_us = timeline.duration_us
        first_block = [core for core in timeline.cores[:3] if core.tape.block == 0]
        profile.preview = [_track(timeline, core, places, origin, PREVIEW_SLICES) for core in first_block]
    if keeps_tracks:
        profile.spans.append(LaunchSpan(recording.kernel, profile.duration_us, timeline.duration_us))
        profile.tracks += [_track(timeline, core, places, origin, core.quota) for core in timeline.cores if core.quota]
    profile.launches += 1
    profile.duration_us += timeline.duration_us
    profile.kernel_us[recording.kernel] += timeline.duration_us
    profile.launch_us += timeline.lead_us + timeline.ramp_us
    profile.memory_us += timeline.memory.memory_cycles / clock


def _add_cores(profile: Profile, name: str, cores: list[CoreTimes], clock: int) -> None:
    kind = profile.kinds[name]
    kind.cores = max(kind.cores, len(cores))
    kind.instructions.add([core.tape.instructions for core in cores])
    kind.moved_bytes.add([core.tape.moved_bytes for core in cores])
    kind.time_us.add([(core.end - core.start) / clock for core in cores])
    for pipe in PIPES:
        kind.busy_us[pipe] += sum(core.busy[pipe] for core in cores) / len(cores) / clock


def _track(timeline: Timeline, core: CoreTimes, places: list[Place], origin: float, limit: int) -> Track:
    actions, clock = timeline.recording.actions, timeline.soc.clock_mhz
    slices = [
        Slice(work.name, places[number], work.moved_bytes, origin + start / clock, origin + end / clock)
        for number, start, end in core.slices[:limit]
        for work in [actions[number].work]
    ]
    known_until = origin + core.end / clock
    if len(slices) < core.tape.instructions:
        # A pipe that is still in use towards the cut may have more to show right after its last slice.
        known_until = min({each.place.pipe: each.end_us for each in slices[len(slices) // 2 :]}.values())
    return Track(core.tape.label, KINDS[core.tape.is_cube], slices, origin + core.start / clock, known_until)
