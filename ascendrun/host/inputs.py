"""Reading an operator's inputs from files, and holding them to the types and sizes declared for them."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ascendrun import dtypes
from ascendrun.dtypes import Array
from ascendrun.errors import BadInput
from ascendrun.host.files import about, file_size, read_struct_file
from ascendrun.host.lookup import find_files
from ascendrun.host.plan import Plan, Settings, allowed_dtypes, check_dtype, input_shapes, make_plan, plan_for_shape
from ascendrun.host.reference import generate_inputs
from ascendrun.host.tensor_files import StoredTensor, TypeClaim, open_tensor, settle_type, untyped
from ascendrun.ops import Deferred, Input, Operator, Tensor
from ascendrun.ops.case import Shape


class Loaded(NamedTuple):
    plan: Plan
    arrays: list[Array]
    paths: list[Path]  # every file that was read, the tensors' first


class _Declared(NamedTuple):
    path: Path
    claim: TypeClaim
    size: int | None


def load_inputs(operator: Operator, settings: Settings, source: Path, shape: Shape | None = None) -> Loaded:
    """`source` is a folder or a lone input's file. `shape` gives raw files theirs."""
    settings, tensor_paths = read_tensor_attributes(operator, settings)
    settings, scalar_paths = _read_scalar_attributes(operator, settings, source)
    metadata: dict[str, Any] = {}
    paths = find_files(source, operator.inputs) if operator.inputs else []
    stored = [_open(spec, path, metadata) for spec, path in zip(operator.inputs, paths, strict=True)]
    declared = _read_declaration(operator, stored)
    shapes = None if shape is None else input_shapes(operator, settings, shape)

    arrays, tensors = [], []
    for position, claim in enumerate(_settle_types(operator, settings, stored, declared)):
        file = stored[position]
        if declared and declared.size is not None:
            _check_size(file, claim, declared.size, str(declared.path))
        if shapes:
            _check_size(file, claim, math.prod(shapes[position]), "--shape")
        array = file.as_type(claim)
        arrays.append(_reshape(array, shapes[position], file.path) if shapes else array)
        tensors.append(Tensor(claim.dtype, arrays[-1].shape, str(file.path)))
    paths += [*([declared.path] if declared else []), *tensor_paths, *scalar_paths]
    plan = make_plan(operator, settings, tensors, metadata)
    for position, file in enumerate(stored):
        if file.load:
            with about(file.path):
                arrays[position] = file.load().reshape(tensors[position].shape)
    return Loaded(plan, arrays, paths)


def random_inputs(operator: Operator, settings: Settings, shape: Shape, seed: int) -> Loaded:
    """The data that `gen` would write, with no file."""
    settings, paths = read_tensor_attributes(operator, settings)
    plan = plan_for_shape(operator, settings, shape)
    return Loaded(plan, generate_inputs(plan, seed), paths)


def _open(spec: Input, path: Path, metadata: dict[str, Any]) -> StoredTensor:
    reader = spec.readers.get(path.suffix.lower())
    if reader is None:
        return open_tensor(path)
    file_size(path)
    with about(path):
        array, learnt = reader(path)
    metadata.update(learnt)
    if isinstance(array, Deferred):
        return StoredTensor(path, np.broadcast_to(np.zeros((), array.dtype.numpy), array.shape), load=array.load)
    return StoredTensor(path, array)


def _read_declaration(operator: Operator, stored: Sequence[StoredTensor]) -> _Declared | None:
    declaration = operator.declaration
    if not declaration or not stored or (declaration.raw_only and not any(file.raw for file in stored)):
        return None
    path = stored[0].path.parent / declaration.file
    if not os.path.lexists(path):
        return None
    data = read_struct_file(path)
    with about(path):
        declared = declaration.parse(data)
    return None if declared is None else _Declared(path, TypeClaim(declared[0], str(path)), declared[1])


def _settle_types(
    operator: Operator, settings: Settings, stored: Sequence[StoredTensor], declared: _Declared | None
) -> list[TypeClaim]:
    """Each input's type. Nothing is guessed: raw files need a claim, unless only one type is possible."""
    followers = [file for spec, file in zip(operator.inputs, stored, strict=True) if spec.dtype is None]
    option = TypeClaim(settings.dtype, "--dtype") if settings.dtype else None
    claim = settle_type([option, declared.claim if declared else None], followers)
    allowed = allowed_dtypes(operator, settings)
    if claim:
        check_dtype(operator, settings, *claim)
    elif followers and len(allowed) > 1:
        raise untyped(followers[0])
    else:
        claim = TypeClaim(allowed[0], operator.name)
    return [TypeClaim(spec.dtype, operator.name) if spec.dtype else claim for spec in operator.inputs]


def _check_size(file: StoredTensor, claim: TypeClaim, elements: int, source: str) -> None:
    if not file.raw:
        file.as_type(claim)  # a wrong type explains a wrong size, so it is reported first
    expected = elements * claim.dtype.itemsize
    if file.array.nbytes != expected:
        raise BadInput(
            f"{file.path} has {file.array.nbytes} bytes of data, but {source} declares "
            f"{elements} {claim.dtype.short_name} elements, which are {expected} bytes"
        )


def _reshape(array: Array, shape: Shape, path: Path) -> Array:
    if array.ndim > 1 and array.shape != shape:
        raise BadInput(f"--shape says {list(shape)}, but {path} is {list(array.shape)}")
    return array.reshape(shape)


def read_tensor_attributes(operator: Operator, settings: Settings) -> tuple[Settings, list[Path]]:
    """The settings with arrays in place of the attributes that name files, and those files."""
    values, paths = dict(settings.attributes), []
    for name, attribute in operator.all_attributes.items():
        value = values.get(name)
        if attribute.or_tensor and isinstance(value, str) and value not in attribute.choices:
            if attribute.choices and not os.path.lexists(value):
                raise BadInput(f"{attribute.option} {value} is neither a file nor {', '.join(attribute.choices)}")
            paths.append(Path(value))
            values[name] = open_tensor(Path(value)).as_type(TypeClaim(dtypes.float32, attribute.option))
    return settings._replace(attributes=values), paths


def _read_scalar_attributes(operator: Operator, settings: Settings, folder: Path) -> tuple[Settings, list[Path]]:
    attributes = [attribute for attribute in operator.all_attributes.values() if attribute.file]
    if not attributes or any(attribute.name in settings.attributes for attribute in attributes):
        return settings, []
    try:
        paths = find_files(folder, [Input(attribute.name, [attribute.file]) for attribute in attributes])
    except BadInput as error:
        raise BadInput(f"{error}; or give {', '.join(attribute.option for attribute in attributes)}") from None
    values, claim = dict(settings.attributes), TypeClaim(dtypes.float32, operator.name)
    for attribute, path in zip(attributes, paths, strict=True):
        file = open_tensor(path)
        _check_size(file, claim, 1, operator.name)
        values[attribute.name] = file.as_type(claim).item()
    return settings._replace(attributes=values), paths
