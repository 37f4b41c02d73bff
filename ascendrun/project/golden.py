"""A project's own golden as its reference, called as the vendor's test kit calls it."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from ascendrun.dtypes import Array
from ascendrun.errors import AscendrunError
from ascendrun.host.reference import Reference, UnusableReference
from ascendrun.ops import Case, Operator, Output, Tensor, Tolerance, default_tolerance
from ascendrun.ops._loading.validate import BrokenOperator
from ascendrun.ops._spec.case import Group, map_group, members
from ascendrun.project.columns import Column
from ascendrun.project.golden_files import Hook, OwnHooks, find_hooks, golden_file
from ascendrun.project.operator import LoadedOperator
from ascendrun.project.reference import UsersReference, accepted, ignorable_attributes
from ascendrun.project.reference_results import checked_results, flattened, real_array

_KNOWN_PACKAGES = {"ttk": "ttk, the vendor's test kit", "torch_npu": "torch_npu, and so a real chip"}
_DECLARED_CLOSE = ("isclose", "close", "mix_tolerance", "mixed")


def with_own_reference(loaded: LoadedOperator) -> Operator:
    """Without one if the project has no golden. What is wrong with a golden is only said once it is needed."""
    operator = loaded.operator
    if (path := golden_file(loaded.project)) is None:
        return operator
    name = os.path.relpath(path, loaded.project.folder)
    try:
        hooks = find_hooks(path, loaded.definition)
    except AscendrunError as error:
        return operator._replace(golden=_Refusing(name, error))
    if declared := hooks.tolerance:
        outputs = enumerate(operator.outputs)
        operator = operator._replace(outputs=[_with_tolerance(spec, at, declared) for at, spec in outputs])
    return operator._replace(golden=_OwnReference(name, loaded, hooks))


class _Refusing(Reference):
    def __init__(self, name: str, error: AscendrunError) -> None:
        self.name, self._error = name, error

    def __call__(self, case: Case, *inputs: Group[Array]) -> Any:
        raise self._error


class _OwnReference(Reference):
    def __init__(self, name: str, loaded: LoadedOperator, hooks: OwnHooks) -> None:
        self.name, self._loaded, self._operator, self._hooks = name, loaded, loaded.operator, hooks

    def __call__(self, case: Case, *inputs: Group[Array]) -> Any:
        hook = self._hooks.golden
        with _naming_missing_packages():
            if not self._hooks.is_registered:
                return UsersReference(self._operator, self.name, *hook, torch=False)(case, *inputs)
            keywords = self._keywords(hook, case, {"testcase_name": self._operator.name})
            returned = hook.file.call(hook.name, [map_group(_copy, group) for group in inputs], keywords)
        # The kit flattens the results, and judges as many as there are both results and outputs.
        return tuple(checked_results(_regrouped(returned, case.outputs), self._operator, case, _caller(hook)))

    def fit_inputs(self, case: Case, inputs: list[Group[Array]], seed: int) -> list[Group[Array]]:
        if (hook := self._hooks.inputs) is None:
            return inputs
        given = [map_group(_copy, group) for group in inputs]
        keywords = {"testcase_name": f"seed_{seed}", "input_ranges": _each(_range_of, inputs)}
        try:
            with _naming_missing_packages():
                hook.file.function(hook.name)
                _seed_generators(seed)
                returned = hook.file.call(hook.name, given, self._keywords(hook, case, keywords))
        except UnusableReference as error:
            print(f"warning: the inputs are plain random ones, as {error}", file=sys.stderr)
            return inputs
        # One that returns nothing has changed its arguments.
        groups = given if returned is None else _regrouped(returned, inputs)
        triples = zip(self._operator.inputs, groups, case.inputs, inputs, strict=True)
        # The tiling has seen the values of some, so those must stay.
        return [
            drawn if spec.value_dependent else _as_input(made, tensors, spec.name, _caller(hook))
            for spec, made, tensors, drawn in triples
        ]

    def _keywords(self, hook: Hook, case: Case, more: Mapping[str, Any]) -> dict[str, Any]:
        values = self._loaded.problem(case, [[] for _ in case.outputs]).attributes
        pairs = zip(self._loaded.definition.attributes, values, strict=True)
        attributes = {each.name: list(x) if isinstance(x, tuple) else x for each, x in pairs if x is not None}
        context = {**_context(case, self._loaded.column_of(case)), **more}
        optional = {*context, *ignorable_attributes(self._operator, case)}
        return accepted(hook.file.function(hook.name), context | attributes, optional)


def _context(case: Case, column: Column) -> dict[str, Any]:
    """What the kit tells every hook."""
    family = "Ascend910_93" if case.soc.name.startswith("Ascend910_93") else "Ascend910B"
    context: dict[str, Any] = {"full_soc_version": case.soc.name, "short_soc_version": family}
    formats, inputs = tuple(each.removeprefix("FORMAT_") for each in column.formats), len(case.inputs)
    for side, tensors, own in (("input", case.inputs, formats[:inputs]), ("output", case.outputs, formats[inputs:])):
        context[f"{side}_dtypes"] = _each(lambda tensor: tensor.dtype.name, tensors)
        context[f"{side}_ori_shapes"] = _each(lambda tensor: tensor.shape, tensors)
        context[f"{side}_formats"] = context[f"{side}_ori_formats"] = own
    return context


def _each(function: Callable[[Any], Any], groups: Sequence[Group[Any]]) -> tuple[Any, ...]:
    mapped = (map_group(function, group) for group in groups)
    return tuple(tuple(group) if isinstance(group, list) else group for group in mapped)


def _copy(array: Array) -> Array:
    """The kit has no tensors of rank 0."""
    return np.array(array, ndmin=1)


def _range_of(array: Array) -> tuple[float | None, float | None]:
    finite = (values := array.astype(np.float64))[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if finite.size else (None, None)


def _seed_generators(seed: int) -> None:
    np.random.seed(seed % 2**32)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed % 2**32)


def _regrouped(returned: Any, like: Sequence[Group[Any]]) -> list[Any]:
    """An absent tensor has a place too. Those for which nothing remains get None."""
    items = iter(flattened(returned))
    return [list(islice(items, len(each))) or None if isinstance(each, list) else next(items, None) for each in like]


def _as_input(made: Any, tensors: Group[Tensor], name: str, caller: str) -> Group[Array]:
    if isinstance(tensors, list):
        if len(made or ()) != len(tensors):
            raise BrokenOperator(f"{caller} returns {len(made or ())} tensors for the list {name}, not {len(tensors)}")
        return members(*(_as_input(*pair, name, caller) for pair in zip(made, tensors, strict=True)))
    if tensors is None:
        return None
    if (array := real_array(made, name, caller)).size != tensors.size:
        raise BrokenOperator(f"{caller} returns the shape {list(array.shape)} for {name}, which is {tensors}")
    return np.ascontiguousarray(array, tensors.dtype.numpy).reshape(tensors.shape)


def _caller(hook: Hook) -> str:
    return f"{hook.file.place(hook.name)}: {hook.name}"


@contextmanager
def _naming_missing_packages() -> Iterator[None]:
    try:
        yield
    except BrokenOperator as error:
        if not isinstance(cause := error.__cause__, ModuleNotFoundError) or not cause.name:
            raise
        place, package = str(error).partition(": ModuleNotFoundError")[0], cause.name.partition(".")[0]
        needed = _KNOWN_PACKAGES.get(package, f"{cause.name}, which is not installed")
        raise UnusableReference(f"{place} needs {needed}") from None


def _with_tolerance(spec: Output, position: int, table: Hook) -> Output:
    return spec._replace(tolerance=partial(_declared_tolerance, table, position))


def _declared_tolerance(table: Hook, position: int, case: Case, golden: Array) -> Tolerance:
    """Standards that judge by statistics, or against another device, leave the type's own bounds."""
    dtype = members(case.outputs[position])[0].dtype
    usual = default_tolerance(dtype)
    try:
        with _naming_missing_packages():
            declared = dict(table.file.value(table.name).get(dtype.name, {}))
        standard = str(declared.get("standard", "")).lower()
        if standard == "quant" and dtype.is_int():
            return Tolerance(atol=1)
        if standard in ("binary_equal", "binary", "bin") or not dtype.is_float():
            return Tolerance()
        if standard in _DECLARED_CLOSE:
            return Tolerance(float(declared.get("rtol", usual.rtol)), float(declared.get("atol", usual.atol)))
        return usual._replace(rtol=float(declared.get("threshold", usual.rtol)))
    except (AttributeError, TypeError, ValueError):
        raise BrokenOperator(f"{table.file.path}: {table.name} must give each type a dict of its standard") from None
