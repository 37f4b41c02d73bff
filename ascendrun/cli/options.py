"""Options that several commands share, each declared once, and what their values mean together."""

import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from ascendrun import dtypes
from ascendrun.device.soc import DEFAULT_SOC, MAX_BLOCKS, SOCS
from ascendrun.host.io.files import STANDARD_OUTPUT
from ascendrun.runtime import Options

_LONGEST_TIMEOUT = 86_400

# The host checks paths, with better messages; these types are here for shell completion.
PATH = click.Path(readable=False, path_type=Path)
TEXT_WITH_PATH = click.Path(readable=False)  # left as it was typed, to be split first


class _OutputPath(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not os.path.basename(value):  # Path would drop the final slash
            self.fail(f"'{value}' does not name a file", param, ctx)
        if value == str(STANDARD_OUTPUT):
            click.get_current_context().obj.give_stdout_to_file()
        elif Path(value) == STANDARD_OUTPUT:  # ./-
            return Path(value).absolute()
        return Path(value)


OUTPUT_PATH = _OutputPath()
SOURCES = click.Argument(["sources"], type=PATH, nargs=-1, metavar="[INPUT]...")


def non_negative(text: str) -> float:
    """A click type. `FloatRange` would let NaN through."""
    if not 0 <= float(text) < math.inf:
        raise ValueError(f"{text} is not a finite number of at least 0")
    return float(text)


def _seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(f"{text} is not a number of seconds above 0")
    return float(text)


def _shard(text: str) -> tuple[int, int]:
    shard, _, shards = text.partition("/")
    if not (shard.isdecimal() and shards.isdecimal() and 1 <= int(shard) <= int(shards)):
        raise ValueError(f"'{text}' is not K/N with K from 1 to N, such as 2/4")
    return int(shard), int(shards)


def _limited_seconds(text: str) -> float:
    if not 0 < float(text) <= _LONGEST_TIMEOUT:
        raise ValueError(f"{text} is not a number of seconds above 0 and up to {_LONGEST_TIMEOUT}")
    return float(text)


def timeout_for(what: str, default: float) -> click.Option:
    """The `--timeout` of a command that runs many things."""
    help = f"For {what}.  [default: {default:g}]"
    return click.Option(["--timeout"], type=_limited_seconds, default=f"{default:g}", metavar="S", help=help)


class DTypeChoice(click.Choice[str]):
    """Lists the short names, and takes the long ones too."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        short_names = {dtype.name: dtype.short_name for dtype in dtypes.ALL}
        return dtypes.by_name(super().convert(short_names.get(value, value), param, ctx))


def _set_on_reply(ctx: click.Context, param: click.Parameter, value: bool) -> None:
    if value:
        setattr(ctx.obj, str(param.name), True)


def _reply_flag(names: Sequence[str], help: str) -> click.Option:
    return click.Option(names, is_flag=True, expose_value=False, callback=_set_on_reply, help=help)


def _complete_soc(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    return [soc.name for soc in SOCS if soc.name.lower().startswith(typed.lower())]


REPLY = (
    _reply_flag(["--json", "as_json"], "Print one JSON object and nothing else on stdout."),
    _reply_flag(["-q", "--quiet"], "Print nothing but problems."),
)
SOC = click.Option(
    ["--soc"],
    default=DEFAULT_SOC.name,
    show_default=True,
    metavar="NAME",
    shell_complete=_complete_soc,
    help="The chip; 'ascendrun socs' lists them.",
)
BLOCKS = click.Option(
    ["--blocks"],
    type=click.IntRange(1, MAX_BLOCKS),
    metavar="N",
    help="Cores to tile for. By default the kernel's own choice, usually all of the chip's.",
)
SEED = click.Option(["--seed"], type=click.IntRange(0), default=0, metavar="N", help="Seed of the random data.")
TIMEOUT = click.Option(["--timeout"], type=_seconds, metavar="S", help="End the run after this many seconds.")
PORTABLE = click.Option(["--portable"], is_flag=True, help="Let what the chip's compiler would refuse fail the run.")
REFERENCE = (
    click.Option(["--reference"], metavar="FILE.py[:FUNCTION]", help="Take the expected numbers from this function."),
    click.Option(["--torch"], is_flag=True, help="Give the reference torch tensors, not numpy arrays."),
)
DEFINES = click.Option(["-D", "defines"], multiple=True, metavar="NAME[=VALUE]", help="Define a macro. Repeatable.")
INCLUDE_FOLDERS = click.Option(
    ["-I", "include_folders"], multiple=True, type=PATH, metavar="DIR", help="Look for headers here too. Repeatable."
)
PROJECT = (click.Option(["--op"], metavar="NAME", help="One of the project's operators."), DEFINES, INCLUDE_FOLDERS)
VALUES = click.Option(
    ["--values"],
    multiple=True,
    metavar="NAME=LOW:HIGH",
    help="What a random input holds: LOW:HIGH at random, FIRST..LAST rising, or 1,2,3 in turn.",
)
SHORT = click.Option(["--short"], is_flag=True, help="A few sizes, in one combination of types.")
MEMORY = click.Option(["--memory"], is_flag=True, help="Draw the on-chip buffers of the fullest core.")
CHECK_FINITE = click.Option(["--check-finite"], is_flag=True, help="Find what made an output's infinities and NaNs.")
INQUIRY = (click.Option(["--why"], metavar="[NAME:]I,J", help="Trace how this element got its value."), CHECK_FINITE)
GDB = click.Option(["--gdb"], is_flag=True, help="Run the C++ under gdb, which can print tensors.")
SCHEDULER = click.Option(["--scheduler"], metavar="ADDRESS", help="Run on a Dask cluster that sees these files.")
# Released operators may have attributes of these names, which keep their options.
YIELDING = (GDB, MEMORY, TIMEOUT, PORTABLE, *REFERENCE, VALUES, SHORT, *INQUIRY, SCHEDULER)
LAUNCH = (
    click.Option(["--no-check"], is_flag=True, help="Turn the sanitizer off."),
    click.Option(["--strict"], is_flag=True, help="Let warnings fail the run too."),
    PORTABLE,
    click.Option(["--ignore"], multiple=True, metavar="KIND[:FILE[:LINE]]", help="Silence those findings. Repeatable."),
    click.Option(["--no-auto-sync"], is_flag=True, help="Check as if the compiler inserted no barriers."),
    click.Option(["--profile"], is_flag=True, help="Count the work, and estimate where the time would go."),
    click.Option(["--trace"], type=OUTPUT_PATH, metavar="FILE", help="Profile, and write a Chrome trace for Perfetto."),
    MEMORY,
)
CHECKS = tuple(option for option in LAUNCH if option.name not in ("memory", "profile", "trace"))
JOBS = click.Option(
    ["--jobs"], type=click.IntRange(1, 1024), metavar="N", help="At once. By default one a core, or a cluster's thread."
)
SHARD = click.Option(["--shard"], type=_shard, default="1/1", metavar="K/N", help="Run only the Kth of N parts.")
JUNIT = click.Option(["--junit"], type=OUTPUT_PATH, metavar="FILE", help="Write a JUnit XML report.")


def launch_options(values: Mapping[str, Any]) -> Options:
    """What the options in `LAUNCH` ask of the runtime."""
    return Options(
        check=not values["no_check"],
        auto_sync=not values["no_auto_sync"],
        strict=values["strict"],
        portable=values.get("portable", False),
        ignore=values["ignore"],
        profile=values.get("profile", False),
        trace=values.get("trace"),
        memory=values.get("memory", False),
        why=values.get("why") or "",
        check_finite=values.get("check_finite", False),
    )


def check_arguments(checks: Options) -> list[str]:
    """The words that ask for these checks."""
    flags = {"--strict": checks.strict, "--portable": checks.portable, "--check-finite": checks.check_finite}
    flags |= {"--no-check": not checks.check, "--no-auto-sync": not checks.auto_sync}
    rules = (word for rule in checks.ignore for word in ("--ignore", rule))
    return [*(flag for flag, is_set in flags.items() if is_set), *rules]
