"""A project's kernel, built and entered as the vendor's framework does it."""

import copy
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ascendrun.cpp.bridge.host_calls import Framework
from ascendrun.cpp.building.preprocess import Sources
from ascendrun.cpp.caller import ADDRESS, Builds, Caller, as_source, call, include_line, passed
from ascendrun.cpp.entries import Declared
from ascendrun.cpp.product import Product
from ascendrun.device.isa.scalar.workspace import SYSTEM_WORKSPACE_BYTES
from ascendrun.device.memory.tensors import GlobalAddress
from ascendrun.device.soc import DEFAULT_SOC, KIB
from ascendrun.errors import BadInput
from ascendrun.project.build_settings import BuildSettings, build_settings, entry_name, kernel_file
from ascendrun.project.columns import Column, type_defines
from ascendrun.project.definition import Definition
from ascendrun.project.layout import Project, code_of
from ascendrun.project.names import is_same_name
from ascendrun.project.staging import kernel_include_folders
from ascendrun.project.survey import Survey, survey
from ascendrun.project.template_key import Instance
from ascendrun.project.tiling_structs import class_for, tiling_header
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind, Severity
from ascendrun.report.site import Frame, Site
from ascendrun.runtime import LaunchFailed, Runtime
from ascendrun.runtime.entry import StoredTiling, Variant

_HEAD = '#include "ascendrun/project_entry.h"\n'
_TILING_ROOM = 64 * KIB  # the framework's buffer is as large as the largest struct, so reading one cannot overrun
_TILING_PADDING = 8
_SHOWN_KEYS = 8
_WORKSPACE_HELP = (
    "the kernel's part starts after the system's 16 MiB, so the tiling must ask for GetLibApiWorkSpaceSize() "
    "and all that the kernel uses"
)


class ProjectKernel:
    """`bind` builds it, for the key and for the macros of one column."""

    is_native = True

    def __init__(self, project: Project, definition: Definition, columns: Sequence[Column]) -> None:
        self._project, self._definition, self._columns = project, definition, columns
        self.name = definition.name
        self.parameter_names: Sequence[str] = [
            *(port.name for port in definition.inputs),
            *(port.name for port in definition.outputs if definition.declares_outputs),
            *["shapes"] * any(port.has_computed_shape for port in definition.outputs),
            *("workspace", "tiling"),
        ]
        self._surveys: dict[Column, Survey] = {}
        self._builds = Builds()
        self._key, self._column = 0, columns[0]
        self._built: Product | None = None

    @cached_property
    def settings(self) -> BuildSettings:
        return build_settings(self._project, self._definition.name)

    def keys(self, columns: Sequence[Column] | None = None) -> list[int]:
        """The tiling keys that the kernel has for these columns, by default all. Empty if it never asks for its key."""
        return sorted({key for column in columns or self._columns for key in _keys_of(self._survey(column))})

    def bind(self, variant: Variant) -> "ProjectKernel":
        definition, key = self._definition, variant.tiling_key or 0
        column = next(each for each in self._columns if type_defines(definition, each) == variant.defines)
        found = self._survey(column)
        instance = _instance(found, key)
        built = instance and self._builds.of(self._caller(found, column, key, instance), DEFAULT_SOC)
        bound = copy.copy(self)
        bound._key, bound._column, bound._built = key, column, built
        return bound

    def check_arguments(self, arguments: Sequence[str]) -> None:
        """The definition decides them, and `bind` holds the entry to it."""

    def start(self, runtime: Runtime, blocks: int, args: Sequence[Any]) -> None:
        """The last two arguments are the whole workspace, with the system's part, and the tiling."""
        found = self._survey(self._column)
        entry = self._entry(found)
        site = Site(Frame(entry.file, entry.line))
        if self._built is None:
            violation = self._no_such_key(found)
            runtime.report.add(violation, site, is_fatal=True)
            raise LaunchFailed(violation.message, runtime.report)
        *tensors, workspace, tiling = args
        tensors = tensors[: len(self.parameter_names) - 2]
        owned, known = [_with_room(runtime, tiling)], len(runtime.report.findings)
        if workspace is None or workspace.allocation.requested - workspace.offset < SYSTEM_WORKSPACE_BYTES:
            # The entry's pointer lies past its end. With this, that is an overrun and hits no other allocation.
            owned.append(workspace := runtime.malloc(SYSTEM_WORKSPACE_BYTES, "workspace", slack=False))
        values = [*tensors, workspace + SYSTEM_WORKSPACE_BYTES // workspace.dtype.itemsize, owned[0]]
        words = [passed(value, name)[1] for value, name in zip(values, self.parameter_names, strict=True)]
        framework = Framework(self._key, workspace, auto_sync=self.settings.auto_sync_off_by is None)
        try:
            read = call(self._built, runtime, blocks, words, framework).largest
        finally:
            for address in owned:
                runtime.free(address)
            for finding in runtime.report.findings[known:]:
                if finding.kind is Kind.OUT_OF_BOUNDS and f" {workspace.allocation.name}[" in finding.message:
                    finding.help = _WORKSPACE_HELP
        if read >= tiling.nbytes + (_TILING_PADDING if tiling.nbytes else 2) and runtime.options.check:
            runtime.report.add(_short_tiling(read, tiling.nbytes), site)

    def _survey(self, column: Column) -> Survey:
        if column not in self._surveys:
            source = as_source(_HEAD + self._include_line)
            sources = Sources([source], self._defines(column), self._include_folders, has_host=False)
            sources.check()
            inputs = len(self._definition.inputs)
            places = (("INPUT", at) if at < inputs else ("OUTPUT", at - inputs) for at in range(len(column.types)))
            tied = dict(zip(places, zip(column.types, column.formats, strict=True), strict=True))
            self._surveys[column] = survey(sources, tied)
        return self._surveys[column]

    @cached_property
    def _include_line(self) -> str:
        """Some kernel files end with a host function that launches them, and that the framework never calls."""
        file = kernel_file(self._project, self._definition)
        return '#include "acl/acl.h"\n' * ("aclrt" in code_of(file)) + include_line(file)

    @cached_property
    def _include_folders(self) -> tuple[Path, ...]:
        return *kernel_include_folders(self._project), *self.settings.include_folders

    def _defines(self, column: Column, more: Mapping[str, str] = {}) -> tuple[str, ...]:
        defines = {**type_defines(self._definition, column), **more, **self.settings.defines}
        return tuple(f"{name}={value}" for name, value in defines.items())

    def _entry(self, found: Survey) -> Declared:
        wanted = entry_name(self._definition)
        entries = [each for each in found.entries if is_same_name(each.name, wanted)] or found.entries
        if len({each.name for each in entries}) != 1:
            names = ", ".join(each.name for each in entries) or "none"
            file = kernel_file(self._project, self._definition)
            raise BadInput(f"{file} has no __global__ function for {wanted}; it has {names}")
        return next((each for each in entries if each.is_template == bool(found.template)), entries[0])

    def _caller(self, found: Survey, column: Column, key: int, instance: Instance) -> Caller:
        entry = self._entry(found)
        if len(entry.parameter_names) != len(self.parameter_names):
            raise BadInput(
                f"{entry.file}:{entry.line}: {entry.name} takes ({', '.join(entry.parameter_names)}), "
                f"but the definition of {self.name} passes ({', '.join(self.parameter_names)})"
            )
        head = _HEAD + self._struct_for(found, key, instance)
        if instance.cores:
            head += f"#undef __global__\n#define __global__ __global__ __mix__({instance.cores})\n"
        template, forms = instance.arguments if entry.is_template else (), (ADDRESS,) * len(self.parameter_names)
        defines = self._defines(column, {"TILING_KEY_VAR": f"{key}UL"})
        return Caller(head + self._include_line, entry.name, entry, template, forms, defines, self._include_folders)

    def _struct_for(self, found: Survey, key: int, instance: Instance) -> str:
        """C++ that names the struct which GET_TILING_DATA reads, and declares it if the host side does."""
        record = None if found.default_struct else class_for(self._definition, key)
        default = (
            instance.struct or found.default_struct or (record.name if record else "no_tiling_struct_is_registered")
        )
        choices = [*([] if instance.struct else found.keyed_structs), ("1", default)]
        branches = "".join(
            f"#elif {condition}\n#define ASCENDRUN_TILING_STRUCT {name}\n" for condition, name in choices
        )
        return ("" if found.default_struct else tiling_header(self._definition)) + f"#if 0\n{branches}#endif\n"

    def _no_such_key(self, found: Survey) -> Violation:
        keys = _keys_of(found)
        listed = ", ".join(map(str, keys[:_SHOWN_KEYS])) + ", ..." * (len(keys) > _SHOWN_KEYS)
        meaning = f" ({found.template.explain(self._key)})" if found.template else ""
        message = (
            f"the tiling chose the key {self._key}{meaning}, but for these types the kernel has {listed or 'none'}"
        )
        listing = "ASCENDC_TPL_SEL lists" if found.template else "TILING_KEY_IS names"
        return Violation(Kind.ILLEGAL_OPERAND, message, f"only the keys that {listing} are built; set one of them")


def _keys_of(found: Survey) -> list[int]:
    return sorted({*found.template.keys()}) if found.template else [*(found.compared_keys or ())]


def _instance(found: Survey, key: int) -> Instance | None:
    if found.template:
        return found.template.instance(key)
    return None if found.compared_keys and key not in found.compared_keys else Instance((), None, None)


def _with_room(runtime: Runtime, tiling: StoredTiling) -> GlobalAddress:
    address = runtime.malloc(tiling.nbytes + _TILING_ROOM, "tiling")
    runtime.memset(address, 0, tiling.nbytes + _TILING_ROOM)
    runtime.memcpy_on_device(address, tiling.address, tiling.nbytes)
    return address


def _short_tiling(read: int, given: int) -> Violation:
    return Violation(
        Kind.UNDEFINED,
        f"the kernel reads a tiling struct of {read} bytes, but the tiling function gave {given}",
        "give the same struct on both sides, and its size to SetDataSize; here the rest reads as zeros",
        Severity.WARNING if given else Severity.ERROR,
    )
