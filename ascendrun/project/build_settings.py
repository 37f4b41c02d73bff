"""What a project's CMake files and its repository's configuration say about the build of a kernel."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from ascendrun.errors import BadInput
from ascendrun.project.cmake import Command, read_source
from ascendrun.project.definition import Definition
from ascendrun.project.layout import Project, code_of
from ascendrun.project.names import is_same_name, snake_case

_CHIP = "ascend910b"
_CONFIGURATION = "scripts/kernel/binary_config/ascendc_config.json"
_SOURCE_COMMANDS = ("add_kernel_sources", "npu_op_kernel_sources")
_OPTION_COMMANDS = ("add_ops_compile_options", "npu_op_kernel_options", "add_kernel_sources")
_OPERATOR_AT = {"add_ops_compile_options": 0, "npu_op_kernel_options": 1}  # among the words
_CHIP_KEYWORDS = ("COMPUTE_UNIT", "COMPUTE_UNITS")
_NO_AUTO_SYNC = re.compile(r"--cce-auto-sync=(off|false|0)")
_MODES = {"high_performance": "HIGH_PERFORMANCE", "high_precision": "HIGH_PRECISION"}


class BuildSettings(NamedTuple):
    defines: Mapping[str, str]  # with the user's own
    auto_sync_off_by: Path | None = None  # the file that turns it off
    include_folders: Sequence[Path] = ()


def build_settings(project: Project, operator: str) -> BuildSettings:
    commands = list(_commands_for(project, operator, _OPTION_COMMANDS))
    defines, off_by = {"DETERMINISTIC_MODE": "0"}, None
    if project.repository and (file := project.repository / _CONFIGURATION).is_file():
        entry = _entry_for(file, operator)
        auto_sync = entry.get("auto_sync")
        if (auto_sync.get(_CHIP) if isinstance(auto_sync, dict) else auto_sync) is False:
            off_by = file
        modes = [*(mode for each in commands for mode in each.after("IMPL_MODE")), entry.get("impl_mode")]
        mode = _MODES.get(next(filter(None, modes), "").partition(",")[0], _MODES["high_performance"])
        if not any(define.partition("=")[0] in _MODES.values() for define in project.defines):
            defines[mode] = "1"
    given, folders = list[str](), list[Path]()
    for command in commands:
        options = [option for word in command.words for option in _split(word)]
        given += [option.removeprefix("-D") for option in options if re.match(r"-D\w+($|=[^$]*$)", option)]
        named = [
            after if option == "-I" else option[2:] for option, after in pairwise([*options, ""]) if option[:2] == "-I"
        ]
        folders += filter(Path.is_dir, (command.file.parent / each for each in named))
        if any(map(_NO_AUTO_SYNC.fullmatch, options)) or [x.lower() for x in command.after("AUTO_SYNC")] == ["false"]:
            off_by = command.file
    for name, equals, value in (define.partition("=") for define in (*given, *project.defines)):
        defines[name] = value if equals else "1"
    return BuildSettings(defines, off_by, folders)


def kernel_file(project: Project, definition: Definition) -> Path:
    """The one that CMake or the definition names, or else the one that has the entry."""
    for command in _commands_for(project, definition.name, _SOURCE_COMMANDS):
        for name in (*command.after("KERNEL_FILE"), *command.after("KERNEL_SRC")):
            for folder in (command.file.parent, project.kernel_folder):
                if (file := folder.joinpath(*command.after("KERNEL_DIR")[:1], name)).is_file():
                    return file
    entry, stem = entry_name(definition), definition.settings.get("opFile.value", definition.name)
    sources = sorted(project.kernel_sources, key=lambda file: len(file.parts))
    found = [file for file in sources if is_same_name(file.stem, stem)]
    found += [file for file in sources if any(is_same_name(name, entry) for name in _entries_in(file))]
    if lone := found or (sources if len(sources) == 1 else []):
        return lone[0]
    raise BadInput(f"{project.kernel_folder} has no source with the kernel of {definition.name}, {snake_case(entry)}")


def entry_name(definition: Definition) -> str:
    """Compare it with `is_same_name`."""
    return definition.settings.get("opInterface.value") or definition.name


def _entries_in(file: Path) -> list[str]:
    return re.findall(r"__global__[^;{}]*?\bvoid\s+(\w+)\s*\(", code_of(file))


def _commands_for(project: Project, operator: str, names: Sequence[str]) -> Iterator[Command]:
    """Those that are about this operator on A2."""
    for command in project.commands:
        if command.name in names:
            chips = [chip.lower() for keyword in _CHIP_KEYWORDS for chip in command.after(keyword)]
            operators = command.after("OP_TYPE") or command.after("OP_NAME")
            if command.name in _OPERATOR_AT and not operators:
                operators = [*command.words[_OPERATOR_AT[command.name] :][:1]]
            is_ours = all(each == "ALL" or "${" in each or is_same_name(each, operator) for each in operators)
            if is_ours and (not chips or any(chip.startswith((_CHIP, "${")) for chip in chips)):
                yield command


def _split(word: str) -> list[str]:
    """A quoted word may hold several options."""
    try:
        return shlex.split(word.replace(";", " "))
    except ValueError:
        return [word]


def _entry_for(file: Path, operator: str) -> Mapping[str, Any]:
    try:
        entries = [entry for entry in json.loads(read_source(file)) if entry["name"] == operator]
        return next((entry for entry in entries if _CHIP in entry.get("compute_units", [_CHIP])), {})
    except (ValueError, LookupError, TypeError) as error:
        raise BadInput(f"{file} is not a JSON list of operators' settings: {error}") from None
