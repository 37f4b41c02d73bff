"""`ascendrun gen`: random inputs for an operator, and their golden."""

import shlex
from itertools import takewhile
from pathlib import Path
from typing import Any

import click

from ascendrun.cli import options
from ascendrun.cli.command import OperatorGroup, operator_command
from ascendrun.cli.commands.run_operator import run_command
from ascendrun.cli.operator_options import as_arguments, operator_options, settings, shape_options
from ascendrun.cli.output.reply import Reply
from ascendrun.cli.output.summary import tensor_json
from ascendrun.host.io.dataset import INPUT_FOLDER, usual_paths, write_dataset
from ascendrun.host.io.inputs import read_tensor_attributes
from ascendrun.host.plan import plan_for_shapes
from ascendrun.ops import Operator
from ascendrun.ops._spec.signature import distinguishing_types, typings

_HELP = "Make random inputs in DIR/input and their golden in DIR/output."


def _build(operator: Operator) -> click.Command:
    params = [
        click.Argument(["folder"], type=options.PATH, metavar="DIR"),
        *shape_options(operator, required=True, help="Shape of the inputs."),
        *operator_options(operator, "Element type. By default fp32, if the operator has it."),
        *(options.REFERENCE if operator.path else ()),
        options.SEED,
        options.VALUES,
        click.Option(["--force"], is_flag=True, help="Replace files that exist."),
    ]
    example = f"gen {operator.argument} case {'--shape 17,1023' if operator.inputs else operator.example}"
    return operator_command(operator, _gen, params, _HELP, example)


def _gen(operator: Operator, reply: Reply, /, folder: Path, seed: int, force: bool, **values: Any) -> None:
    reply.facts["operator"] = operator.name
    reply.owes_files = True
    given = settings(operator, values)
    chosen, paths_read = read_tensor_attributes(operator, given)
    plan = plan_for_shapes(operator, chosen, seed)
    paths = write_dataset(plan, folder, seed, force, keep=paths_read)
    reply.owes_files = False

    usual = zip(plan.outputs, usual_paths(plan, "golden"), strict=True)
    goldens = [(output, folder / path) for output, path in usual if folder / path in paths]
    first = tensor_json(goldens[0][0].tensor, path=goldens[0][1]) if goldens else None
    reply.facts.update(seed=seed, files=paths, golden=first)
    reply.facts["goldens"] = [tensor_json(output.tensor, name=output.name, path=path) for output, path in goldens]
    reply.say("wrote", ", ".join(map(str, paths[: len(paths) - len(goldens)])))
    for output, path in goldens:
        reply.say("wrote", f"{path} ({output.tensor})")
    if not goldens:
        reply.say("", "no golden, as there is no reference; give --reference FILE.py for one", "yellow")

    # A raw file tells its own length, but not its type or its axes.
    types = distinguishing_types(plan.typing, typings(operator, plan.kernel))
    needs_shape = len(given.shape or ()) > 1 or any(spec.shape for spec in operator.inputs) or given.tensor_shapes
    given = given._replace(dtype=plan.case.dtype, tensor_types=types, shape=given.shape if needs_shape else None)
    loading = takewhile(lambda word: word != "--reference", operator.command)  # the goldens take its place
    words = ["ascendrun", *loading, *as_arguments(operator, given._replace(values={}), run_command(operator))]
    for output, path in goldens:
        words += ["--golden", f"{output.name}={path}" if operator.outputs else str(path)]
    reply.say("next", shlex.join([*words, str(folder / INPUT_FOLDER)]))


COMMAND = OperatorGroup("gen", _build, _HELP, "gen add case --shape 17,1023 --dtype bf16")
