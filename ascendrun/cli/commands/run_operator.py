"""`ascendrun add` and its kin: the command that runs an operator on files."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import click

from ascendrun.cli import options
from ascendrun.cli.command import operator_command
from ascendrun.cli.operator_options import named_files, operator_options, settings, shape_options
from ascendrun.cli.output.findings import show_answer, show_ending, show_report
from ascendrun.cli.output.reply import Reply, Status, plural
from ascendrun.cli.output.summary import show_comparison, show_plan, tensor_json, verdict_json
from ascendrun.dtypes import Array
from ascendrun.errors import BadInput
from ascendrun.host.compare import Comparison
from ascendrun.host.execute import Execution, execute
from ascendrun.host.io.dataset import INPUT_FOLDER
from ascendrun.host.program import Files, Program
from ascendrun.host.reference import reference_name
from ascendrun.ops import Input, Operator
from ascendrun.ops._spec.case import members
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
    metavar = "[NAME=]FILE" if operator.outputs else "FILE"
    is_lone = len(operator.outputs) < 2 and not any(spec.is_list for spec in operator.outputs)
    usual = "output/output.bin" if is_lone else "output/output_NAME.bin"
    params = [
        options.SOURCES,
        *operator_options(operator, "Element type, for raw files that nothing else gives one."),
        *shape_options(operator, required=False, help="Shape, for raw files and --random."),
        click.Option(["--random"], type=click.IntRange(0), metavar="SEED", help="Run on random inputs, not files."),
        options.VALUES,
        *exports,
        click.Option(
            ["-o", "--output"],
            type=options.TEXT_WITH_PATH,
            multiple=True,
            metavar=metavar,
            help=f"A .npy name keeps shape and type; - is stdout.  [default: {usual}]",
        ),
        click.Option(["--verify"], is_flag=True, help="Compare with the operator's numpy reference."),
        *(options.REFERENCE if operator.path else ()),
        click.Option(
            ["--golden"], type=options.TEXT_WITH_PATH, multiple=True, metavar=metavar, help="Compare with this file."
        ),
        options.SOC,
        options.BLOCKS,
        click.Option(["--tiling"], type=options.PATH, metavar="FILE", help="Launch with this saved struct."),
        options.TIMEOUT,
        *[options.GDB] * bool(operator.path),
        *options.LAUNCH,
        *options.INQUIRY,
    ]
    help = f"{operator.help or f'Run {operator.name}.'}\n\n{_input_help(operator)}"
    if operator.outputs:
        help += f" It gives {', '.join(spec.name for spec in operator.outputs)}."
    example = f"{' '.join(operator.command)} {operator.example or '--verify input/'}"
    return operator_command(operator, _run, params, help, example)


def _input_help(operator: Operator) -> str:
    names = list(map(_file_help, operator.inputs))
    names += [attribute.file for attribute in operator.all_attributes.values() if attribute.file]
    if not names:
        return "It reads no files."
    files = ", or that file itself" if len(names) == 1 else ", or those files in that order"
    return f"INPUT is the folder that holds {' and '.join(names)}{files * bool(operator.inputs)}; by default input/."


def _file_help(spec: Input) -> str:
    stem = spec.stems[0]
    return (f"{stem}0, {stem}1, ..." if spec.is_list else stem) + " (optional)" * spec.optional


def _run(operator: Operator, reply: Reply, /, **values: Any) -> None:
    reply.facts["operator"] = operator.name
    reply.owes_files = True
    if values.get("gdb") and not reply.is_under_gdb:
        from ascendrun.cli.debugging import run_under_gdb

        return run_under_gdb(partial(_run, operator, reply, **values), operator, reply, values)
    verify = "--reference" if values.get("reference") else "--verify" * values["verify"]
    if verify and values["golden"]:
        raise BadInput(f"{verify} and --golden each name something to compare with; give only one")
    if verify and operator.golden is None:
        raise BadInput(f"{operator.name} has no reference to --verify with; give --reference FILE.py or --golden FILE")
    if values["random"] is not None:
        if values["sources"]:
            raise BadInput("INPUT and --random each give the inputs; give only one")
        if any(not spec.optional for spec in operator.inputs) and not values["shape"]:
            raise BadInput("--random needs --shape")
    elif values.get("values"):
        raise BadInput("--values says what random inputs hold; give --random SEED too")
    exports = {each.name: path for each in operator.exports if (path := values[_EXPORT_PREFIX + each.name])}
    outputs = named_files(operator, "-o", values["output"], options.OUTPUT_PATH)
    goldens = named_files(operator, "--golden", values["golden"], options.PATH)
    files = Files(
        values["sources"] or [Path(INPUT_FOLDER)], outputs, goldens, values["tiling"], exports, values["trace"]
    )
    program = Program(operator, settings(operator, values), files, values["random"])
    if values["random"] is None:
        _show_inputs(reply, program)
    elif tensors := members(*program.plan.case.inputs):
        reply.say("random", ", ".join(f"{tensor.label} ({tensor})" for tensor in tensors))
    show_plan(reply, "launch", program.plan)

    launch_options = options.launch_options(values)
    if launch_options.why:
        _check_question(launch_options.why, program)
    results, report = _execute(reply, program, launch_options, values.get("timeout"))
    show_report(reply, report, launch_options)
    if results is None:
        reply.status = Status.FAULT
        return

    launched, program.plan = program.plan, program.plan.shaped_like(results)
    program.write(results)
    reply.owes_files = False
    _show_outputs(reply, program)
    if verify or files.goldens:
        try:
            comparisons = _show_comparisons(reply, program, results)
        except BadInput as error:
            if not report.failed:
                raise
            reply.fail(Status.FAULT, str(error))  # the fault may well be its cause
        else:
            if not all(each.passed for each in comparisons.values()):
                from ascendrun.cli.output.diagnosis import show_diagnosis

                show_diagnosis(reply, launched, program.inputs, comparisons, launch_options, values.get("timeout"))
    show_answer(reply, report)


def _check_question(text: str, program: Program) -> None:
    """Before the run, which may be long."""
    from ascendrun.insight.answer import Question

    question, shapes = Question.parse(text), {output.name: output.tensor.shape for output in program.plan.outputs}
    name = question.choose([*shapes], "output")
    question.flat_index(name, shapes[name])


def _execute(reply: Reply, program: Program, launch_options: Options, timeout: float | None) -> Execution:
    plan = program.plan
    if timeout is not None or (plan.kernel.entry.is_native and not reply.is_under_gdb):
        from ascendrun.cpp.bridge.link import LastSite
        from ascendrun.runtime.isolate import run_in_child

        work = partial(execute, plan, program.inputs, launch_options)
        ending = run_in_child(work, LastSite.shared(), timeout=timeout, stdout=reply.programs_stdout)
        if ending.error:
            show_ending(reply, ending.report, ending.error, launch_options)
        return ending.value or Execution(None, ending.report)
    printed_to = sys.stdout if reply.programs_stdout == 1 else sys.stderr
    with reply.progress(plan.operator.name) as progress, redirect_stdout(printed_to):
        return execute(plan, program.inputs, launch_options, progress)


def _show_inputs(reply: Reply, program: Program) -> None:
    tensors = members(*program.plan.case.inputs)
    reply.facts["inputs"] = [tensor_json(tensor, path=tensor.label) for tensor in tensors]
    names = [f"{tensor.label} ({tensor})" for tensor in tensors]
    names += map(str, program.paths_read[len(tensors) :])
    if names:
        reply.say("read", ", ".join(names))
    pairs = zip(program.plan.operator.inputs, program.plan.case.inputs, strict=True)
    if absent := [spec.name for spec, group in pairs if group is None]:
        reply.say("absent", ", ".join(absent))


def _show_outputs(reply: Reply, program: Program) -> None:
    written, files = list(zip(program.plan.outputs, program.output_paths, strict=True)), program.files
    reply.facts["output"] = tensor_json(written[0][0].tensor, path=written[0][1])
    reply.facts["outputs"] = [tensor_json(output.tensor, name=output.name, path=path) for output, path in written]
    for output, path in written:
        reply.say("wrote", f"{path} ({output.tensor}, {plural(output.tensor.nbytes, 'byte')})")
    if files.exports:
        reply.facts["exports"] = dict(files.exports)
    for path in files.exports.values():
        reply.say("wrote", str(path))


def _show_comparisons(reply: Reply, program: Program, results: Sequence[Array]) -> dict[str, Comparison]:
    comparisons = program.compare(results)
    for name, comparison in comparisons.items():
        golden = str(program.golden_paths.get(name, reference_name(program.plan.operator)))
        show_comparison(reply, comparison, golden, "" if program.plan.has_lone_output else name)
    reply.facts["verify"] = verdict_json(comparisons)
    for output in reply.facts["outputs"]:
        if output["name"] in comparisons:
            output["verify"] = comparisons[output["name"]].to_json()
    if others := [output.name for output in program.plan.outputs if output.name not in comparisons]:
        why = "for want of a --golden" if program.golden_paths else "as the reference leaves them out"
        reply.say("", f"not compared, {why}: {', '.join(others)}", "yellow")
    return comparisons
