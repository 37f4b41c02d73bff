"""Holding a user's operator to the form, so that a mistake in it is a message with a file and a line."""

import inspect
import os
import sysconfig
from collections.abc import Callable, Mapping, Sequence
from traceback import walk_tb
from typing import Any

import numpy as np

from ascendrun.dtypes import DType
from ascendrun.errors import AscendrunError, BadInput, is_debugger_quit
from ascendrun.lang import JitFunction, Struct
from ascendrun.ops.case import Case, Launch, Layout, Tensor
from ascendrun.ops.defaults import Tolerance
from ascendrun.ops.form import Attribute, Declaration, Export, Input, Kernel, Operator, Sweep

_PACKAGE = os.path.dirname(os.path.dirname(__file__))

# Given what a function returned and its arguments, says what it should have returned, if not that.
Expectation = Callable[..., str | None]


class BrokenOperator(BadInput):
    """A mistake in an operator's own code, as opposed to its refusing a case."""


def explain(error: BaseException, fallback: str) -> BrokenOperator:
    """The error, at the innermost line of the user's code."""
    if isinstance(error, SyntaxError) and error.filename:
        return BrokenOperator(f"{error.filename}:{error.lineno}: {type(error).__name__}: {error.msg}")
    libraries = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    not_the_users = ("<", *(os.path.join(folder, "") for folder in (_PACKAGE, *libraries)))
    places = [(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
    place = next((f"{file}:{line}" for file, line in reversed(places) if not file.startswith(not_the_users)), fallback)
    what = str(error) if isinstance(error, AscendrunError) else f"{type(error).__name__}: {error}"
    return BrokenOperator(f"{place}: {what}")


def guarded(operator: Operator, file: str) -> Operator:
    """The same operator, checked now as far as it can be, and with its functions checked as they are called."""
    guard = _Guard(file)
    guard.require(isinstance(operator.name, str) and bool(operator.name), "name must be a string that is not empty")
    guard.sequence(operator.inputs, Input, "inputs")
    guard.sequence(operator.kernels, Kernel, "kernels", may_be_empty=False)
    guard.sequence(operator.exports, Export, "exports")
    guard.sequence(operator.dtypes, DType, "dtypes", may_be_empty=False)
    guard.attributes(operator.attributes)
    guard.require(isinstance(operator.declaration, Declaration | None), "declaration must be a Declaration")
    guard.require(operator.golden is not None, "golden is missing")
    checked: Operator = guard.functions(
        operator,
        golden=_numbers,
        output=_tensor,
        prepare=_arrays_by_name,
        tolerance=_an(Tolerance),
        summary=_an(str),
    )
    return checked._replace(
        inputs=[guard.input(spec) for spec in operator.inputs],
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
        names = [item.name for item in items]
        for name in names:
            self.require(isinstance(name, str), f"one of the {field} has {_brief(name)} for a name")
            self.require(names.count(name) == 1, f"two of the {field} are called {name}")

    def attributes(self, attributes: Sequence[Attribute]) -> None:
        self.sequence(attributes, Attribute, "attributes")
        for each in attributes:
            kind = each.kind or (str if each.default is None else type(each.default))
            self.require(each.name.isidentifier(), f"the attribute name {each.name!r} is not a Python name")
            self.require(kind in (int, float, str, bool), f"the attribute {each.name} must be int, float, str or bool")

    def input(self, spec: Input) -> Input:
        self.require(isinstance(spec.dtype, DType | None), f"the dtype of {spec.name} must be like asc.float32")
        self.require(not isinstance(spec.files, str), f"the files of {spec.name} must be a list of names")
        readers = {suffix: self.function(reader, "reader", None) for suffix, reader in spec.readers.items()}
        checked: Input = self.functions(spec, shape=_shape, generate=_data)
        return checked._replace(readers=readers)

    def kernel(self, kernel: Kernel, operator: Operator) -> Kernel:
        is_kernel = hasattr(kernel.entry, "parameter_names")
        self.require(is_kernel, f"a Kernel's entry must be an @asc.jit function or a CppKernel: {_brief(kernel.entry)}")
        self.require(kernel.tiling is not None, "a Kernel's tiling is missing")
        self.sequence(kernel.dtypes, DType, "a Kernel's dtypes")
        self.attributes(kernel.attributes)

        def launches(value: Any, case: Case) -> str | None:
            for launch in value if isinstance(value, list) and value else [value]:
                if problem := _launch(launch):
                    return problem
                if isinstance(kernel.entry, JitFunction) and operator.prepare is None:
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


def _check_parameters(entry: JitFunction, operator: Operator, launch: Launch) -> None:
    passed = [*(spec.name for spec in operator.inputs), "the output"]
    passed += ["the workspace"] * (launch.workspace_bytes is not None) + ["the tiling"] * (launch.tiling is not None)
    passed += map(_brief, launch.args)
    try:
        inspect.signature(entry.function).bind(*passed)
    except TypeError:
        raise BrokenOperator(
            f"{_place_of(entry.function)}: {entry.kernel.name} takes ({', '.join(entry.parameter_names)}), "
            f"but is launched with ({', '.join(passed)})"
        ) from None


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
    if not isinstance(value.tiling, Struct | None) or not isinstance(value.args, tuple | list):
        return "a Launch whose tiling is an asc.Struct and whose args are a tuple"
    return None


def _tensor(value: Any, *args: Any) -> str | None:
    is_tensor = isinstance(value, Tensor) and isinstance(value.dtype, DType) and _whole(value.shape)
    return None if is_tensor else "a Tensor(dtype, shape)"


def _shape(value: Any, *args: Any) -> str | None:
    return None if _whole(value) else "a tuple of integers"


def _problem(value: Any, *args: Any) -> str | None:
    is_pair = isinstance(value, tuple) and len(value) == 2 and _whole(value[0]) and isinstance(value[1], Mapping)
    return None if is_pair else "a shape and a dict of attributes"


def _numbers(value: Any, *args: Any) -> str | None:
    is_numeric = isinstance(value, np.ndarray | np.generic | int | float) and np.asarray(value).dtype.kind in "biufV"
    return None if is_numeric else "a numpy array of real numbers"


def _data(value: Any, rng: Any, tensor: Tensor) -> str | None:
    return None if _numbers(value) is None and np.size(value) == tensor.size else f"an array of {tensor}"


def _arrays_by_name(value: Any, *args: Any) -> str | None:
    is_mapping = isinstance(value, Mapping) and all(isinstance(array, np.ndarray) for array in value.values())
    return None if is_mapping else "a dict of numpy arrays"
