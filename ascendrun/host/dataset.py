"""Making a folder of test data: an operator's inputs and its golden."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ascendrun.errors import BadInput
from ascendrun.host.files import Content, check_outputs, write_files
from ascendrun.host.lookup import files_named
from ascendrun.host.plan import Plan
from ascendrun.host.reference import compute_golden, generate_inputs
from ascendrun.host.tensor_files import encode_tensor
from ascendrun.ops import Input

INPUT_FOLDER = Path("input")
GOLDEN_FILE = Path("output/golden.bin")


def write_dataset(plan: Plan, folder: Path, seed: int, force: bool, keep: Sequence[Path] = ()) -> list[Path]:
    """Write the files and return their paths. Those in `keep` are never replaced."""
    operator, input_folder = plan.operator, folder / INPUT_FOLDER
    tensor_paths = [_input_path(input_folder, spec) for spec in operator.inputs]
    small_files: dict[Path, Content] = {}
    for name, value in vars(plan.case.attrs).items():
        if stem := operator.all_attributes[name].file:
            small_files[_input_path(input_folder, Input(name, [stem]))] = [np.float32(value).tobytes()]
    if operator.declaration and operator.declaration.make:
        small_files[input_folder / operator.declaration.file] = [operator.declaration.make(plan.case)]

    paths = [*tensor_paths, *small_files, folder / GOLDEN_FILE]
    check_outputs(paths, keep)
    for path in paths:
        if os.path.lexists(path) and not force:
            raise BadInput(f"{path} exists; give --force to replace it")

    inputs = generate_inputs(plan, seed)
    with np.errstate(over="ignore"):
        golden = compute_golden(plan, inputs).astype(plan.output.dtype.numpy, copy=False)
    tensors = zip([*tensor_paths, folder / GOLDEN_FILE], [*inputs, golden], strict=True)
    write_files({path: encode_tensor(path, array) for path, array in tensors} | small_files)
    return paths


def _input_path(folder: Path, spec: Input) -> Path:
    path = folder / f"{spec.stems[0]}.bin"
    for other in files_named(folder, spec.stems[0], spec):
        if other != path:
            raise BadInput(f"{other} exists, and a run could not choose between it and {path.name}; move it away")
    return path
