"""Holding a user's operator to the form, so that a mistake in it is a message with a file and a line."""

import os
import sysconfig
from collections.abc import Callable, Mapping, Sequence
from traceback import walk_tb
from typing import Any

import numpy as np

from ascendrun.dtypes import DType
from ascendrun.errors import AscendrunError, BadInput, is_debugger_quit
from ascendrun.home import PACKAGE
from ascendrun.lang import Struct
from ascendrun.ops._spec.case import Case, Launch, Layout, Tensor, members
from ascendrun.ops._spec.defaults import Tolerance, like_inputs
from ascendrun.ops._spec.operator import Attribute, Declaration, Export, Input, Kernel, Operator, Output, Sweep
from ascendrun.ops._spec.signature import golden_groups, is_in_place, ports_of, typings
from ascendrun.runtime.entry import Entry, Variant

# Given what a function returned and its arguments, says what it should have returned, if not that.
Expectation = Callable[..., str | None]


class BrokenOperator(BadInput):
    """A mistake in an operator's own code, as opposed to its refusing a case."""


def explain(error: BaseException, fallback: str) -> BrokenOperator:
    """The error, at the innermost line of the user's code."""
    if isinstance(error, SyntaxError) and error.filename:
        return BrokenOperator(f"{error.filename}:{error.lineno}: {type(error).__name__}: {error.msg}")
    libraries = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    not_the_users = ("<", *(os.path.join(folder, "") for folder in (PACKAGE, *libraries)))
    places = [(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
    place = next((f"{file}:{line}" for file, line in reversed(places) if not file.startswith(not_the_users)), fallback)
    what = str(error) if isinstance(error, AscendrunError) else f"{type(error).__name__}: {error}"
    return BrokenOperator(f"{place}: {what}")


def guarded(operator: Operator, file: str) -> Operator:
    """The same operator, checked now as far as it can be, and with its functions checked as they are called."""
    guard = _Guard(file)
    guard.require(isinstance(operator.name, str) and bool(operator.name), "name must be a string that is not empty")
    guard.sequence(operator.inputs, Input, "inputs")
    guard.sequence(operator.outputs, Output, "outputs")
    guard.sequence(operator.kernels, Kernel, "kernels", may_be_empty=False)
    guard.sequence(operator.exports, Export, "exports")
    guard.sequence(operator.dtypes, DType, "dtypes", may_be_empty=False)
    guard.signature(operator)
    guard.attributes(operator.attributes)
    guard.require(isinstance(operator.declaration, Declaration | None), "declaration must be a Declaration")
    guard.require(operator.golden is not None, "golden is missing")
    checked: Operator = guard.functions(
        operator,
        golden=_goldens(operator.outputs),
        output=_tensor,
        prepare=_arrays_by_name,
        tolerance=_an(Tolerance),
        summary=_an(str),
    )
    return checked._replace(
        inputs=[guard.input(spec) for spec in operator.inputs],
        outputs=[guard.output(spec) for spec in operator.outputs],
        kernels=[guard.kernel(kernel, operator) for kernel in operator.kernels],
        exports=[guard.functions(export, render=_an(bytes), check=None) for export in operator.exports],
        declaration=operator.declaration and guard.functions(operator.declaration, parse=None, make=_an(bytes)),
        sweep=guard.sweep(operator.sweep),
    )


class _Guard:
    def __init__(self, file: str) -> None:
        self.file = file

    def require(self, holds: bool, problem: str) -> None:
        if not holds:
            raise BrokenOperator(f"{self.file}: in OPERATOR, {problem}")

    def sequence(self, items: Any, kind: type, field: str, may_be_empty: bool = True) -> None:
        wanted = "types such as asc.float32" if kind is DType else f"{kind.__name__}(...)"
        is_list = type(items) in (list, tuple) and all(isinstance(item, kind) for item in items)
        self.require(is_list, f"{field} must be a list of {wanted}, not {_brief(items)}")
        self.require(may_be_empty or len(items) > 0, f"{field} is empty; it needs at least one")
        names = [] if kind is DType else [item.name for item in items]
        for name in names:
            self.require(isinstance(name, str), f"one of the {field} has {_brief(name)} for a name")
            self.require(names.count(name) == 1, f"two of the {field} are called {name}")

    def attributes(self, attributes: Sequence[Attribute]) -> None:
        self.sequence(attributes, Attribute, "attributes")
        for each in attributes:
            self.require(each.name.isidentifier(), f"the attribute name {each.name!r} is not a Python name")
            self.require(
                each.item_kind in (int, float, str, bool),
                f"the attribute {each.name} must be int, float, str or bool, or a list such as kind=list[int]",
            )
            lists = [*each.samples, *([] if each.default is None else [each.default])] if each.is_list else []
            is_fine = all(isinstance(value, list | tuple) for value in lists)
            self.require(is_fine, f"the attribute {each.name} is a list, so its default and each sample must be one")
            is_read = each.or_tensor or bool(each.file)
            self.require(not (each.is_list and is_read), f"the list attribute {each.name} cannot come from a file")

    def signature(self, operator: Operator) -> None:
        is_said_once = not operator.outputs or operator.output is like_inputs
        self.require(is_said_once, "output and outputs are both given; say it in Output(name, dtype, shape)")
        ports, columns = ports_of(operator), len(operator.dtypes)
        for name, port in ports.items():
            if not isinstance(port.dtype, DType | None):
                self.sequence(port.dtype, DType, f"the dtype of {name} must be like asc.float32, or else it")
                self.require(
                    len(port.dtype) == columns,
                    f"{name} has {len(port.dtype)} types, but needs one for each of the operator's {columns} dtypes",
                )
            numbered = [other for other in ports if other.startswith(name) and other[len(name) :].isdecimal()]
            for other in numbered if port.is_list else ():
                self.require(False, f"{other} is also the name of a tensor of the list {name}; rename one")
        for spec in operator.outputs:
            self.require(spec.name.isidentifier(), f"the output name {spec.name!r} is not a Python name")
            self.require(
                not is_in_place(operator, spec.name) or (spec.dtype is None and spec.shape is None),
                f"{spec.name} is changed in place, so its Output takes the type and shape of the Input",
            )
        table = typings(operator, operator.kernels[0]._replace(dtypes=()))
        for each in table:
            self.require(table.count(each) == 1, f"dtypes has {each.dtype.name} twice, with no tensor's type different")

    def input(self, spec: Input) -> Input:
        self.require(not isinstance(spec.files, str), f"the files of {spec.name} must be a list of names")
        readers = {suffix: self.function(reader, "reader", None) for suffix, reader in spec.readers.items()}
        checked: Input = self.functions(spec, shape=_shapes if spec.is_list else _shape, generate=_data)
        return checked._replace(readers=readers)

    def output(self, spec: Output) -> Output:
        def shape(value: Any, case: Case) -> str | None:
            return None if value is None and spec.optional else (_shapes if spec.is_list else _shape)(value)

        checked: Output = self.functions(spec, shape=shape, tolerance=_an(Tolerance))
        return checked

    def kernel(self, kernel: Kernel, operator: Operator) -> Kernel:
        is_kernel = isinstance(kernel.entry, Entry)
        self.require(is_kernel, f"a Kernel's entry must be an @asc.jit function or a CppKernel: {_brief(kernel.entry)}")
        self.require(kernel.tiling is not None, "a Kernel's tiling is missing")
        self.sequence(kernel.dtypes, DType, "a Kernel's dtypes")
        self.attributes(kernel.attributes)

        def launches(value: Any, case: Case) -> str | None:
            for launch in value if isinstance(value, list) and value else [value]:
                if problem := _launch(launch):
                    return problem
                if operator.prepare is None:
                    _check_parameters(kernel.entry, operator, launch)
            return None

        checked: Kernel = self.functions(kernel, tiling=launches, cores=_an(int), describe=_an(Layout), replay=_launch)
        return checked

    def sweep(self, sweep: Sweep) -> Sweep:
        self.require(isinstance(sweep, Sweep), "sweep must be a Sweep")
        counts = [sweep.max_size, *(count for count in (sweep.rank, sweep.tile) if count is not None)]
        self.require(_whole(counts) and min(counts) > 0, "a Sweep's rank, tile and max_size must be 1 or more")
        checked: Sweep = self.functions(sweep, problem=_problem)
        return checked

    def functions(self, part: Any, **expectations: Expectation | None) -> Any:
        given = {field: getattr(part, field) for field in expectations if getattr(part, field) is not None}
        return part._replace(**{field: self.function(given[field], field, expectations[field]) for field in given})

    def function(self, function: Any, role: str, expectation: Expectation | None) -> Callable[..., Any]:
        self.require(callable(function), f"{role} must be a function, not {_brief(function)}")
        place = _place_of(function) or self.file

        def call(*args: Any) -> Any:
            try:
                value = function(*args)
            except (AscendrunError, MemoryError):
                raise
            except (Exception, SystemExit) as error:
                if is_debugger_quit(error):
                    raise
                raise explain(error, place) from error
            if expectation and (wanted := expectation(value, *args)):
                raise BrokenOperator(f"{place}: {role} must return {wanted}, not {_brief(value)}")
            return value

        return call


def _place_of(function: Any) -> str | None:
    code = getattr(function, "__code__", None)
    return f"{code.co_filename}:{code.co_firstlineno}" if code else None


def _check_parameters(entry: Entry, operator: Operator, launch: Launch) -> None:
    passed = [spec.name for spec in operator.inputs] + ([spec.name for spec in operator.outputs] or ["the output"])
    passed += ["the workspace"] * (launch.workspace_bytes is not None) + ["the tiling"] * (launch.tiling is not None)
    try:
        bound = entry.bind(Variant(launch.tiling_key, launch.template_args))
        bound.check_arguments([*passed, *map(_brief, launch.args)])
    except BadInput as error:
        raise BrokenOperator(str(error)) from None


def _brief(value: Any) -> str:
    text = " ".join(repr(value).split())
    return text if len(text) <= 80 else f"{text[:77]}..."


def _whole(values: Any) -> bool:
    return isinstance(values, tuple | list) and all(isinstance(value, int | np.integer) for value in values)


def _an(kind: type) -> Expectation:
    return lambda value, *args: None if isinstance(value, kind) else f"a value of type {kind.__name__}"


def _launch(value: Any, *args: Any) -> str | None:
    if not isinstance(value, Launch):
        return "a Launch"
    if not _whole([value.blocks, value.workspace_bytes or 0]) or (value.workspace_bytes or 0) < 0:
        return "a Launch with whole numbers of blocks and workspace bytes"
    if not isinstance(value.tiling, Struct | bytes | None) or not isinstance(value.args, tuple | list):
        return "a Launch whose tiling is an asc.Struct or bytes and whose args are a tuple"
    if value.tiling_key is not None and not (_whole([value.tiling_key]) and 0 <= value.tiling_key < 1 << 64):
        return "a Launch whose tiling_key is a whole number of at most 64 bits"
    return None


def _tensor(value: Any, *args: Any) -> str | None:
    is_tensor = isinstance(value, Tensor) and isinstance(value.dtype, DType) and _whole(value.shape)
    return None if is_tensor else "a Tensor(dtype, shape)"


def _shape(value: Any, *args: Any) -> str | None:
    return None if _whole(value) else "a tuple of integers"


def _shapes(value: Any, *args: Any) -> str | None:
    is_list = isinstance(value, list | tuple) and all(map(_whole, value))
    return None if (is_list or _whole(value)) and value != [] else "a list of one shape or more"


def _problem(value: Any, *args: Any) -> str | None:
    is_pair = isinstance(value, tuple) and len(value) == 2 and _whole(value[0]) and isinstance(value[1], Mapping)
    return None if is_pair else "a shape and a dict of attributes"


def _numbers(value: Any, *args: Any) -> str | None:
    is_numeric = isinstance(value, np.ndarray | np.generic | int | float) and np.asarray(value).dtype.kind in "biufV"
    return None if is_numeric else "a numpy array of real numbers"


def _goldens(outputs: Sequence[Output]) -> Expectation:
    """How many there are for a list, and how large each is, is checked where they are compared."""

    def expectation(value: Any, case: Case, *inputs: Any) -> str | None:
        if not outputs:
            return _numbers(value)
        groups = golden_groups(value, case)
        wanted = [
            "None" if group is None else "a list of arrays" if isinstance(group, list) else "an array"
            for group in case.outputs
        ]
        if len(groups) == len(outputs) and all(map(_fits, groups, case.outputs)):
            return None
        parts = ", ".join(f"{what} for {spec.name}" for what, spec in zip(wanted, outputs, strict=True))
        return parts if len(outputs) == 1 else f"a tuple of {parts}"

    return expectation


def _fits(golden: Any, output: Any) -> bool:
    if isinstance(output, list):
        return isinstance(golden, list | tuple) and not any(map(_numbers, golden))
    return output is None or _numbers(golden) is None


def _data(value: Any, rng: Any, tensor: Tensor) -> str | None:
    return None if _numbers(value) is None and np.size(value) == tensor.size else f"an array of {tensor}"


def _arrays_by_name(value: Any, *args: Any) -> str | None:
    is_mapping = isinstance(value, Mapping) and all(isinstance(each, np.ndarray) for each in members(*value.values()))
    return None if is_mapping else "a dict of numpy arrays"
