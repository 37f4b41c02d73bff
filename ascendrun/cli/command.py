"""Building commands, so that each has an example, `--json` and `-q`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import click

from ascendrun.cli import options
from ascendrun.cli.operator_options import respelled, with_attr_option
from ascendrun.cli.output.reply import Reply
from ascendrun.errors import BadInput
from ascendrun.ops import Operator
from ascendrun.ops._loading.registry import operator_names
from ascendrun.project.loading import (
    NO_CHOICES,
    Choices,
    find_operator,
    is_project_path,
    operator_as_typed,
    with_users_reference,
)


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
    """A command that calls `action(operator, reply, **values)`. With `--reference`, that is the operator's golden."""

    def act(reply: Reply, /, **values: Any) -> None:
        own = {name: value for name, value in values.items() if not any(name == x.name for x in options.PROJECT)}
        action(with_users_reference(operator, *_reference_in(values)), reply, **own)

    reserved = ["--help", *(word for param in options.REPLY for word in param.opts)]
    is_project = is_project_path(operator.path) if operator.path else False
    own_names = () if is_project else {*operator.all_attributes, *(export.name for export in operator.exports)}
    yielded = [option for option in options.YIELDING if option.name in own_names]
    params = [*(param for param in params if param not in yielded), *(options.PROJECT if is_project else ())]
    params = with_attr_option(params, reserved)
    taken = [*reserved, *(word for param in params for word in param.opts)]
    if clash := next((word for word in taken if taken.count(word) > 1), None):
        raise BadInput(f"the operator {operator.name} declares {clash}, which the command has already; rename it")
    return make_command(operator.name, act, params, help, example, _OperatorCommand)


def loader_of(operator: Operator) -> Callable[[], Operator]:
    """What loads the running command's operator again, in any process."""
    values = click.get_current_context().params
    choices = _choices_in(values) if operator.path and is_project_path(operator.path) else NO_CHOICES
    return partial(operator_as_typed, operator.argument, choices, *_reference_in(values))


def _reference_in(values: Mapping[str, Any]) -> tuple[str | None, bool]:
    return values.get("reference"), values.get("torch", False)


class _OperatorCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, respelled(args, self.params))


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

    def find(self, name: str, choices: Choices) -> Operator:
        return find_operator(name, choices)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[Any]:
        from click.shell_completion import CompletionItem

        # A shell offers either words or paths, so a built-in name comes first.
        return super().shell_complete(ctx, incomplete) or [CompletionItem(incomplete, type="file")]

    def resolve_command(self, ctx: click.Context, args: list[str]) -> tuple[Any, ...]:
        return args[0], self.get_command(ctx, args[0], args[1:]), args[1:]  # usage lines show a path as it was typed

    def get_command(self, ctx: click.Context, cmd_name: str, args: Sequence[str] = ()) -> click.Command | None:
        try:
            return self._build(self.find(cmd_name, _choices(args) if is_project_path(cmd_name) else NO_CHOICES))
        except BadInput:
            if ctx.resilient_parsing:  # shell completion
                return None
            raise


def _choices(args: Sequence[str]) -> Choices:
    """They are read ahead of the other options. The command itself reads them again, and reports any mistake."""
    reader = click.Command(None, params=[*options.PROJECT, options.TIMEOUT], add_help_option=False)
    return _choices_in(reader.make_context(None, [*args], ignore_unknown_options=True, resilient_parsing=True).params)


def _choices_in(values: Mapping[str, Any]) -> Choices:
    return Choices(values["op"], values["defines"] or (), values["include_folders"] or (), values["timeout"])
