"""Building commands, so that each has an example, `--json` and `-q`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import click

from ascendrun.cli import options
from ascendrun.cli.operator_options import with_attr_option
from ascendrun.errors import BadInput
from ascendrun.ops import Operator
from ascendrun.ops._loading.registry import find_operator, operator_names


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


def operator_command(
    operator: Operator, action: Callable[..., None], params: Sequence[click.Parameter], help: str, example: str
) -> click.Command:
    """A command that calls `action(operator, reply, **values)`."""
    reserved = ["--help", *(word for param in options.REPLY for word in param.opts)]
    yielded = [option for option in options.YIELDING if option.name in operator.all_attributes]
    params = with_attr_option([param for param in params if param not in yielded], reserved)
    taken = [*reserved, *(word for param in params for word in param.opts)]
    if clash := next((word for word in taken if taken.count(word) > 1), None):
        raise BadInput(f"the operator {operator.name} declares {clash}, which the command has already; rename it")
    return make_command(operator.name, partial(action, operator), params, help, example)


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

    def find(self, name: str) -> Operator:
        return find_operator(name)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[Any]:
        from click.shell_completion import CompletionItem

        # A shell offers either words or paths, so a built-in name comes first.
        return super().shell_complete(ctx, incomplete) or [CompletionItem(incomplete, type="file")]

    def resolve_command(self, ctx: click.Context, args: list[str]) -> tuple[Any, ...]:
        return args[0], self.get_command(ctx, args[0]), args[1:]  # usage lines show a path as it was typed

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        try:
            return self._build(self.find(cmd_name))
        except BadInput:
            if ctx.resilient_parsing:  # shell completion
                return None
            raise
