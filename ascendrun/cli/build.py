"""Building commands, so that each has an example, `--json` and `-q`."""

from collections.abc import Callable, Sequence
from typing import Any

import click

from ascendrun.cli import options
from ascendrun.errors import BadInput
from ascendrun.ops import Operator
from ascendrun.ops.registry import find_operator, operator_names


def examples(*lines: str) -> str:
    return "\b\nExample:\n" + "\n".join(f"  ascendrun {line}" for line in lines)


def make_command(
    name: str,
    action: Callable[..., None],
    params: Sequence[click.Parameter],
    help: str,
    example: str,
    kind: type[click.Command] = click.Command,
) -> click.Command:
    """A command that calls `action(reply, **values)`. It ends with `reply.status`, or by raising."""

    def callback(**values: Any) -> None:
        action(click.get_current_context().obj, **values)

    return kind(name, callback=callback, params=[*params, *options.REPLY], help=help, epilog=examples(example))


class OperatorGroup(click.Group):
    """A command whose first argument is an operator, which decides what other options there are."""

    def __init__(self, name: str, build: Callable[[Operator], click.Command], help: str, example: str) -> None:
        super().__init__(
            name,
            help=help,
            epilog=examples(example),
            subcommand_metavar="OP [ARGS]...",
            params=[*options.REPLY],
        )
        self._build = build

    def list_commands(self, ctx: click.Context) -> list[str]:
        return operator_names()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        try:
            return self._build(find_operator(cmd_name))
        except BadInput:
            if ctx.resilient_parsing:  # shell completion
                return None
            raise
