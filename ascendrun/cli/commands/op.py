"""`ascendrun op`: a user's operator, with the command that a built-in one has."""

import click

from ascendrun.cli.command import OperatorGroup
from ascendrun.cli.commands.run_operator import run_command
from ascendrun.ops import Operator
from ascendrun.project.loading import Choices, operator_at


class _PathGroup(OperatorGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return []

    def find(self, name: str, choices: Choices) -> Operator:
        return operator_at(name, choices)


COMMAND = _PathGroup(
    "op",
    run_command,
    "Run your own operator: a project with op_host/ and op_kernel/, or Python that defines OPERATOR.\n\n"
    "'ascendrun op PATH --help' lists its options.",
    "op my_op --shape 1000 --random 0 --verify",
)
COMMAND.subcommand_metavar = "PATH [INPUT] [OPTIONS]"
