"""The options that come from an operator's signature: types, shapes, kernels, attributes and files for outputs."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from ascendrun import dtypes
from ascendrun.cli.options import DTypeChoice
from ascendrun.device.soc import DEFAULT_SOC, find_soc
from ascendrun.dtypes import DType
from ascendrun.errors import BadInput
from ascendrun.host.settings import Settings
from ascendrun.ops import Attribute, Operator
from ascendrun.ops._spec.case import Shape
from ascendrun.ops._spec.limits import check_shape
from ascendrun.ops._spec.signature import ports_of
from ascendrun.ops._spec.values import Values

_ATTRIBUTE_PREFIX = "attribute_"  # keeps an operator's names apart from ours
_TRUTHS = ("true", "false", "1", "0")
_SCALAR_TYPES: dict[type, Any] = {int: click.INT, float: click.FLOAT, str: click.STRING, bool: click.BOOL}


def _split_name(text: str) -> tuple[str | None, str]:
    name, equals, value = text.partition("=")
    return (name, value) if equals else (None, text)


def _parse_shape(text: str) -> tuple[str | None, Shape]:
    name, value = _split_name(text)
    extents = value.lower().replace("x", ",").split(",") if value or not name else []  # `NAME=` has no axes
    if not all(extent.strip().isdecimal() for extent in extents):
        raise ValueError(f"'{value}' is not a shape such as 17,1023")
    shape = tuple(map(int, extents))
    check_shape(shape, 0, "--shape")
    return name, shape


def spell_shape(shape: Shape) -> str:
    return ",".join(map(str, shape))


class _NamedDType(DTypeChoice):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        name, text = _split_name(value)
        names = self.choices if name is None else [dtype.short_name for dtype in dtypes.ALL]
        return name, DTypeChoice(names).convert(text, param, ctx)


class _AttributeType(click.ParamType):  # type: ignore[type-arg]
    """Reads the same text after `--NAME` and after `--attr NAME=`."""

    def __init__(self, attribute: Attribute) -> None:
        self.attribute = attribute
        self.item = _SCALAR_TYPES[attribute.item_kind]
        if attribute.or_tensor:
            self.item = click.STRING
        elif attribute.choices:
            self.item = click.Choice(attribute.choices)
        self.name = f"{self.item.name},..."

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not self.attribute.is_list:
            return self.item.convert(value, param, ctx)
        items = value.strip().removeprefix("[").removesuffix("]")
        return tuple(self.item.convert(item.strip(), param, ctx) for item in items.split(",")) if items.strip() else ()


def _spell_value(attribute: Attribute, value: Any) -> str:
    return ",".join(map(str, value)) if attribute.is_list else str(value)


def shape_options(operator: Operator, required: bool, help: str) -> list[click.Option]:
    """`--shape`, unless the operator has no tensor to give one to."""
    if not ports_of(operator):
        return []
    if operator.outputs or any(spec.optional or spec.is_list or spec.shape for spec in operator.inputs):
        help += " NAME= gives one tensor its own. It makes an optional input present, and adds a tensor to a list."
    is_required = required and any(not spec.optional for spec in operator.inputs)
    metavar = "[NAME=]N,N,..."
    return [
        click.Option(["--shape"], type=_parse_shape, multiple=True, required=is_required, metavar=metavar, help=help)
    ]


def operator_options(operator: Operator, dtype_help: str) -> list[click.Option]:
    """The options that the operator brings: its types, its kernels and its attributes."""
    if open_types := [name for name, port in ports_of(operator).items() if not isinstance(port.dtype, DType | None)]:
        dtype_help += f" NAME=TYPE gives that of {', '.join(open_types)}."
    types = _NamedDType(list(dict.fromkeys(dtype.short_name for dtype in operator.dtypes)))
    params = [click.Option(["--dtype"], type=types, multiple=True, help=dtype_help)]
    if len(operator.kernels) > 1:
        names = [kernel.name for kernel in operator.kernels]
        params.append(click.Option(["--kernel"], type=click.Choice(names), help=f"[default: {names[0]}]"))
    return params + [_attribute_option(attribute) for attribute in operator.all_attributes.values()]


def _attribute_option(attribute: Attribute) -> click.Option:
    # No option has a default here, so that the host can tell which ones were given.
    name, default, kind = _ATTRIBUTE_PREFIX + attribute.name, attribute.default, _AttributeType(attribute)
    if attribute.item_kind is bool and not attribute.is_list:
        can_be_off = default or attribute.required
        switch = f"{attribute.option}/--no-{attribute.option[2:]}" if can_be_off else attribute.option
        return click.Option([switch, name], is_flag=True, default=None, help=attribute.help)
    help = attribute.help
    if default is not None:
        help = f"{help}  [default: {_spell_value(attribute, default) or 'empty'}]".strip()
    metavar = f"[{'|'.join([*attribute.choices, 'FILE'])}]" if attribute.or_tensor else None
    return click.Option(
        [attribute.option, name], type=kind if attribute.is_list else kind.item, metavar=metavar, help=help
    )


def with_attr_option(params: Sequence[click.Parameter], reserved: Collection[str]) -> list[click.Parameter]:
    """An attribute that is named like one of the command's own options is given by `--attr` only."""
    attributes = [param for param in params if str(param.name).startswith(_ATTRIBUTE_PREFIX)]
    taken = {*reserved, *(word for param in params if param not in attributes for word in param.opts)}
    clashing = [param for param in attributes if taken & {*param.opts, *param.secondary_opts}]
    kept = [param for param in params if param not in clashing]
    if any("--attr" in param.opts for param in kept):
        return kept
    names = ", ".join(str(param.name).removeprefix(_ATTRIBUTE_PREFIX) for param in clashing)
    help = f"An attribute, by name. It is the only way to give {names}." if names else "An attribute, by name."
    return [*kept, click.Option(["--attr"], multiple=True, metavar="NAME=VALUE", help=help, hidden=not attributes)]


def respelled(args: Sequence[str], params: Sequence[click.Parameter]) -> list[str]:
    """An attribute's option may be typed with the name's own underscores, and a flag with `true` or `false`."""
    options = {
        spelling: param
        for param in params
        if isinstance(param, click.Option) and (name := str(param.name)).startswith(_ATTRIBUTE_PREFIX)
        for spelling in (param.opts[0], f"--{name.removeprefix(_ATTRIBUTE_PREFIX)}")
    }
    words, rest = [], [*args]
    while rest and rest[0] != "--":
        word, equals, value = rest.pop(0).partition("=")
        if (option := options.get(word)) and option.is_flag:
            if not equals and rest and rest[0].lower() in _TRUTHS and not os.path.lexists(rest[0]):
                equals, value = "=", rest.pop(0)
            if equals:
                word, value = "--attr", f"{str(option.name).removeprefix(_ATTRIBUTE_PREFIX)}={value}"
                option = None
        words.append((option.opts[0] if option else word) + equals + value)
    return words + rest


def settings(operator: Operator, values: Mapping[str, Any]) -> Settings:
    """What these options, `SOC` and `BLOCKS` ask of the host."""
    types, shapes = (
        _by_name(operator, "--dtype", values["dtype"]),
        _by_name(operator, "--shape", values.get("shape", ())),
    )
    dtype, shape = (given.pop(None, [None])[-1] for given in (types, shapes))
    for name, each in types.items():
        if len(set(each)) > 1:
            raise BadInput(f"--dtype gives {name} two types")
    for name, each in shapes.items():
        if len(each) > 1 and not ports_of(operator)[name].is_list:
            raise BadInput(f"--shape gives {name} {len(each)} shapes, but it is not a tensor list")
    soc, named_types = find_soc(values.get("soc", DEFAULT_SOC.name)), {name: each[0] for name, each in types.items()}
    attributes = _attributes(operator, values)
    kernel, drawn = values.get("kernel"), _drawn_values(operator, values.get("values", ()))
    return Settings(kernel, dtype, soc, values.get("blocks"), attributes, named_types, shape, shapes, drawn)


def _drawn_values(operator: Operator, given: Sequence[str]) -> dict[str, Values]:
    names, found = [spec.name for spec in operator.inputs], {}
    for name, text in map(_split_name, given):
        if name not in names:
            problem = f"names {name}" if name else "takes NAME=LOW:HIGH"
            raise BadInput(f"--values {problem}; the inputs of {operator.name} are {', '.join(names) or 'none'}")
        if name in found:
            raise BadInput(f"--values gives {name} twice")
        try:
            found[name] = Values.parse(text)
        except ValueError as error:
            raise BadInput(f"--values {name}: {error}") from None
    return found


def _by_name(operator: Operator, option: str, given: Sequence[tuple[str | None, Any]]) -> dict[Any, list[Any]]:
    found: dict[str | None, list[Any]] = {}
    for name, value in given:
        if name is not None and name not in ports_of(operator):
            raise BadInput(
                f"{option} names {name}, but the tensors of {operator.name} are {', '.join(ports_of(operator))}"
            )
        found.setdefault(name, []).append(value)
    return found


def _attributes(operator: Operator, values: Mapping[str, Any]) -> dict[str, Any]:
    given = {
        name.removeprefix(_ATTRIBUTE_PREFIX): value
        for name, value in values.items()
        if name.startswith(_ATTRIBUTE_PREFIX) and value is not None
    }
    for text in values.get("attr", ()):
        spelled, value = _split_name(text)
        if not spelled:
            raise BadInput(f"--attr takes NAME=VALUE, not '{text}'")
        name = spelled.replace("-", "_")
        if name not in operator.all_attributes:
            known = ", ".join(operator.all_attributes) or "none"
            raise BadInput(f"{operator.name} has no attribute {spelled}; it has {known}")
        if name in given:
            raise BadInput(f"the attribute {name} is given twice")
        try:
            given[name] = _AttributeType(operator.all_attributes[name]).convert(value, None, None)
        except click.BadParameter as error:
            raise BadInput(f"--attr {spelled}: {error.message}") from None
    return given


def named_files(operator: Operator, option: str, given: Sequence[str], kind: click.Path) -> dict[str | None, Path]:
    """From `[NAME=]FILE`. An operator's output has a name only if it declares one, so others take `=` as it is."""
    files: dict[str | None, Path] = {}
    for text in given:
        name, path = _split_name(text)
        if not (operator.outputs and name and name.isidentifier()):
            name, path = None, text
        if name in files and (name or len(operator.outputs) > 1):
            raise BadInput(f"{option} gives two files for {name or operator.outputs[0].name}; write {option} NAME=FILE")
        param = next(each for each in click.get_current_context().command.params if option in each.opts)
        files[name] = Path(kind.convert(path, param, None))  # type: ignore[arg-type]
    return files


def as_arguments(operator: Operator, chosen: Settings, command: click.Command) -> list[str]:
    """The options that give `command` these settings, for a user to paste."""
    words = ["--shape", spell_shape(chosen.shape)] if chosen.shape and operator.inputs else []
    for option, value in (
        *(("--shape", f"{name}={spell_shape(shape)}") for name, each in chosen.tensor_shapes.items() for shape in each),
        *(("--values", f"{name}={each}") for name, each in chosen.values.items()),
        ("--dtype", chosen.dtype and chosen.dtype.short_name),
        *(("--dtype", f"{name}={dtype.short_name}") for name, dtype in chosen.tensor_types.items()),
        ("--kernel", chosen.kernel if len(operator.kernels) > 1 else None),
        ("--soc", None if chosen.soc is DEFAULT_SOC else chosen.soc.name),
        ("--blocks", chosen.blocks),
    ):
        if value is not None:
            words += [option, str(value)]
    for name, value in chosen.attributes.items():
        attribute = operator.all_attributes[name]
        if not any(param.name == _ATTRIBUTE_PREFIX + name for param in command.params):
            words += ["--attr", f"{name}={_spell_value(attribute, value)}"]
        elif not isinstance(value, bool):
            words += [attribute.option, _spell_value(attribute, value)]
        elif attribute.required or value != bool(attribute.default):
            words.append(attribute.option if value else f"--no-{attribute.option[2:]}")
    return words
