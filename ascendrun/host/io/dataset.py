"""Making a folder of test data: an operator's inputs and its goldens."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ascendrun.errors import BadInput
from ascendrun.host.io.files import Content, check_outputs, write_files
from ascendrun.host.io.lookup import files_named
from ascendrun.host.io.tensor_files import encode_tensor
from ascendrun.host.plan import Plan
from ascendrun.host.reference import compute_goldens, generate_inputs
from ascendrun.ops import Input
from ascendrun.ops._spec.case import members

INPUT_FOLDER = Path("input")
OUTPUT_FOLDER = Path("output")


def usual_paths(plan: Plan, stem: str) -> list[Path]:
    """Where the file of each output goes, or that of its golden, unless the user says otherwise."""
    names = [stem if plan.has_lone_output else f"{stem}_{output.name}" for output in plan.outputs]
    return [OUTPUT_FOLDER / f"{name}.bin" for name in names]


def write_dataset(plan: Plan, folder: Path, seed: int, force: bool, keep: Sequence[Path] = ()) -> list[Path]:
    """Write the files and return their paths, the goldens last. Those in `keep` are never replaced."""
    operator, input_folder = plan.operator, folder / INPUT_FOLDER
    pairs = zip(operator.inputs, plan.case.inputs, strict=True)
    tensor_paths = [path for spec, group in pairs for path in _input_paths(input_folder, spec, len(members(group)))]
    small_files: dict[Path, Content] = {}
    for name, value in vars(plan.case.attrs).items():
        if stem := operator.all_attributes[name].file:
            small_files[_input_paths(input_folder, Input(name, [stem]), 1)[0]] = [np.float32(value).tobytes()]
    if operator.declaration and operator.declaration.make:
        small_files[input_folder / operator.declaration.file] = [operator.declaration.make(plan.case)]

    golden_paths = [folder / path for path in usual_paths(plan, "golden")]
    paths = [*tensor_paths, *small_files, *golden_paths]
    check_outputs(paths, keep)
    for path in paths:
        if os.path.lexists(path) and not force:
            raise BadInput(f"{path} exists; give --force to replace it")

    inputs = generate_inputs(plan, seed)
    with np.errstate(over="ignore"):
        wide = zip(golden_paths, compute_goldens(plan, inputs), plan.outputs, strict=True)
        goldens = {path: golden.astype(each.tensor.dtype.numpy) for path, golden, each in wide if golden is not None}
    tensors = [*zip(tensor_paths, members(*inputs), strict=True), *goldens.items()]
    write_files({path: encode_tensor(path, array) for path, array in tensors} | small_files)
    return [*tensor_paths, *small_files, *goldens]


def _input_paths(folder: Path, spec: Input, count: int) -> list[Path]:
    """A file left from another case must not become part of this one."""
    paths = [folder / f"{spec.stems[0]}{number if spec.is_list else ''}.bin" for number in range(count)]
    for stem in spec.stems[:1] if count else spec.stems:
        for number, found in files_named(folder, stem, spec).items():
            for other in set(found) - set(paths):
                clash = f"could not choose between it and {paths[number].name}" if number < count else "would read it"
                raise BadInput(f"{other} exists, and a run {clash}; move it away")
    return paths
