"""`ascendrun gen`: random inputs for an operator, and their golden."""

import shlex
from functools import partial
from pathlib import Path
from typing import Any

import click

from ascendrun.cli import options
from ascendrun.cli.build import OperatorGroup, make_command
from ascendrun.cli.reply import Reply
from ascendrun.host.dataset import GOLDEN_FILE, INPUT_FOLDER, write_dataset
from ascendrun.host.inputs import read_tensor_attributes
from ascendrun.host.plan import plan_for_shape
from ascendrun.ops import Operator

_HELP = "Make random inputs in DIR/input and their golden in DIR/output."


def _build(operator: Operator) -> click.Command:
    params = [
        click.Argument(["folder"], type=options.PATH, metavar="DIR"),
        *options.shape_options(operator, required=True, help="Shape of the inputs."),
        *options.operator_options(operator, "Element type. By default fp32, if the operator has it."),
        options.SEED,
        click.Option(["--force"], is_flag=True, help="Replace files that exist."),
    ]
    example = f"gen {operator.argument} case {'--shape 17,1023' if operator.inputs else operator.example}"
    return make_command(operator.name, partial(_gen, operator), params, _HELP, example)


def _gen(operator: Operator, reply: Reply, /, folder: Path, seed: int, force: bool, **values: Any) -> None:
    reply.facts["operator"] = operator.name
    reply.owes_files = True
    given, shape = options.settings(values), values.get("shape", ())
    settings, paths_read = read_tensor_attributes(operator, given)
    plan = plan_for_shape(operator, settings, shape)
    paths = write_dataset(plan, folder, seed, force, keep=paths_read)
    reply.owes_files = False

    golden = {"path": folder / GOLDEN_FILE, "dtype": plan.output.dtype.short_name, "shape": plan.output.shape}
    reply.facts.update(seed=seed, files=paths, golden=golden)
    reply.say("wrote", ", ".join(map(str, paths[:-1])))
    reply.say("wrote", f"{paths[-1]} ({plan.output})")
    words = [
        "ascendrun",
        *operator.command,
        *options.as_arguments(operator, given._replace(dtype=plan.case.dtype)),
    ]
    if len(shape) > 1:
        words += ["--shape", ",".join(map(str, shape))]
    reply.say("next", shlex.join([*words, "--golden", str(folder / GOLDEN_FILE), str(folder / INPUT_FOLDER)]))


COMMAND = OperatorGroup("gen", _build, _HELP, "gen add case --shape 17,1023 --dtype bf16")
