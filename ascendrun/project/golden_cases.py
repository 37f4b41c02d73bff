"""The cases that a project lists in CSV files for the vendor's test kit, as far as they fit its A2 definition."""

import ast
import csv
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ascendrun import dtypes
from ascendrun.dtypes import DType
from ascendrun.errors import BadInput
from ascendrun.host.settings import Settings
from ascendrun.ops import Tolerance
from ascendrun.project.cmake import read_source
from ascendrun.project.definition import ELEMENT_TYPES, Definition, Port, Shape
from ascendrun.project.layout import Project
from ascendrun.project.names import is_same_name

_PLAIN_FORMATS = {"ND", "NCL", "NCHW", "NHWC", "HWCN", "NCDHW", "NDHWC", "DHWCN"}  # no blocking, so no padding
_USUAL_RANGE = (-2.0, 2.0)


class ListedTensor(NamedTuple):
    dtype: DType
    shape: Shape
    format: str
    # Of an input: its least and greatest value, then any that must occur.
    range: Sequence[float] = _USUAL_RANGE
    tolerance: Tolerance = Tolerance()  # of an output


class ListedCase(NamedTuple):
    """One row. Only the ports that are present have tensors."""

    name: str
    place: str  # its file and line
    inputs: Mapping[str, Sequence[ListedTensor]]
    outputs: Mapping[str, Sequence[ListedTensor]]  # the shapes are often wrong, as the kit takes the golden's
    attributes: Mapping[str, Any]
    values: Mapping[str, Any]  # of the inputs whose elements the row spells out

    @property
    def size(self) -> int:
        return sum(math.prod(x.shape) for group in (*self.inputs.values(), *self.outputs.values()) for x in group)

    @property
    def settings(self) -> Settings:
        """With the shapes of the inputs alone."""
        types = {name: group[0].dtype for name, group in {**self.outputs, **self.inputs}.items()}
        shapes = {name: tuple(tensor.shape for tensor in group) for name, group in self.inputs.items()}
        return Settings(attributes=self.attributes, tensor_types=types, tensor_shapes=shapes)


class Listing(NamedTuple):
    cases: list[ListedCase]  # the smallest first
    unfit: list[str]  # for each other row, its place and why it cannot run


def listed_cases(project: Project, definition: Definition) -> Listing:
    listing = Listing([], [])
    for file in sorted((project.folder / "tests").rglob("[!.]*.csv")):
        for place, row in _rows(file):
            is_enabled = row.get("is_enabled", "").lower() not in ("0", "false")
            if is_enabled and is_named(definition, row.get("op_name", definition.name)):
                try:
                    listing.cases.append(_case(definition, place, row))
                except BadInput as error:
                    listing.unfit.append(f"{place}: {error}")
    listing.cases.sort(key=lambda case: case.size)
    return listing


def is_named(definition: Definition, name: str) -> bool:
    """The kit goes by the kernel's entry."""
    names = (definition.name, definition.settings.get("opInterface.value", definition.name))
    return any(is_same_name(name, each) for each in names)


def _rows(file: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """The cells that are not empty. Tables for other purposes have other columns."""
    text = read_source(file)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(text.splitlines(), skipinitialspace=True)
    columns = [name.strip() for name in next(reader, [])]
    for cells in reader if "input_shapes" in columns else ():
        if row := {name: cell.strip() for name, cell in zip(columns, cells, strict=False) if cell.strip()}:
            yield f"{file}:{reader.line_num}", row


class _NamedNumbers(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(float(node.id)) if node.id in ("inf", "nan") else node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        is_float = ast.unparse(node.func) == "float" and len(node.args) == 1
        return ast.Constant(float(ast.literal_eval(node.args[0]))) if is_float else node


def _cell(row: Mapping[str, str], column: str, default: Any = None) -> Any:
    try:
        return ast.literal_eval(_NamedNumbers().visit(ast.parse(row[column], mode="eval")))
    except KeyError:
        return default
    except (SyntaxError, TypeError, ValueError):
        raise BadInput(f"its {column} is not a Python literal") from None


def _case(definition: Definition, place: str, row: Mapping[str, str]) -> ListedCase:
    try:
        inputs, outputs = _tensors(row, "input", definition.inputs), _tensors(row, "output", definition.outputs)
        given = dict(_cell(row, "attributes", {}))
    except (TypeError, ValueError, IndexError):
        raise BadInput("its shapes, types, ranges or attributes are not nested as the definition asks") from None
    if missing := [port.name for port in definition.inputs if port.kind != "optional" and port.name not in inputs]:
        raise BadInput(f"it has no shape for {missing[0]}")
    pairs = [(port, tensor) for port in definition.inputs for tensor in inputs.get(port.name, ())]
    pairs += [(port, tensor) for port in definition.outputs for tensor in outputs.get(port.name, ())]
    columns = range(min((len(port.types) for port, _ in pairs), default=0))
    if not any(all(_fits(port, tensor, column) for port, tensor in pairs) for column in columns):
        raise BadInput("its types and formats fit no column of the definition")
    attributes = {each.name: given[each.name] for each in definition.attributes if given.get(each.name) is not None}
    values = {name: given[name] for name in inputs if given.get(name) is not None}
    return ListedCase(row.get("testcase_name", place), place, inputs, outputs, attributes, values)


def _tensors(row: Mapping[str, str], side: str, ports: Sequence[Port]) -> dict[str, list[ListedTensor]]:
    # Outputs may have a word such as ELEWISE in place of their shapes.
    is_inferred = side == "output" and row.get("output_shapes", "").strip("'\"").isalpha()
    shapes = [()] * len(ports) if is_inferred else _cell(row, f"{side}_shapes", ())
    types, formats = _cell(row, f"{side}_dtypes"), _cell(row, f"{side}_formats")
    ranges, relative, absolute = (
        _cell(row, column) for column in ("input_data_ranges", "precision_tolerances", "absolute_precision")
    )
    if side == "input" and any(shape is not None for shape in shapes[len(ports) :]):
        raise BadInput(f"it has {len(shapes)} inputs, and the definition {len(ports)}")
    found = {}
    for position, (port, group) in enumerate(zip(ports, shapes, strict=False)):
        tensors = []
        for member, shape in enumerate([] if group is None else group if _is_nested(group) else [group]):
            at = position, member
            tensor = ListedTensor(_dtype(_pick(types, at)), tuple(map(int, shape)), _pick(formats, at) or "ND")
            if side == "input":
                tensors.append(tensor._replace(range=_range(_pick(ranges, at, depth=1) or ())))
            else:
                rtol = (_pick(relative, at, depth=1) or [0])[0]
                tensors.append(tensor._replace(tolerance=Tolerance(float(rtol or 0), float(_pick(absolute, at) or 0))))
        if tensors:
            found[port.name] = tensors
    return found


def _is_nested(value: Any, depth: int = 1) -> bool:
    """Whether there are sequences in it to more than that depth."""
    return isinstance(value, list | tuple) and (depth == 0 or any(_is_nested(item, depth - 1) for item in value))


def _pick(value: Any, path: Sequence[int], depth: int = 0) -> Any:
    """What a cell says of one tensor of one port. A lone entry holds for all. `depth` is that of an entry itself."""
    for index in path:
        if _is_nested(value, depth):
            value = value[0] if len(value) == 1 else value[index] if index < len(value) else None
    return value


def _dtype(name: Any) -> DType:
    if not isinstance(name, str):
        raise BadInput("it gives no type for one of its tensors")
    return dtypes.by_name({"float": "float32", "double": "float64", "half": "float16"}.get(name, name))


def _range(given: Sequence[Any]) -> tuple[float, ...]:
    bounds = [usual if each is None else each for usual, each in zip(_USUAL_RANGE, [*given, None, None], strict=False)]
    return tuple(each if isinstance(each, int) else float(each) for each in [*bounds, *given[2:]])


def _fits(port: Port, tensor: ListedTensor, column: int) -> bool:
    declared = port.formats[column].removeprefix("FORMAT_") if column < len(port.formats) else "ND"
    formats = {declared, tensor.format}
    is_laid_out_alike = formats <= _PLAIN_FORMATS and (len(formats) == 1 or "ND" in formats)
    return is_laid_out_alike and ELEMENT_TYPES.get(port.types[column]) is tensor.dtype
