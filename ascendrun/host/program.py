"""The whole host program: read the files, tile, run on the device, write the output, compare it."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ascendrun.dtypes import Array
from ascendrun.host.compare import Comparison
from ascendrun.host.files import Content, about, check_outputs, read_struct_file, write_files
from ascendrun.host.inputs import load_inputs, random_inputs
from ascendrun.host.plan import Plan, Settings, replay_tiling
from ascendrun.host.reference import compare_with_golden, compare_with_reference
from ascendrun.host.tensor_files import TypeClaim, encode_tensor, open_tensor
from ascendrun.ops import Operator
from ascendrun.ops.case import Shape


class Files(NamedTuple):
    """The files that the user named."""

    source: Path
    output: Path
    tiling: Path | None = None
    golden: Path | None = None
    exports: Mapping[str, Path] = {}  # by the export's name
    trace: Path | None = None


class Program:
    """One run from files to files. Whatever can be refused is refused on construction."""

    def __init__(
        self, operator: Operator, settings: Settings, files: Files, shape: Shape | None = None, seed: int | None = None
    ) -> None:
        """With a seed, random inputs take the place of the files."""
        self.files = files
        if seed is None:
            loaded = load_inputs(operator, settings, files.source, shape)
        else:
            loaded = random_inputs(operator, settings, shape or (), seed)
        self.plan: Plan = loaded.plan
        self.inputs = loaded.arrays
        self.paths_read = loaded.paths
        if files.tiling:
            data = read_struct_file(files.tiling)
            with about(files.tiling):
                self.plan = replay_tiling(self.plan, data, settings.blocks)
            self.paths_read.append(files.tiling)
        self._golden: Array | None = None
        if files.golden:
            self._golden = open_tensor(files.golden).as_type(TypeClaim(self.plan.output.dtype, "the output"))
        self._exports = [(each, files.exports[each.name]) for each in operator.exports if each.name in files.exports]
        for export, path in self._exports:
            export.check(path)
        protected = [*self.paths_read, *([files.golden] if files.golden else [])]
        check_outputs([files.output, *files.exports.values(), *([files.trace] if files.trace else [])], protected)

    def write(self, output: Array) -> None:
        contents: dict[Path, Content] = {self.files.output: encode_tensor(self.files.output, output)}
        for export, path in self._exports:
            contents[path] = [export.render(self.plan.case, output, path)]
        write_files(contents)

    def compare(self, output: Array) -> Comparison:
        """With the golden file if one was named, or else with the operator's reference."""
        if self._golden is None:
            return compare_with_reference(self.plan, self.inputs, output)
        return compare_with_golden(self.plan, output, self._golden)
