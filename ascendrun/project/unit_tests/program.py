"""The program of one unit test, put together as the repositories' test builds do it."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from ascendrun.cpp.building.build import build
from ascendrun.cpp.building.preprocess import Sources
from ascendrun.cpp.caller import as_source, include_line
from ascendrun.cpp.headers import INCLUDE
from ascendrun.cpp.product import Product
from ascendrun.device.soc import Soc
from ascendrun.errors import BadInput, Unsupported
from ascendrun.project.build_settings import build_settings, kernel_file
from ascendrun.project.cmake import read_source
from ascendrun.project.definition import Definition
from ascendrun.project.host_side import HostSide
from ascendrun.project.host_side.stand_ins import own_header_for
from ascendrun.project.includes import with_includes
from ascendrun.project.layout import SOURCE_SUFFIXES, Project, files_for_a2
from ascendrun.project.names import is_same_name
from ascendrun.project.staging import kernel_include_folders
from ascendrun.project.tiling_structs import class_for, tiling_header
from ascendrun.project.unit_tests.finding import TEST_FOLDER, has_cases, registration_of

# The vendor's tests run here, below the repository's root.
WORKING_FOLDER = Path("build") / TEST_FOLDER
_TO_ROOT = Path(*[os.pardir] * len(WORKING_FOLDER.parts))
_FUNCTION = re.compile(r"\bvoid\s+(\w+)\s*\([^(){};]*(?:GM_ADDR|uint8_t\s*\*)[^(){};]*\)\s*([;{])")
_TEST_CONTEXT, _EXECUTOR = INCLUDE / "test_context", "tiling_case_executor.h"
_TENSOR_CODES = INCLUDE / "ascendrun" / "tensor_codes.h"
_OTHER_FAKERS = re.compile(r"\b\w+ContextFaker\b|\bExecuteTestCase\w*|\bInfershapeContextPara\b")
_UNDECLARED_TYPE = re.compile(r"'((?:ORIG_)?DTYPE_\w+)'")
_ABSENT_HEADER = re.compile(r"'([^']+)' file not found|(\S+): No such file")
_READS_TILING = re.compile(r"#\s*define\s+GET_TILING_DATA\b")
_TILING_MACROS = ("GET_TILING_DATA", "GET_TILING_DATA_WITH_STRUCT", "GET_TILING_DATA_MEMBER", "REGISTER_TILING_DEFAULT")


class TestProgram:
    """`given` has the test's file first, and the user's own options."""

    def __init__(self, project: Project, given: Sources) -> None:
        self.project, self._given = project, given
        self.file = given.files[0].resolve()
        self.host = HostSide(project)
        self._registration = registration_of(project, self.file)

    @cached_property
    def place(self) -> Path:
        """Of the project, below its repository's root."""
        folder = self.project.folder
        return folder.relative_to(self.project.repository or folder.parent.parent)

    @cached_property
    def own_code(self) -> str:
        """Of the test and its headers, without the operator's and the repository's helpers."""
        others = (self.project.kernel_folder, self.project.host_folder, INCLUDE, *self._helper_folders)
        return "\n".join(code for file, code in self._reached.items() if not any(map(file.is_relative_to, others)))

    @property
    def auto_sync(self) -> bool:
        return build_settings(self.project, self._operator).auto_sync_off_by is None

    def build(self, soc: Soc) -> Product:
        try:
            return build(self._sources(), soc)
        except BadInput as error:
            if (absent := _ABSENT_HEADER.search(str(error))) and own_header_for(name := absent[1] or absent[2]):
                raise Unsupported(
                    f"{name} is a header for host sides; in a kernel's test it is not simulated"
                ) from None
            if not (missing := _UNDECLARED_TYPE.search(str(error))):
                raise
            advice = f"a test is built with no types but those in its AddOpTestCase; add -D{missing[1]}=TYPE there"
            raise BadInput(f"{error}\n{advice}").at(error.diagnostics) from None

    def _sources(self) -> Sources:
        self._given.check()
        if not self._registration.is_for_a2:
            chips = ", ".join(self._registration.chips)
            raise Unsupported(f"{self.file.name} is registered only for {chips}; only Atlas A2 is simulated")
        if faker := _OTHER_FAKERS.search(self.own_code):
            raise Unsupported(
                f"{self.file.name} fakes a context for the tiling function with {faker[0]}, which is not "
                f"simulated; ExecuteTiling is, and `ascendrun op` and `sweep` run that function with the kernel too"
            )
        if _EXECUTOR in self.own_code and not self.host.definitions:  # this builds it, before any case's time runs
            raise BadInput(f"{self.file.name} runs a tiling function, but {self.project.host_folder} has no OP_ADD")
        files = [*self._tests, *self._kernels]
        return Sources(
            [*self._helpers, *(as_source(self._wrapped(file)) for file in files)],
            [*self._defines, *self._given.defines],
            self._folders,
            libraries=self._given.libraries,
            cpu_debug=True,
        )

    @cached_property
    def _operator(self) -> str:
        names = self.project.operator_names
        likeliest = (self.file.stem.removeprefix("test_"), self.project.folder.name)
        return next((x for like in likeliest for x in names if is_same_name(x, like)), [*names, likeliest[1]][0])

    @cached_property
    def _helper_folders(self) -> list[Path]:
        root = self.project.repository
        return [each for each in (root / TEST_FOLDER, root / "tests/ut/common") if each.is_dir()] if root else []

    @cached_property
    def _folders(self) -> list[Path]:
        options = self._registration.options
        listed = [Path(option[2:]) for option in options if option.startswith("-I") and Path(option[2:]).is_dir()]
        return [*kernel_include_folders(self.project), *listed, self.file.parent, _TEST_CONTEXT, *self._helper_folders]

    @cached_property
    def _tests(self) -> list[Path]:
        """The files given, and those beside the test that have no cases and that nothing includes."""
        given = [file.resolve() for file in self._given.files]
        beside = [file for file in files_for_a2(self.file.parent, SOURCE_SUFFIXES) if file.parent == self.file.parent]
        listed = self._registration.sources or (
            beside if self.file.is_relative_to(self.project.folder / TEST_FOLDER) else []
        )
        included = with_includes(given, self._folders)
        return given + [file for file in listed if file.is_file() and file not in included and not has_cases(file)]

    @cached_property
    def _reached(self) -> dict[Path, str]:
        return with_includes(self._tests, self._folders)

    @property
    def _kernels(self) -> list[Path]:
        """The operator's, if the test declares a kernel and nothing that it includes defines it."""
        functions = [found for code in self._reached.values() for found in _FUNCTION.findall(code)]
        lacking = {name for name, end in functions if end == ";"} - {name for name, end in functions if end == "{"}
        if not lacking or any(file in self._reached for file in self.project.kernel_sources):
            return []
        return [kernel_file(self.project, Definition(self._operator, (), (), (), ()))]

    @property
    def _helpers(self) -> list[Path]:
        """The sources of the repository's headers that the test includes, such as data_utils."""
        shared = [file for file in self._reached if file.parent in self._helper_folders[:1]]
        return [source for file in shared if (source := file.with_suffix(".cpp")).is_file() and source != file]

    @property
    def _defines(self) -> list[str]:
        options = [option[2:] for option in self._registration.options if re.fullmatch(r"-D\w+(=[^$]*)?", option)]
        moved = [option.replace(str(self.project.folder), str(_TO_ROOT / self.place)) for option in options]
        return ["UT_SOC_VERSION=ASCENDRUN_SOC_NAME", "KERNELUT=1", *moved]

    def _wrapped(self, file: Path) -> str:
        """The file, after all that the test build puts in front of it."""
        lines = ['#include "ascendrun/unit_test.h"']
        if file in self._tests and _EXECUTOR in self.own_code:  # there they are the enumerators of ge
            lines += [f"#undef {name}" for name in re.findall(r"#define (\w+)", read_source(_TENSOR_CODES))]
            lines.append(include_line(_TEST_CONTEXT / _EXECUTOR))
        if file == self.file:
            lines.append('#include "ascendrun/test_recorder.h"')
        if file in self._tests and file.is_relative_to(self.project.folder) and "__FILE__" in self.own_code:
            copy = _TO_ROOT / self.place / file.relative_to(self.project.folder)  # where it will look for its data
            lines += ["#undef __FILE__", f'#define __FILE__ R"({copy})"']
        forced = [*self._forced, *(each.absolute() for each in self._given.forced_includes)]
        return "\n".join([*lines, self._tiling_part(file), *map(include_line, [*forced, file]), ""])

    @property
    def _forced(self) -> list[Path]:
        options = self._registration.options
        return [self.file.parent / name for option, name in pairwise(options) if option == "-include"]

    def _tiling_part(self, file: Path) -> str:
        """A header for the tiling data, whose macros replace ours, or else the host side's structs."""
        header = self._forced_tiling_header
        if not header and (file in self._tests or not self._host_structs):
            tests = self.project.folder / TEST_FOLDER
            own = (x for x, code in self._reached.items() if x.is_relative_to(tests) and _READS_TILING.search(code))
            header = next((each for each in own if each not in self._tests), None)
        if not header:
            return self._host_structs
        hide = [f'#pragma push_macro("{name}")\n#undef {name}' for name in _TILING_MACROS]
        restore = [f'#ifndef {name}\n#pragma pop_macro("{name}")\n#endif' for name in _TILING_MACROS]
        return "\n".join([*hide, include_line(header), *restore])

    @cached_property
    def _host_structs(self) -> str:
        kernel = with_includes([*self._tests, *self._kernels], self._folders).values()
        host = with_includes(self.project.host_sources, []).values()
        if any("REGISTER_TILING_DEFAULT" in code for code in kernel) or not any("TILING_DATA_DEF" in x for x in host):
            return ""
        definition = self.host.definitions.get(self._operator)
        if not (definition and (record := class_for(definition, 0))):
            return ""
        return f"{tiling_header(definition)}using TestUtDefaultTilingStruct = {record.name};"

    @cached_property
    def _forced_tiling_header(self) -> Path | None:
        names = dict.fromkeys([self._registration.name, self.project.folder.name])
        named = [self.file.with_name(name + ending) for name in names for ending in ("_tiling_def.h", "_tiling.h")]
        return next(filter(Path.is_file, [*named, *self._header_of_category()]), None)

    def _header_of_category(self) -> Sequence[Path]:
        """A repository may name one for all the operators in a folder, as `set(foreachTilingFile ...)`."""
        root = self.project.repository
        if not root or not (file := root / "cmake" / "ut.cmake").is_file():
            return []
        pattern = rf"set\(\s*{re.escape(self.place.parts[0])}TilingFile\s+\$\{{\w+\}}/([^\s)]+)"
        return [root / name for name in re.findall(pattern, read_source(file))]
