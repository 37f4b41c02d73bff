"""`ascendrun op`: a user's operator, with the command that a built-in one has."""

import click

from ascendrun.cli.command import OperatorGroup
from ascendrun.cli.commands.run_operator import run_command
from ascendrun.ops import Operator
from ascendrun.ops._loading.loader import load_operator


class _PathGroup(OperatorGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return []

    def find(self, name: str) -> Operator:
        return load_operator(name)


COMMAND = _PathGroup(
    "op",
    run_command,
    "Run your own operator: a .py file or a folder that defines OPERATOR.\n\n"
    "'ascendrun op PATH --help' lists its options.",
    "op my_op --shape 1000 --random 0 --verify",
)
COMMAND.subcommand_metavar = "PATH [INPUT] [OPTIONS]"
