"""The calls of the operator that a project's examples, host tests and tables of cases show."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ascendrun import dtypes
from ascendrun.dtypes import DType
from ascendrun.errors import BadInput
from ascendrun.ops._spec.hints import Sample
from ascendrun.project.cmake import read_source
from ascendrun.project.definition import ELEMENT_TYPES, Definition, Port, Shape
from ascendrun.project.golden_cases import ListedTensor, listed_cases
from ascendrun.project.layout import SOURCE_SUFFIXES, Project, files_for_a2
from ascendrun.project.names import is_same_name
from ascendrun.project.sweep.arguments import Argument, Given, Tensors, sample_of, sample_of_call
from ascendrun.project.sweep.cpp_calls import Call, Name, Routine, routines_in

_API_SUFFIX = "GetWorkspaceSize"
_HOST_ARRAYS = {f"aclCreate{kind}" for kind in ("IntArray", "FloatArray", "BoolArray", "Scalar", "ScalarList")}


def samples_in(project: Project, definition: Definition) -> list[Sample]:
    """Those of the examples first: they have been run, which the shapes of a tiling's test need never be."""
    files = files_for_a2(project.folder, (*SOURCE_SUFFIXES, ".json"))
    files = [file for file in files if not {project.host_folder, project.kernel_folder} & {*file.parents}]
    programs: list[Sample | None] = []
    tables: list[Sample | None] = []
    tests: list[Sample | None] = []
    for file in files:
        text, name = read_source(file), file.relative_to(project.folder)
        if file.suffix == ".json":
            tables += _in_table(definition, name, text)
        elif _API_SUFFIX in text or "ContextPara" in text or "ContextFaker" in text:
            for routine in routines_in(file):
                programs += _in_program(definition, name, routine)
                tests += _in_test(definition, name, routine)
    return [each for each in (*programs, *_in_csv(project, definition), *tables, *tests) if each]


def _shape(value: Any) -> Shape | None:
    """Of a list of extents, or of a StorageShape, which has two such lists."""
    items = value.args if isinstance(value, Call) and "Shape" in value.name else value
    if not isinstance(items, list):
        return None
    if items and isinstance(items[-1], list | Call):
        return _shape(items[-1])
    return tuple(items) if all(type(extent) is int and extent > 0 for extent in items) else None


def _dtype(value: Any) -> DType | None:
    name = value.text.replace("ACL_", "DT_") if isinstance(value, Name) else None
    return ELEMENT_TYPES.get(name or "")


def _in_program(definition: Definition, file: Path, routine: Routine) -> Iterator[Sample | None]:
    copies = [call.args for call in reversed(routine.calls) if call.name == "aclrtMemcpy" and len(call.args) > 2]
    contents = {id(args[0]): args[2] for args in copies if isinstance(args[0], Call) and isinstance(args[2], list)}

    def tensor(call: Any) -> Given | None:
        if not (isinstance(call, Call) and call.name == "aclCreateTensor" and len(call.args) > 2):
            return None
        shape = _shape(call.args[0])
        return None if shape is None else Given(shape, _dtype(call.args[2]), contents.get(id(call.args[-1])))

    def on_host(value: Any) -> Any:
        if isinstance(value, Call):
            return on_host(value.args[0]) if value.name in _HOST_ARRAYS and value.args else None
        return (
            list(map(on_host, value)) if isinstance(value, list) else None if isinstance(value, Name | dict) else value
        )

    def argument(name: str, value: Any) -> Argument:
        is_list = isinstance(value, Call) and value.name == "aclCreateTensorList" and value.args
        tensors = list(map(tensor, value.args[0] if is_list and isinstance(value.args[0], list) else [value]))
        return Argument(name, [each for each in tensors if each] if all(tensors) else (), on_host(value))

    for call in routine.calls:
        if call.name.startswith("aclnn") and call.name.endswith(_API_SUFFIX):
            arguments = list(map(argument, call.spellings[:-2], call.args))
            api = call.name.removesuffix(_API_SUFFIX)
            yield sample_of_call(definition, f"{file}:{call.line}", api, arguments, has_outputs=True)


def _in_test(definition: Definition, file: Path, routine: Routine) -> Iterator[Sample | None]:
    """Of the tiling or the shape inference, unless it expects a refusal."""
    if any(call.name != "EXPECT_NE" and Name("GRAPH_FAILED") in call.args for call in routine.calls):
        return
    origin = f"{file}:{routine.line}"
    for call in routine.calls:
        is_own = call.args and is_same_name(str(call.args[0]), definition.name)
        if call.name.endswith("ContextPara") and is_own and len(call.args) > 2:
            yield _described(definition, origin, call.args[1:], call.name.startswith("Tiling"))
    if any(call.name == "TilingContextFaker" for call in routine.calls):
        yield _faked(definition, origin, routine.calls)


def _fields(value: Any) -> list[Any]:
    """Of a list in braces, or of a constructor's call."""
    return value.args if isinstance(value, Call) else value if isinstance(value, list) else []


def _attributes(pairs: Any) -> dict[str, Any]:
    return {pair[0]: pair[1] for pair in map(_fields, _fields(pairs)) if len(pair) == 2 and isinstance(pair[0], str)}


def _described(definition: Definition, origin: str, args: list[Any], has_outputs: bool) -> Sample | None:
    """From `inputs, outputs[, attributes][, input counts, output counts]`."""

    def tensor(description: Any) -> Given | None:
        shape, dtype, _, _, data = [*_fields(description), *[None] * 5][:5]
        extents = _shape(shape)
        return None if extents is None else Given(extents, _dtype(dtype), data if isinstance(data, list) else [data])

    counts = [each for each in args[2:] if isinstance(each, list) and each and type(each[0]) is int] + [None] * 2
    inputs = _by_port(definition.inputs, list(map(tensor, _fields(args[0]))), counts[0])
    outputs = _by_port(definition.outputs, list(map(tensor, _fields(args[1]) if has_outputs else [])), counts[1])
    return sample_of(definition, origin, inputs, outputs, _attributes(args[2]) if args[2:] else {})


def _faked(definition: Definition, origin: str, calls: Sequence[Call]) -> Sample | None:
    last = {call.name: call.args for call in calls if call.args}

    def tensors(side: str) -> list[Given | None]:
        typed = [call.args for call in calls if call.name == f"Node{side}Td" and len(call.args) > 1]
        types = {args[0]: _dtype(args[1]) for args in typed if type(args[0]) is int}
        shapes = map(_shape, _fields(last.get(f"{side}Shapes", [None])[0]))
        return [None if shape is None else Given(shape, types.get(at)) for at, shape in enumerate(shapes)]

    counts = [*last.get("IrInstanceNum", ()), None, None]
    inputs = _by_port(definition.inputs, tensors("Input"), counts[0])
    outputs = _by_port(definition.outputs, tensors("Output"), counts[1])
    return sample_of(definition, origin, inputs, outputs, _attributes(last.get("NodeAttrs", [None])[0]))


def _by_port(ports: Sequence[Port], tensors: list[Given | None], counts: Any) -> Tensors:
    """Tests mark an absent tensor with a null, an empty shape or a count of 0."""
    is_counted = isinstance(counts, list) and all(type(count) is int for count in counts)
    if not (is_counted and len(counts) == len(ports) and sum(counts) == len(tensors)):
        lists = sum(port.kind == "list" for port in ports)
        length = max((len(tensors) - len(ports)) // max(lists, 1), 0) + 1
        counts = [length if port.kind == "list" else 1 for port in ports]
    found, remaining = {}, iter(tensors)
    for port, count in zip(ports, counts, strict=True):
        group = [next(remaining, None) for _ in range(count)]
        found[port.name] = [each for each in group if each and (each.shape or port.kind != "optional")]
    return found


def _in_table(definition: Definition, file: Path, text: str) -> Iterator[Sample | None]:
    """The cases of a system test. Each lists the arguments of an aclnn call, without the outputs."""
    with suppress(ValueError):
        cases = json.loads(text)
        for number, case in enumerate(cases if isinstance(cases, list) else []):
            if isinstance(case, dict) and not case.get("expected_error_msg"):
                with suppress(AttributeError, IndexError, KeyError, TypeError):
                    arguments = list(map(_listed_argument, case["inputs"]))
                    api = str(case.get("aclnn_name"))
                    yield sample_of_call(definition, f"{file}, case {number}", api, arguments, has_outputs=False)


def _listed_argument(entry: Any) -> Argument:
    parts = entry if isinstance(entry, list) else [entry]
    name, values = parts[0]["name"], [part.get("range_values") for part in parts]
    if not parts[0]["type"].startswith("tensor"):
        firsts = [value[0] if isinstance(value, list) else value for value in values]
        return Argument(name, value=firsts if isinstance(entry, list) else firsts[0])
    tensors = []
    for part, value in zip(parts, values, strict=True):
        if (shape := _shape(part["shape"])) is not None and value != "null":
            dtype = None
            with suppress(BadInput):
                dtype = dtypes.by_name(part["dtype"])
            tensors.append(
                Given(shape, dtype, range=value) if isinstance(value, list) else Given(shape, dtype, [value])
            )
    return Argument(name, tensors)


def _in_csv(project: Project, definition: Definition) -> Iterator[Sample | None]:
    def tensor(listed: ListedTensor, data: Any) -> Given:
        items = list(data) if isinstance(data, list | tuple) else [data]
        is_constant = data is None and listed.range[0] == listed.range[1]
        return Given(listed.shape, listed.dtype, listed.range[:1] if is_constant else items, listed.range[:2])

    for case in listed_cases(project, definition).cases:
        inputs = {name: [tensor(each, case.values.get(name)) for each in group] for name, group in case.inputs.items()}
        if all(min(each.shape, default=1) > 0 for group in inputs.values() for each in group):
            origin = case.place.removeprefix(f"{project.folder}/")
            sample = sample_of(definition, origin, inputs, {}, case.attributes)
            types = {name: group[0].dtype for name, group in case.outputs.items()}
            yield sample and sample._replace(types=types | dict(sample.types))
