"""`ascendrun test`: all that can be tested below some paths, in one table."""

import shlex
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import click

from ascendrun.cli import options
from ascendrun.cli.command import make_command
from ascendrun.cli.output.items import junit_cases, show_listing, show_results
from ascendrun.cli.output.long_runs import show_stop, write_junit
from ascendrun.cli.output.reply import Reply, Status
from ascendrun.device.soc import DEFAULT_SOC, find_soc
from ascendrun.errors import BadInput
from ascendrun.host.io.files import check_outputs
from ascendrun.ops._loading.registry import operator_names
from ascendrun.runtime import Report
from ascendrun.runtime.isolate import Workplace
from ascendrun.suite import sweeps
from ascendrun.suite.discovery import Group, discover
from ascendrun.suite.routes import KINDS
from ascendrun.suite.runner import Result, run_groups, worst_status
from ascendrun.suite.workbench import Conditions

_DEFAULT_TIMEOUT = 300.0


def _test(reply: Reply, paths: Sequence[Path], junit: Path | None, **values: Any) -> None:
    conditions = Conditions(find_soc(values["soc"]), options.launch_options(values), values["timeout"])
    Report(conditions.options.ignore)  # refuses a malformed rule
    if junit and values["lists"]:
        raise BadInput("--list runs nothing, so it has no report for --junit")
    reply.owes_files = junit is not None
    check_outputs([junit] if junit else [])
    shard, shards = values["shard"]
    groups = _chosen(paths, values["kinds"], values["patterns"])[shard - 1 :: shards]
    reply.facts.update(soc=conditions.soc.name, shard=values["shard"])
    if values["lists"]:
        show_listing(reply, groups)
        return
    with reply.long_progress("test", "items") as progress:
        results, stopped_by, unfinished = run_groups(
            groups, conditions, Workplace(values["jobs"], values["scheduler"]), progress
        )

    reply.status = Status.named(worst_status(results))
    commands = [_command(result, conditions) for result in results]
    show_results(reply, results, commands, is_whole=stopped_by is None)
    stopped = show_stop(reply, stopped_by, unfinished, "item")
    if junit:
        write_junit(reply, junit, "ascendrun test", [*junit_cases(results, commands), *stopped])


def _chosen(paths: Sequence[Path], kinds: Sequence[str], patterns: Sequence[str]) -> list[Group]:
    groups = discover(paths, kinds or KINDS)
    if not patterns:
        return groups

    def is_wanted(name: str) -> bool:
        return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)

    named = (group._replace(items=[i for i in group.items if is_wanted(i.name)], fallbacks=()) for group in groups)
    if not (groups := [group for group in named if group.items]):
        raise BadInput(f"no item is named {' or '.join(patterns)}; --list shows the names")
    return groups


def _command(result: Result, conditions: Conditions) -> str:
    """A sweep is repeated by its own command, which goes on to show the smallest case that fails."""
    shown, item, _ = result
    is_ambiguous = str(shown).startswith("-") or str(shown) in operator_names()
    path = f"./{shown}" if is_ambiguous else str(shown)
    if item.kind == "sweep":
        words = ["sweep", path, *sweeps.arguments(item, conditions.soc)]
    else:
        words = ["test", path, "--only", item.kind, "--name", item.name]
        words += ["--soc", conditions.soc.name] if conditions.soc != DEFAULT_SOC else []
    words += ["--timeout", f"{conditions.timeout:g}"] if conditions.timeout != _DEFAULT_TIMEOUT else []
    return shlex.join(["ascendrun", *words, *options.check_arguments(conditions.options)])


class _Kind(click.Choice[str]):
    """Takes the plural too."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(value.removesuffix("s") if value.removesuffix("s") in KINDS else value, param, ctx)


COMMAND = make_command(
    "test",
    _test,
    [
        click.Argument(["paths"], nargs=-1, required=True, type=options.PATH, metavar="PATH..."),
        click.Option(["--only", "kinds"], multiple=True, type=_Kind(KINDS), help="Only this kind. Repeatable."),
        click.Option(["--name", "patterns"], multiple=True, metavar="GLOB", help="Only items so named. Repeatable."),
        click.Option(["--list", "lists"], is_flag=True, help="Show the items, and run none."),
        options.JOBS,
        options.SCHEDULER,
        options.SHARD,
        options.timeout_for("each item, its builds included", _DEFAULT_TIMEOUT),
        options.JUNIT,
        options.SOC,
        *options.CHECKS,
    ],
    help="Run the unit tests, examples and goldens of operator projects, your operators and samples below each PATH. "
    "This executes their code; it is no sandbox.",
    example="test ops/ --strict --junit tests.xml",
)
