"""Options that several commands share, each declared once, and what their values mean together."""

import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from ascendrun import dtypes
from ascendrun.device.soc import DEFAULT_SOC, MAX_BLOCKS, SOCS, find_soc
from ascendrun.dtypes import DType
from ascendrun.host.plan import Settings
from ascendrun.ops import Attribute, Operator
from ascendrun.ops.case import Shape
from ascendrun.ops.limits import check_shape
from ascendrun.runtime import Options

_ATTRIBUTE_PREFIX = "attribute_"  # keeps an operator's names apart from ours

# The host checks paths, with better messages; these types are here for shell completion.
PATH = click.Path(readable=False, path_type=Path)


class _OutputPath(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not os.path.basename(value):  # Path would drop the final slash
            self.fail(f"'{value}' does not name a file", param, ctx)
        return Path(value)


OUTPUT_PATH = _OutputPath()


def _parse_shape(text: str) -> Shape:
    extents = text.lower().replace("x", ",").split(",")
    if not all(extent.strip().isdecimal() for extent in extents):
        raise ValueError(f"'{text}' is not a shape such as 17,1023")
    shape = tuple(map(int, extents))
    check_shape(shape, 0, "--shape")
    return shape


def non_negative(text: str) -> float:
    """A click type. `FloatRange` would let NaN through."""
    if not 0 <= float(text) < math.inf:
        raise ValueError(f"{text} is not a finite number of at least 0")
    return float(text)


def _seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(f"{text} is not a number of seconds above 0")
    return float(text)


class _DTypeChoice(click.Choice[str]):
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
LAUNCH = (
    click.Option(["--no-check"], is_flag=True, help="Turn the sanitizer off."),
    click.Option(["--strict"], is_flag=True, help="Let warnings fail the run too."),
    click.Option(["--ignore"], multiple=True, metavar="KIND[:FILE[:LINE]]", help="Silence those findings. Repeatable."),
    click.Option(["--no-auto-sync"], is_flag=True, help="Check as if the compiler inserted no barriers."),
    click.Option(["--profile"], is_flag=True, help="Count the work, and estimate where the time would go."),
    click.Option(["--trace"], type=OUTPUT_PATH, metavar="FILE", help="Profile, and write a Chrome trace for Perfetto."),
)


def launch_options(values: Mapping[str, Any]) -> Options:
    """What the options in `LAUNCH` ask of the runtime."""
    return Options(
        check=not values["no_check"],
        auto_sync=not values["no_auto_sync"],
        strict=values["strict"],
        ignore=values["ignore"],
        profile=values.get("profile", False),
        trace=values.get("trace"),
    )


def dtype_option(choices: Sequence[DType], help: str) -> click.Option:
    return click.Option(["--dtype"], type=_DTypeChoice([dtype.short_name for dtype in choices]), help=help)


def shape_options(operator: Operator, required: bool, help: str) -> list[click.Option]:
    """`--shape`, unless the operator has no input tensor to give one to."""
    option = click.Option(["--shape"], type=_parse_shape, required=required, metavar="N,N,...", help=help)
    return [option] if operator.inputs else []


def operator_options(operator: Operator, dtype_help: str) -> list[click.Option]:
    """The options that the operator brings: its types, its kernels and its attributes."""
    params = [dtype_option(operator.dtypes, dtype_help)]
    if len(operator.kernels) > 1:
        names = [kernel.name for kernel in operator.kernels]
        params.append(click.Option(["--kernel"], type=click.Choice(names), help=f"[default: {names[0]}]"))
    return params + [_attribute_option(attribute) for attribute in operator.all_attributes.values()]


def _attribute_option(attribute: Attribute) -> click.Option:
    # No option has a default here, so that the host can tell which ones were given.
    name, default = _ATTRIBUTE_PREFIX + attribute.name, attribute.default
    kind = attribute.kind or (str if default is None else type(default))
    if kind is bool:
        switch = f"{attribute.option}/--no-{attribute.option[2:]}" if default else attribute.option
        return click.Option([switch, name], is_flag=True, default=None, help=attribute.help)
    help = attribute.help if default is None else f"{attribute.help}  [default: {default}]".strip()
    if attribute.or_tensor:
        metavar = f"[{'|'.join([*attribute.choices, 'FILE'])}]"
        return click.Option([attribute.option, name], metavar=metavar, help=help)
    value_type = click.Choice(attribute.choices) if attribute.choices else kind
    return click.Option([attribute.option, name], type=value_type, help=help)


def settings(values: Mapping[str, Any]) -> Settings:
    """What `operator_options`, `SOC` and `BLOCKS` ask of the host."""
    attributes = {
        name.removeprefix(_ATTRIBUTE_PREFIX): value
        for name, value in values.items()
        if name.startswith(_ATTRIBUTE_PREFIX) and value is not None
    }
    soc = find_soc(values.get("soc", DEFAULT_SOC.name))
    return Settings(values.get("kernel"), values["dtype"], soc, values.get("blocks"), attributes)


def as_arguments(operator: Operator, chosen: Settings) -> list[str]:
    """The options that give these settings, for a command to paste."""
    words = []
    for option, value in (
        ("--dtype", chosen.dtype and chosen.dtype.short_name),
        ("--kernel", chosen.kernel if len(operator.kernels) > 1 else None),
        ("--soc", None if chosen.soc is DEFAULT_SOC else chosen.soc.name),
        ("--blocks", chosen.blocks),
    ):
        if value is not None:
            words += [option, str(value)]
    for name, value in chosen.attributes.items():
        attribute = operator.all_attributes[name]
        if not isinstance(value, bool):
            words += [attribute.option, str(value)]
        elif value != bool(attribute.default):
            words.append(attribute.option if value else f"--no-{attribute.option[2:]}")
    return words
