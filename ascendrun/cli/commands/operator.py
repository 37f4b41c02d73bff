"""`ascendrun add` and its kin: the command that runs an operator on files."""

import sys
from contextlib import redirect_stdout
from functools import partial
from typing import Any

import click
from click.core import ParameterSource

from ascendrun.cli import options
from ascendrun.cli.build import make_command
from ascendrun.cli.findings import show_ending, show_report
from ascendrun.cli.reply import Reply, Status, plural
from ascendrun.cli.summary import show_comparison, show_plan
from ascendrun.errors import BadInput
from ascendrun.host.execute import Result, execute
from ascendrun.host.program import Files, Program
from ascendrun.lang import JitFunction
from ascendrun.ops import Operator
from ascendrun.runtime import Options

_EXPORT_PREFIX = "export_"


def run_command(operator: Operator) -> click.Command:
    exports = [
        click.Option(
            [f"--{export.name.replace('_', '-')}", _EXPORT_PREFIX + export.name],
            type=options.OUTPUT_PATH,
            metavar=export.metavar,
            help=export.help,
        )
        for export in operator.exports
    ]
    params = [
        click.Argument(["source"], type=options.PATH, default="input", required=False, metavar="[INPUT]"),
        *options.operator_options(operator, "Element type, for raw files that nothing else gives one."),
        *options.shape_options(operator, required=False, help="Shape, for raw files and --random."),
        click.Option(["--random"], type=click.IntRange(0), metavar="SEED", help="Run on random inputs, not files."),
        *exports,
        click.Option(
            ["-o", "--output"],
            type=options.OUTPUT_PATH,
            default="output/output.bin",
            show_default=True,
            metavar="FILE",
            help="A .npy name keeps shape and type.",
        ),
        click.Option(["--verify"], is_flag=True, help="Compare with the operator's numpy reference."),
        click.Option(["--golden"], type=options.PATH, metavar="FILE", help="Compare with this file."),
        options.SOC,
        options.BLOCKS,
        click.Option(["--tiling"], type=options.PATH, metavar="FILE", help="Launch with this saved struct."),
        *([] if "timeout" in operator.all_attributes else [options.TIMEOUT]),  # the operator's own comes first
        *options.LAUNCH,
    ]
    help = f"{operator.help or f'Run {operator.name}.'}\n\n{_input_help(operator)}"
    example = f"{' '.join(operator.command)} {operator.example or '--verify input/'}"
    return make_command(operator.name, partial(_run, operator), params, help, example)


def _input_help(operator: Operator) -> str:
    names = [spec.stems[0] for spec in operator.inputs]
    names += [attribute.file for attribute in operator.all_attributes.values() if attribute.file]
    if not names:
        return "It reads no files."
    lone_file = ", or that file itself" if len(names) == 1 else ""
    return f"INPUT is the folder that holds {' and '.join(names)}{lone_file}; by default input/."


def _run(operator: Operator, reply: Reply, /, **values: Any) -> None:
    reply.facts["operator"] = operator.name
    reply.owes_files = True
    if values["verify"] and values["golden"]:
        raise BadInput("--verify and --golden each name something to compare with; give only one")
    if values["random"] is not None:
        if click.get_current_context().get_parameter_source("source") is not ParameterSource.DEFAULT:
            raise BadInput("INPUT and --random each give the inputs; give only one")
        if operator.inputs and values["shape"] is None:
            raise BadInput("--random needs --shape")
    exports = {each.name: path for each in operator.exports if (path := values[_EXPORT_PREFIX + each.name])}
    files = Files(values["source"], values["output"], values["tiling"], values["golden"], exports, values["trace"])
    program = Program(operator, options.settings(values), files, values.get("shape"), values["random"])
    if values["random"] is None:
        _show_inputs(reply, program)
    elif operator.inputs:
        reply.say("random", ", ".join(f"{tensor.label} ({tensor})" for tensor in program.plan.case.inputs))
    show_plan(reply, "launch", program.plan)

    launch_options = options.launch_options(values)
    output, report = _execute(reply, program, launch_options, values.get("timeout"))
    show_report(reply, report, launch_options)
    if output is None:
        reply.status = Status.FAULT
        return

    program.write(output)
    reply.owes_files = False
    _show_outputs(reply, program)
    if values["verify"] or files.golden:
        show_comparison(reply, program.compare(output), str(files.golden or "the numpy reference"))


def _execute(reply: Reply, program: Program, launch_options: Options, timeout: float | None) -> Result:
    """Under `--json`, what the kernel prints goes to stderr."""
    plan = program.plan
    if timeout is not None or not isinstance(plan.kernel.entry, JitFunction):
        from ascendrun.cpp.link import LastSite
        from ascendrun.runtime.isolate import run_in_child

        work = partial(execute, plan, program.inputs, launch_options)
        ending = run_in_child(work, LastSite.shared(), timeout=timeout, stdout=2 if reply.as_json else 1)
        if ending.error:
            show_ending(reply, ending.report, ending.error, launch_options)
        return ending.value or Result(None, ending.report)
    with reply.progress(plan.operator.name) as progress, redirect_stdout(sys.stderr if reply.as_json else sys.stdout):
        return execute(plan, program.inputs, launch_options, progress)


def _show_inputs(reply: Reply, program: Program) -> None:
    tensors = program.plan.case.inputs
    reply.facts["inputs"] = [
        {"path": tensor.label, "dtype": tensor.dtype.short_name, "shape": tensor.shape} for tensor in tensors
    ]
    names = [f"{tensor.label} ({tensor})" for tensor in tensors]
    names += map(str, program.paths_read[len(tensors) :])
    if names:
        reply.say("read", ", ".join(names))


def _show_outputs(reply: Reply, program: Program) -> None:
    tensor, files = program.plan.output, program.files
    reply.facts["output"] = {"path": files.output, "dtype": tensor.dtype.short_name, "shape": tensor.shape}
    reply.say("wrote", f"{files.output} ({tensor}, {plural(tensor.nbytes, 'byte')})")
    if files.exports:
        reply.facts["exports"] = dict(files.exports)
    for path in files.exports.values():
        reply.say("wrote", str(path))
