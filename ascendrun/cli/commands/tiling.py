"""`ascendrun tiling`: the struct, each block's share and the on-chip memory budget, without any data."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from ascendrun.cli import options
from ascendrun.cli.command import OperatorGroup, operator_command
from ascendrun.cli.operator_options import operator_options, settings, shape_options
from ascendrun.cli.output.findings import show_report
from ascendrun.cli.output.reply import Reply, plural
from ascendrun.cli.output.summary import show_plan, tensor_json
from ascendrun.device.soc import BLOCK_BYTES, Soc
from ascendrun.errors import BadInput
from ascendrun.host.io.files import check_outputs, write_files
from ascendrun.host.io.inputs import load_inputs, read_tensor_attributes
from ascendrun.host.plan import Plan, plan_for_shapes, tiling_bytes
from ascendrun.ops import Buffer, Launch, Layout, Operator, round_up
from ascendrun.ops._spec.case import fields_of
from ascendrun.runtime import Options, Report

_HELP = "Show the tiling struct, each block's share and the memory budget."
_BYTES_PER_ROW = 16


def _build(operator: Operator) -> click.Command:
    reads_values = any(spec.value_dependent for spec in operator.inputs)
    params: list[click.Parameter] = [
        *shape_options(operator, required=not reads_values, help="Shape of the inputs."),
        *operator_options(operator, "Element type. By default fp32, if the operator has it."),
        options.SOC,
        options.BLOCKS,
        click.Option(["--save"], type=options.OUTPUT_PATH, metavar="FILE", help="Save the struct for --tiling."),
    ]
    help = _HELP
    if reads_values:
        params += [options.SOURCES, options.SEED]
        params.append(options.VALUES)
        help += "\n\nThis tiling reads input values. They come from the files in INPUT, or else are random."
    example = f"tiling {operator.argument} {'--shape 17,1023' if operator.inputs else operator.example}"
    return operator_command(operator, _tiling, params, help, example)


def _tiling(operator: Operator, reply: Reply, /, save: Path | None, **values: Any) -> None:
    reply.facts["operator"] = operator.name
    reply.owes_files = save is not None
    chosen = settings(operator, values)
    if values.get("sources"):
        if chosen.values:
            raise BadInput("INPUT and --values each give the inputs' values; give only one")
        plan, _, paths_read = load_inputs(operator, chosen, *values["sources"])
    else:
        chosen, paths_read = read_tensor_attributes(operator, chosen)
        plan = plan_for_shapes(operator, chosen, values.get("seed", 0))
    show_plan(reply, "tiling", plan)
    if (drawn := [name for name in plan.case.values if name not in chosen.values]) and not values.get("sources"):
        reply.say("random", f"the values of {', '.join(drawn)}; give INPUT to read them from files, or --values")
    reply.facts["outputs"] = [tensor_json(output.tensor, name=output.name) for output in plan.outputs]
    for name, _, tensor in plan.outputs:
        reply.say("output", str(tensor) if plan.has_lone_output else f"{name} ({tensor})")
    if save:
        data = tiling_bytes(plan)
        check_outputs([save], paths_read)
        write_files({save: [data]})
        reply.owes_files = False
        reply.facts["saved"] = save
        reply.say("wrote", f"{save} ({plural(len(data), 'byte')})")
    if len(plan.launches) > 1:
        reply.say("", "the first launch is shown")
    if plan.launches:
        _show_launch(reply, plan, plan.launches[0])
    if findings := [each for launch in plan.launches for each in launch.findings]:
        report = Report()
        for each in findings:
            report.add(*each)
        show_report(reply, report, Options())


def _show_launch(reply: Reply, plan: Plan, launch: Launch) -> None:
    if launch.workspace_bytes is not None:
        reply.facts["workspace_bytes"] = launch.workspace_bytes
    if launch.workspace_bytes:
        reply.say("needs", f"{plural(launch.workspace_bytes, 'byte')} of workspace")
    if (fields := fields_of(launch.tiling)) is not None:
        reply.table(("field", "value"), _flatten(fields))
    elif isinstance(launch.tiling, bytes):
        starts = range(0, len(launch.tiling), _BYTES_PER_ROW)
        reply.table(("at", "bytes"), [(at, launch.tiling[at : at + _BYTES_PER_ROW].hex(" ", -4)) for at in starts])
    layout = plan.kernel.describe(plan.case, launch)
    if layout.shares:
        reply.facts["shares"] = [share._asdict() for share in layout.shares]
        reply.table(("blocks", "from", "to", f"{layout.unit} each", "passes each", ""), _share_rows(layout))
    if layout.buffers:
        _show_budget(reply, layout.buffers, plan.case.soc)


def _flatten(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _share_rows(layout: Layout) -> Iterator[tuple[Any, ...]]:
    """Neighbouring blocks that do the same share a row."""
    for _, group in groupby(enumerate(layout.shares), lambda pair: pair[1]._replace(start=0)):
        members = list(group)
        (first, share), (last, last_share) = members[0], members[-1]
        blocks = str(first) if first == last else f"{first}-{last}"
        if share.length == 0:
            yield blocks, "", "", 0, "idle", share.note
        else:
            passes = " + ".join(f"{count} x {length}" for count, length in share.passes)
            yield blocks, share.start, last_share.start + share.length - 1, share.length, passes, share.note


def _show_budget(reply: Reply, buffers: Sequence[Buffer], soc: Soc) -> None:
    sizes = [buffer.slots * round_up(buffer.slot_bytes, BLOCK_BYTES) for buffer in buffers]
    rows: list[tuple[Any, ...]] = []
    totals = {}
    for memory in dict.fromkeys(buffer.memory for buffer in buffers):
        members = [pair for pair in zip(buffers, sizes, strict=True) if pair[0].memory == memory]
        used, capacity = sum(size for _, size in members), soc.arch.memory_bytes[memory]
        totals[memory] = {"used": used, "capacity": capacity}
        rows += [(memory, buffer.name, buffer.slots, buffer.slot_bytes, size, "") for buffer, size in members]
        rows.append((memory, "total", "", "", used, f"{100 * used / capacity:.1f} % of {capacity}"))
    reply.facts.update(buffers=[buffer._asdict() for buffer in buffers], memory=totals)
    reply.table(("memory", "buffer", "slots", "bytes each", "bytes", ""), rows)
    for memory, total in totals.items():
        if (excess := total["used"] - total["capacity"]) > 0:
            reply.problem(f"warning: {excess} bytes more {memory} than {soc.name} has; a launch would fault")


COMMAND = OperatorGroup("tiling", _build, _HELP, "tiling add --shape 17,1023 --dtype int8 --save tiling.bin")
