"""The whole host program: read the files, tile, run on the device, write the output, compare it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ascendrun.dtypes import Array
from ascendrun.errors import BadInput
from ascendrun.host.compare import Comparison
from ascendrun.host.io.dataset import usual_paths
from ascendrun.host.io.files import STANDARD_OUTPUT, Content, about, check_outputs, read_struct_file, write_files
from ascendrun.host.io.inputs import load_inputs, random_inputs
from ascendrun.host.io.tensor_files import TypeClaim, encode_tensor, open_tensor
from ascendrun.host.plan import Plan, replay_tiling
from ascendrun.host.reference import compare_with_golden, compare_with_reference
from ascendrun.host.settings import Settings
from ascendrun.ops import Operator

# By the name of an output or of one tensor of a list; under None, the first output's.
NamedFiles = Mapping[str | None, Path]


class Files(NamedTuple):
    """The files that the user named."""

    sources: Sequence[Path]  # a folder, or a file for each input
    outputs: NamedFiles
    goldens: NamedFiles
    tiling: Path | None = None
    exports: Mapping[str, Path] = {}  # by the export's name
    trace: Path | None = None


class Program:
    """One run from files to files. Whatever can be refused is refused on construction."""

    def __init__(self, operator: Operator, settings: Settings, files: Files, seed: int | None = None) -> None:
        """With a seed, random inputs take the place of the files."""
        self.files = files
        loaded = (
            load_inputs(operator, settings, *files.sources) if seed is None else random_inputs(operator, settings, seed)
        )
        self.plan: Plan = loaded.plan
        self.inputs = loaded.arrays
        self.paths_read = loaded.paths
        if files.tiling:
            data = read_struct_file(files.tiling)
            with about(files.tiling):
                self.plan = replay_tiling(self.plan, data, settings.blocks)
            self.paths_read.append(files.tiling)

        outputs, chosen = self.plan.outputs, _by_tensor(self.plan, files.outputs, "-o")
        usual = zip(outputs, usual_paths(self.plan, "output"), strict=True)
        self.output_paths = [chosen.get(output.name, path) for output, path in usual]
        self.golden_paths = _by_tensor(self.plan, files.goldens, "--golden")
        self._goldens = {
            name: open_tensor(self.golden_paths[name]).as_type(TypeClaim(tensor.dtype, tensor.label))
            for name, _, tensor in outputs
            if name in self.golden_paths
        }
        self._exports = [(each, files.exports[each.name]) for each in operator.exports if each.name in files.exports]
        for export, path in self._exports:
            export.check(path)
        written = [*self.output_paths, *files.exports.values(), *([files.trace] if files.trace else [])]
        check_outputs(written, [*self.paths_read, *self.golden_paths.values()])

    def write(self, results: Sequence[Array]) -> None:
        pairs = zip(self.output_paths, results, strict=True)
        contents: dict[Path, Content] = {path: encode_tensor(path, result) for path, result in pairs}
        for export, path in self._exports:
            contents[path] = [export.render(self.plan.case, results[0], path)]
        write_files(contents)

    def compare(self, results: Sequence[Array]) -> dict[str, Comparison]:
        """By name: the outputs that have a golden file, or if none has, every one with the operator's reference."""
        if not self._goldens:
            return compare_with_reference(self.plan, self.inputs, results)
        return {
            output.name: compare_with_golden(self.plan, output, result, self._goldens[output.name])
            for output, result in zip(self.plan.outputs, results, strict=True)
            if output.name in self._goldens
        }


def _by_tensor(plan: Plan, files: NamedFiles, option: str) -> dict[str, Path]:
    """The tensors of a list that is named as a whole get their numbers before the file's extension."""
    outputs, found = plan.outputs, {}
    for given, path in files.items():
        name = given or outputs[0].spec.name
        listed = [each.name for each in outputs if each.spec.is_list and each.spec.name == name]
        if listed and path == STANDARD_OUTPUT:
            raise BadInput(f"{name} is a list, and - takes one tensor; write {option} {listed[0]}=-")
        paths = {each: path.with_stem(f"{path.stem}{number}") for number, each in enumerate(listed)} or {name: path}
        for each in paths:
            if each not in (output.name for output in outputs):
                present = ", ".join(output.name for output in outputs)
                raise BadInput(f"{option} names {each}, but the outputs of this case are {present}")
            if each in found:
                raise BadInput(f"{option} gives two files for {each}")
            found[each] = paths[each]
    return found
