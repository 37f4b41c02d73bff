"""`--reference FILE.py[:FUNCTION]`: a user's function in place of an operator's golden."""

import importlib
import importlib.util
import inspect
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ascendrun.dtypes import Array
from ascendrun.errors import BadInput
from ascendrun.host.reference import Reference
from ascendrun.ops import Case, Operator
from ascendrun.ops._spec.case import Group, map_group
from ascendrun.ops._spec.signature import golden_groups
from ascendrun.project.reference_file import ReferenceFile
from ascendrun.project.reference_results import checked_results
from ascendrun.runtime.arrays import as_torch
from ascendrun.runtime.isolate import building

DEFAULT_FUNCTION = "golden"


def with_reference(operator: Operator, spec: str, torch: bool) -> Operator:
    """What can be checked without running the file is checked now."""
    path, colon, function = spec.rpartition(":")
    if not colon or function.lower().endswith(".py") or "/" in function:
        path, function = spec, DEFAULT_FUNCTION
    if not Path(path).is_file():
        raise BadInput(f"--reference {path}: {'it is a folder' if Path(path).is_dir() else 'no such file'}")
    if not path.lower().endswith(".py") or not all(part.isidentifier() for part in function.split(".")):
        raise BadInput(f"--reference takes FILE.py or FILE.py:FUNCTION, not {spec}")
    file = ReferenceFile(Path(path))
    if not file.may_define(function.partition(".")[0]):
        raise BadInput(f"{file.lacks(function)}. Name one with --reference {path}:FUNCTION")
    if torch and importlib.util.find_spec("torch") is None:
        raise BadInput("--torch needs PyTorch, which is not installed: pip install torch")
    return operator._replace(golden=UsersReference(operator, spec, file, function, torch))


def accepted(function: Callable[..., Any], keywords: Mapping[str, Any], optional: Collection[str]) -> dict[str, Any]:
    """The keywords, less the optional ones that the function has no parameter for."""
    try:
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):  # a function written in C
        parameters = inspect.Signature().parameters
    if any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        return dict(keywords)
    return {name: value for name, value in keywords.items() if name in parameters or name not in optional}


def ignorable_attributes(operator: Operator, case: Case) -> set[str]:
    """A reference need not know an attribute that has its default, or one that only tunes a kernel."""
    own, values = {each.name: each.default for each in operator.attributes}, vars(case.attrs)
    return {name for name, value in values.items() if name not in own or np.array_equal(value, own[name])}


class UsersReference(Reference):
    is_foreign = True

    def __init__(self, operator: Operator, name: str, file: ReferenceFile, function: str, torch: bool) -> None:
        self.name = name
        self._operator = operator
        self._file = file
        self._function = function
        self._torch = torch

    def __call__(self, case: Case, *inputs: Group[Array]) -> Any:
        file, function = self._file, self._function
        attributes = {
            name: self._given(value) if isinstance(value, np.ndarray) else value
            for name, value in vars(case.attrs).items()
        }
        keywords = accepted(file.function(function), attributes, ignorable_attributes(self._operator, case))
        returned = file.call(function, [map_group(self._given, group) for group in inputs], keywords)
        caller = f"{file.place(function)}: {function}"
        results = checked_results(golden_groups(returned, case), self._operator, case, caller)
        return tuple(results) if self._operator.outputs else results[0]

    def fit_inputs(self, case: Case, inputs: list[Group[Array]], seed: int) -> list[Group[Array]]:
        """What makes a project's inputs valid does so whatever judges the results."""
        replaced = self._operator.golden
        return replaced.fit_inputs(case, inputs, seed) if isinstance(replaced, Reference) else inputs

    def _given(self, array: Array) -> Any:
        """A copy, which the function is free to change."""
        if not self._torch:
            return array.copy()
        try:
            with building():
                importlib.import_module("torch")
            return as_torch(array.copy())
        except (ImportError, OSError, TypeError) as error:
            raise BadInput(f"--torch: {error}") from None
