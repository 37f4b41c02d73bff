"""Reading an operator's inputs from files, and holding them to the types and sizes declared for them."""

import math
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ascendrun import dtypes
from ascendrun.dtypes import Array, DType
from ascendrun.errors import BadInput
from ascendrun.host.element_types import Candidates
from ascendrun.host.io.files import about, file_size, read_struct_file
from ascendrun.host.io.lookup import ANY_SUFFIX, TENSOR_SUFFIXES, find_files, first_stem
from ascendrun.host.io.tensor_files import (
    ARCHIVES,
    StoredTensor,
    TypeClaim,
    open_tensor,
    settle_type,
    suffix_by_content,
    untyped,
)
from ascendrun.host.plan import Plan, make_plan, plan_for_shapes
from ascendrun.host.reference import generate_inputs
from ascendrun.host.settings import Settings, derived_shapes, given_shapes
from ascendrun.ops import Deferred, Input, Operator, Tensor
from ascendrun.ops._spec.case import Group, Shape, map_group
from ascendrun.ops._spec.signature import as_group


class Loaded(NamedTuple):
    plan: Plan
    arrays: list[Group[Array]]
    paths: list[Path]  # every file that was read, the tensors' first


class _Declared(NamedTuple):
    path: Path
    claim: TypeClaim
    size: int | None


def load_inputs(operator: Operator, settings: Settings, *sources: Path) -> Loaded:
    """`sources` are a folder, or the inputs' files in turn."""
    settings, tensor_paths = read_tensor_attributes(operator, settings)
    settings, scalar_paths = _read_scalar_attributes(operator, settings, sources)
    metadata: dict[str, Any] = {}
    found = find_files(sources, operator.inputs) if operator.inputs else []
    stored = [
        [_open(spec, path, metadata) for path in paths] for spec, paths in zip(operator.inputs, found, strict=True)
    ]
    files = [file for each in stored for file in each]
    # A tiling file beside files that were named may belong to others, so it is asked only for want of a type.
    needs_type = settings.dtype is None and all(file.raw for file in files)
    declared = _read_declaration(operator, files) if len(sources) == 1 or needs_type else None

    groups: list[Group[StoredTensor]] = []
    tensors: list[Group[Tensor]] = []
    claims = _settle_types(operator, settings, stored, declared)
    for spec, each, claim in zip(operator.inputs, stored, claims, strict=True):
        shapes = _shapes_of_files(operator, settings, spec, each, claim)
        settled = [_settle(file, claim, shape, declared) for file, shape in zip(each, shapes, strict=True)]
        groups.append(as_group(spec, settled))
        tensors.append(as_group(spec, [Tensor(claim.dtype, file.array.shape, str(file.path)) for file in settled]))

    @cache
    def value_of(position: int) -> Group[Array]:
        return map_group(_decode, groups[position])

    plan = make_plan(operator, settings, tensors, value_of, metadata)
    paths = [*(file.path for file in files), *([declared.path] if declared else []), *tensor_paths, *scalar_paths]
    return Loaded(plan, [value_of(position) for position in range(len(groups))], paths)


def random_inputs(operator: Operator, settings: Settings, seed: int) -> Loaded:
    """The data that `gen` would write, with no file."""
    settings, paths = read_tensor_attributes(operator, settings)
    plan = plan_for_shapes(operator, settings, seed)
    return Loaded(plan, generate_inputs(plan, seed), paths)


def _shapes_of_files(
    operator: Operator, settings: Settings, spec: Input, files: Sequence[StoredTensor], claim: TypeClaim
) -> Sequence[Shape | None]:
    shapes = given_shapes(operator, settings, spec)
    if not shapes and spec.optional and files and settings.shape is not None:
        # The bare --shape does not bind an optional input, but gives a flat file of that size its axes.
        shape = derived_shapes(operator, settings, spec, settings.shape)[0]
        size = math.prod(shape) * claim.dtype.itemsize
        return [shape if file.array.ndim == 1 and file.array.nbytes == size else None for file in files]
    if not shapes:
        return [None] * len(files)
    if len(shapes) == 1 and spec.name not in settings.tensor_shapes:
        return [shapes[0]] * len(files)
    if not files:
        raise BadInput(f"--shape gives {spec.name} a shape, but there is no {first_stem(spec, spec.stems[0])} to read")
    if len(shapes) != len(files):
        names = ", ".join(file.path.name for file in files)
        raise BadInput(f"the list {spec.name} has {len(files)} files ({names}), but --shape gives it {len(shapes)}")
    return shapes


def _settle(file: StoredTensor, claim: TypeClaim, shape: Shape | None, declared: _Declared | None) -> StoredTensor:
    """The file with its final type and shape."""
    if declared and declared.size is not None:
        _check_size(file, claim, declared.size, str(declared.path))
    if shape is not None:
        _check_size(file, claim, math.prod(shape), "--shape")
    array = file.as_type(claim)
    return file._replace(array=array if shape is None else _reshape(array, shape, file.path), raw=False)


def _decode(file: StoredTensor) -> Array:
    with about(file.path):
        return file.load().reshape(file.array.shape) if file.load else file.array


def _open(spec: Input, path: Path, metadata: dict[str, Any]) -> StoredTensor:
    file_size(path)
    suffix = path.suffix.lower()
    if suffix not in spec.readers:
        suffix = suffix_by_content(path) or suffix
    is_tensor = suffix in (*TENSOR_SUFFIXES, *ARCHIVES)
    reader = spec.readers.get(suffix, None if is_tensor else spec.readers.get(ANY_SUFFIX))
    if reader is None:
        return open_tensor(path)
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
    operator: Operator, settings: Settings, stored: Sequence[Sequence[StoredTensor]], declared: _Declared | None
) -> list[TypeClaim]:
    """Each input's type. Nothing is guessed: raw files need a claim, unless only one type is possible."""
    candidates = Candidates.of(operator, settings)
    files = [(spec, file) for spec, each in zip(operator.inputs, stored, strict=True) for file in each]
    option = TypeClaim(settings.dtype, "--dtype") if settings.dtype else None
    followers = [file for spec, file in files if spec.dtype is None and not settings.tensor_types]
    claim = settle_type([option, declared.claim if declared else None], followers)
    if claim:
        candidates = candidates.narrow(None, claim.dtype, str(claim))
    for spec, file in files:
        # With one type left, reading the file as that type says whether it fits, be it bf16 saved as int16.
        if file.claim and len(candidates.options(spec.name)) > 1:
            candidates = candidates.narrow(spec.name, file.claim.dtype, str(file.claim))
    for spec, file in files:
        if len(candidates.options(spec.name)) > 1:
            raise untyped(file, "" if spec.dtype is None else spec.name)

    def source(spec: Input) -> str:
        if spec.name in settings.tensor_types:
            return "--dtype"
        if claim and spec.dtype is None:
            return claim.source
        is_fixed = isinstance(spec.dtype, DType) or not candidates.reasons
        return operator.name if is_fixed else f"{operator.name}, when {' and '.join(candidates.reasons)},"

    return [TypeClaim(candidates.options(spec.name)[0], source(spec)) for spec in operator.inputs]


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


def _read_scalar_attributes(
    operator: Operator, settings: Settings, sources: Sequence[Path]
) -> tuple[Settings, list[Path]]:
    attributes = [attribute for attribute in operator.all_attributes.values() if attribute.file]
    if not attributes or any(attribute.name in settings.attributes for attribute in attributes):
        return settings, []
    try:
        found = find_files(
            sources if not operator.inputs or sources[0].is_dir() else [sources[0].parent],
            [Input(attribute.name, [attribute.file]) for attribute in attributes],
        )
    except BadInput as error:
        raise BadInput(f"{error}; or give {', '.join(attribute.option for attribute in attributes)}") from None
    paths = [path for [path] in found]
    values, claim = dict(settings.attributes), TypeClaim(dtypes.float32, operator.name)
    for attribute, path in zip(attributes, paths, strict=True):
        file = open_tensor(path)
        _check_size(file, claim, 1, operator.name)
        values[attribute.name] = file.as_type(claim).item()
    return settings._replace(attributes=values), paths
