"""From the calls that an `OpDef` noted to the `Definition` that holds for A2."""

import re
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from ascendrun.errors import BadInput, Diagnostic
from ascendrun.project.definition import Attr, Definition, Field, Port, Record

# Each setter that was called on a port or an attribute, with its last arguments.
Calls = dict[str, list[Any]]

_A2_CHIPS = ("ascend910b", "ascend910_93")
_IGNORE, _OPTIONAL, _REQUIRED, _DYNAMIC, _VIRTUAL = range(5)
_FOLLOWS_ALL, _FOLLOWS = 0, {"DataType": 1, "Format": 2, "Shape": 3}
_MARKS = ("Scalar", "ScalarList", "To", "Version", "AutoContiguous", "IgnoreContiguous")


class Described(NamedTuple):
    definition: Definition
    private_attributes: Sequence[Attr]
    followed_shapes: Sequence[int]  # for each output the input whose shape it has, in place of a function


def record_of(name: str, size: int, fields: Sequence[Any]) -> Record:
    """A library's struct comes with its size and no fields."""
    return Record(
        name, size, [Field(own, kind if isinstance(kind, str) else record_of(*kind), *at) for own, kind, *at in fields]
    )


def described(told: Sequence[Any], classes: Mapping[str, Any]) -> Described:
    """`told` is what `ascendrun_describe` sends for one operator."""
    name, file, line, (ports, attributes, core), late_configs, has_tiling, infers, read, computed, private = told
    own_configs, launches_when_empty = core
    configs = dict([*late_configs, *own_configs])
    overrides, settings = next((configs[chip] for chip in _A2_CHIPS if chip in configs), [[[], []], []])
    inputs, outputs = map(_merged, ports, overrides)
    try:
        columns = _columns(inputs, outputs)
        declared = [_attribute(own, _calls(calls)) for own, calls in attributes]
        followed = [_leader(calls, "Shape", inputs) for calls in outputs.values()]
    except ValueError as error:
        message = f"the definition of {name} {error}"
        raise BadInput(f"{file}:{line}: {message}").at([Diagnostic(file, line, message)]) from None
    shapes = [] if infers or None in followed else [list(inputs).index(each or "") for each in followed]
    definition = Definition(
        name,
        [_port(*each, *columns[index], index in read, False) for index, each in enumerate(inputs.items())],
        [_port(*each, *columns[len(inputs) + at], False, at in computed) for at, each in enumerate(outputs.items())],
        declared,
        list(configs),
        dict(settings),
        has_tiling,
        infers or bool(shapes),
        {own: record_of(*layout) for own, layout in classes.items() if re.fullmatch(rf"{name}(_\d+)?", own)},
        file,
        line,
        bool(launches_when_empty),
    )
    if not outputs:
        changed = [port for port in definition.inputs if not port.value_dependent and not _is_on_host(port)]
        definition = definition._replace(outputs=changed, declares_outputs=False)
    return Described(definition, [Attr(*each) for each in private], shapes)


def _is_on_host(port: Port) -> bool:
    return "Scalar" in port.marks or "ScalarList" in port.marks


def _calls(noted: Sequence[Sequence[Any]]) -> Calls:
    return {method: arguments for method, *arguments in noted}


def _merged(ports: Sequence[Any], overrides: Sequence[Any]) -> dict[str, Calls]:
    """A chip's config restates a port. It inherits only the types, the formats and how values are read."""
    merged = {name: _calls(noted) for name, noted in ports}
    for name, noted in overrides:
        calls, usual = _calls(noted), merged.get(name, {})
        for group in (("DataType", "DataTypeList"), ("Format", "FormatList"), ("ValueDepend",), ("Follow",)):
            if calls.keys().isdisjoint(group):
                calls |= {method: usual[method] for method in group if method in usual}
        merged[name] = calls
    return merged


def _leader(calls: Calls, aspect: str, inputs: Mapping[str, Calls]) -> str | None:
    """The input at the end of the chain of `Follow`, if there is one for this aspect."""
    leader = None
    for _ in range(len(inputs) + 1):
        name, what = calls.get("Follow", ["", None])
        if what not in (_FOLLOWS_ALL, _FOLLOWS[aspect]):
            return leader
        if name not in inputs:
            raise ValueError(f"follows {name}, which is none of its inputs")
        leader, calls = name, inputs[name]
    raise ValueError(f"has inputs that follow each other in a circle, through {leader}")


def _columns(inputs: Mapping[str, Calls], outputs: Mapping[str, Calls]) -> list[tuple[list[str], list[str]]]:
    """Each port's types and formats. A `DataTypeList` or a `FormatList` multiplies the columns by its choices."""
    ports = [*inputs.items(), *outputs.items()]
    rows: dict[tuple[int, str], Sequence[str]] = {}
    choices: dict[tuple[int, str], Sequence[str]] = {}
    leaders: dict[tuple[int, str], tuple[int, str]] = {}
    for (index, (name, calls)), aspect in product(enumerate(ports), ("DataType", "Format")):
        is_scalar, (target,) = "Scalar" in calls or "ScalarList" in calls, calls.get("To", [None])
        converts = aspect == "DataType" and is_scalar and target
        if leader := target if converts and target in inputs else _leader(calls, aspect, inputs):
            leaders[index, aspect] = list(inputs).index(leader), aspect
        elif converts:
            choices[index, aspect] = [target]
        elif aspect == "Format" and (is_scalar or _reads_values(calls)):
            choices[index, aspect] = ["FORMAT_ND"]
        elif any(calls.get(aspect, ())):
            rows[index, aspect] = calls[aspect][0]
        elif any(calls.get(f"{aspect}List", ())) or aspect == "Format":
            choices[index, aspect] = calls.get(f"{aspect}List", [["FORMAT_ND"]])[0]
        else:
            raise ValueError(f"gives {name} no DataType")
    if len(lengths := {len(row) for row in rows.values()}) > 1:
        counts = ", ".join(f"{len(row)} in the {aspect} of {ports[index][0]}" for (index, aspect), row in rows.items())
        raise ValueError(f"has lists of different lengths: {counts}")
    columns = [
        {key: row[number] for key, row in rows.items()} | dict(zip(choices, chosen, strict=True))
        for number in range(max(lengths, default=1))
        for chosen in product(*choices.values())
    ]

    def row_of(key: tuple[int, str]) -> list[str]:
        for _ in ports:
            key = leaders.get(key, key)
        if key in leaders:
            raise ValueError(f"converts {ports[key[0]][0]} to its own type")
        return [column[key] for column in columns]

    return [(row_of((index, "DataType")), row_of((index, "Format"))) for index in range(len(ports))]


def _reads_values(calls: Calls) -> bool:
    return calls.get("ValueDepend", [_IGNORE])[0] in (_OPTIONAL, _REQUIRED)


def _port(name: str, calls: Calls, types: list[str], formats: list[str], is_read: bool, is_computed: bool) -> Port:
    (kind,), (initial,) = calls.get("ParamType", [_REQUIRED]), calls.get("InitValue", [[]])
    marks = {mark: calls[mark][0] if calls[mark] else True for mark in _MARKS if mark in calls}
    if _reads_values(calls):
        marks["ValueDepend"] = "required" if calls["ValueDepend"][0] == _REQUIRED else "optional"
    initial = initial if isinstance(initial, list) else [initial]
    return Port(
        name,
        "list" if kind == _DYNAMIC else "required" if kind == _REQUIRED else "optional",
        types,
        formats,
        is_read or _reads_values(calls),
        is_computed or "OutputShapeDependOnCompute" in calls,
        initial * len(types) if len(initial) == 1 else initial,
        marks,
    )


def _attribute(name: str, calls: Calls) -> Attr:
    (is_required,), (version,) = calls.pop("AttrType", [True]), calls.pop("Version", [0])
    if not calls:
        raise ValueError(f"gives the attribute {name} no type")
    kind: Any
    kind, arguments = calls.popitem()
    default = arguments[0] if arguments else None
    if arguments and kind.endswith("Float"):
        default = _as_written(default)
    return Attr(name, kind, is_required, default, version)


def _as_written(value: Any) -> Any:
    """The shortest decimal that gives the same float32."""
    import numpy as np

    return [*map(_as_written, value)] if isinstance(value, list) else float(str(np.float32(value)))
