"""The top-level command. A subcommand is imported only when it is asked for."""

import importlib
from typing import Any

import click

from ascendrun import __version__
from ascendrun.cli import options
from ascendrun.cli.command import examples
from ascendrun.cli.commands.run_operator import run_command
from ascendrun.cli.exits import exit_codes, finish
from ascendrun.cli.output.reply import Reply
from ascendrun.ops._loading.registry import find_operator, operator_names

# Each is a module in `commands` that defines `COMMAND`. Operators are found by their folders.
COMMANDS = ("run", "op", "new", "gen", "tiling", "verify", "sweep", "test", "socs")


class App(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*operator_names(), *COMMANDS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            command: click.Command = importlib.import_module(f"ascendrun.cli.commands.{cmd_name}").COMMAND
            return command
        return run_command(find_operator(cmd_name)) if cmd_name in operator_names() else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # A usage error must come out as JSON too, and it can stop the parser before that option.
        own_args = args[: args.index("--")] if "--" in args else args
        ctx.obj = Reply(as_json="--json" in own_args)
        with exit_codes(ctx.obj):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with exit_codes(ctx.obj):
            super().invoke(ctx)
            finish(ctx.obj)


app = App(
    "ascendrun",
    help="Run and check Ascend C kernels on a simulated multi-core device.",
    epilog=examples("gen add case --shape 17,1023 --dtype fp16", "add --verify case/input"),
    params=[*options.REPLY],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
click.version_option(__version__, prog_name="ascendrun", message="%(prog)s %(version)s")(app)
