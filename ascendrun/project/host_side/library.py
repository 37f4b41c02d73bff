"""Linking a project's objects, with those of other folders that they turn out to need."""

import re
import sys
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ascendrun.cpp.building.messages import link_errors
from ascendrun.cpp.headers import INCLUDE
from ascendrun.device import vendor_names
from ascendrun.errors import BadInput, Unsupported
from ascendrun.project.host_side.memo import Inputs, Made, digests
from ascendrun.project.host_side.objects import objects_of
from ascendrun.project.host_side.sources import Source, host_files, sources_of
from ascendrun.project.host_side.toolkit import Toolkit
from ascendrun.project.layout import SOURCE_SUFFIXES, Project, code_of, files_for_a2, is_for_a2, operators_in

_CLOSED_LIBRARY = re.compile(r"libophost_comm_legacy\.so|\bLegacyCommonMgr\b")  # or the class that loads it
_NEEDS_CLOSED = "which needs the vendor's closed library libophost_comm_legacy.so"
_UNDEFINED = re.compile(r"undefined reference to .([\w.$]+)'|undefined symbol: (\S+)|^  \"_(\w+)\", referenced", re.M)
_VIRTUAL_TABLE_SLOTS = 256


class Library(NamedTuple):
    file: Path
    inputs: Inputs


class Symbol(NamedTuple):
    mangled: str

    @property
    def parts(self) -> list[str]:
        """Its namespaces, its class and its name. A constructor or a class's table has no name of its own."""
        found = re.match(r"_Z(?:T[VIS]|Thn\d+_)?(N[KRO]*)?", self.mangled)
        parts, rest = list[str](), self.mangled[found.end() :] if found else ""
        while (length := re.match(r"\d+", rest)) and found and (found[1] or not parts):
            parts.append(rest[length.end() : (end := length.end() + int(length[0]))])
            rest = rest[end:]
        return parts or [self.mangled]

    def may_be_defined_in(self, code: str, in_any_scope: bool = False) -> bool:
        *scopes, name = self.parts[-1:] if in_any_scope else self.parts
        defined = (
            rf"\b{name}\s*(::\s*~?\w+\s*)?(<[^;{{}}()]*>\s*)?(\([^;{{}}]*(\{{\}}[^;{{}}]*)*\{{|(\[\w*\])?\s*[={{])"
        )
        return name in code and all(scope in code for scope in scopes) and bool(re.search(defined, code))


class Linker:
    def __init__(self, project: Project, toolkit: Toolkit) -> None:
        self._project, self._toolkit = project, toolkit
        self._objects: dict[Path, Made] = {}
        self._refused: dict[Symbol, str] = {}  # with the words for a call of it
        self._codes: dict[Path, str] = {}
        self._read: dict[str, str] = {}

    def link(self, scratch: Path) -> Library:
        wanted = [*sources_of(self._project), *self._registering()]
        file = scratch / "host.so"
        while True:
            self._objects |= zip((each.file for each in wanted), objects_of(self._toolkit, wanted), strict=True)
            if not (messages := self._try(file)):
                return Library(file, self._read | {k: v for x in self._objects.values() for k, v in x.inputs.items()})
            undefined = [Symbol("".join(groups)) for groups in dict.fromkeys(_UNDEFINED.findall(messages))]
            wanted = [each for each in self._candidates() if self._defines_any(each.file, undefined)]
            if not wanted and not self._refuse(undefined):
                raise _lacking(undefined) or self._failure(file)

    def _code(self, file: Path) -> str:
        if file not in self._codes:
            self._read |= digests([str(file)])
            self._codes[file] = code_of(file)
        return self._codes[file]

    def _registering(self) -> list[Source]:
        """The siblings' sources that register something for one of the project's operators."""
        names = [name for file in host_files(self._project) for name in operators_in(self._code(file))]
        registration = re.compile(rf'\b(IMPL_OP|REGISTER_)\w*\s*\(\s*"?({"|".join(names)})"?\s*[,)]')
        theirs = (source for each in self._project.siblings for source in sources_of(each))
        return [source for source in theirs if names and registration.search(self._code(source.file))]

    def _folders(self) -> list[Project]:
        """The siblings, and the other operators whose headers the objects include."""
        included = {Path(file) for each in self._objects.values() for file, read in each.inputs.items() if read}
        parents = {parent for file in included for parent in file.resolve().parents}
        others = {parent.parent for parent in parents if parent.name == "op_host" and parent.parent.name != "inc"}
        others -= {self._project.folder, *(each.folder for each in self._project.siblings)}
        return [*self._project.siblings, *(self._project_in(folder) for folder in sorted(others))]

    def _project_in(self, folder: Path) -> Project:
        return Project(folder, self._project.defines, self._project.include)

    @cached_property
    def _common(self) -> list[Source]:
        if not (root := self._project.repository):
            return []
        common = self._project_in(root / "common")
        files = files_for_a2(common.folder / "src", SOURCE_SUFFIXES)
        return sources_of(common, [file for file in files if file.parent.name == "src" or "op_host" in file.parts])

    def _candidates(self) -> list[Source]:
        sources = [source for each in self._folders() for source in sources_of(each)]
        return [each for each in (*sources, *self._common) if each.file not in self._objects]

    def _defines_any(self, file: Path, symbols: Sequence[Symbol]) -> bool:
        code = self._code(file)
        return not _CLOSED_LIBRARY.search(code) and any(symbol.may_be_defined_in(code) for symbol in symbols)

    def _refuse(self, symbols: Sequence[Symbol]) -> bool:
        """Lets what only the 950's sources or a closed library's loader define stand as a refusal."""
        reasons = {}
        for project in (self._project, *self._folders()):
            for file in sorted(project.host_folder.rglob("*")):
                if file.suffix in SOURCE_SUFFIXES and not is_for_a2(file, project.host_folder):
                    reasons[file] = f"which only {file.name} defines, and that is not built for A2"
        for source in self._candidates():
            if _CLOSED_LIBRARY.search(self._code(source.file)):
                reasons[source.file] = _NEEDS_CLOSED
        before = len(self._refused)
        for symbol in symbols:
            for file, reason in reasons.items():  # a loader has the closed functions in a namespace of its own
                if symbol.may_be_defined_in(self._code(file), in_any_scope=reason is _NEEDS_CLOSED):
                    self._refused.setdefault(symbol, f"{'::'.join(symbol.parts)}, {reason}")
        return len(self._refused) > before

    def _try(self, file: Path, demangles: bool = False) -> str:
        """The linker's messages, if it fails."""
        inputs = [*(str(each.file) for each in self._objects.values()), str(self._toolkit.support_object)]
        if self._refused:
            (refusals := file.with_name("refusals.cpp")).write_text("\n".join(_refusals(self._refused.items())))
            inputs.append(str(refusals))
        compiler = self._toolkit.compilers[0]
        done = compiler.run([*compiler.language, *inputs, *_link_options(demangles), "-o", str(file)])
        return "" if done.succeeded else done.messages or "the linker failed, and gave no reason"

    def _failure(self, file: Path) -> BadInput:
        errors = link_errors(messages := self._try(file, demangles=True))
        lines = [f"{each.file}:{each.line}: " * bool(each.file) + each.message for each in errors]
        return BadInput("\n".join(["the host side does not link", *(lines or [messages.strip()])])).at(errors)


def _lacking(symbols: Sequence[Symbol]) -> Unsupported | None:
    """Those that a repository declares, and one of the toolkit's libraries defines."""
    features = {name.word: feature for name, feature in vendor_names.host_toolkit().items()}
    named = [("::".join(each.parts), features.get(each.parts[0])) for each in symbols]
    if not named or not all(feature for _, feature in named):
        return None
    return Unsupported(f"host code uses what is not simulated yet: {named[0][0]} ({named[0][1]})")


def _refusals(symbols: Iterable[tuple[Symbol, str]]) -> Iterable[str]:
    yield "namespace ascendrun { void refuse(const char*); }"
    for number, (symbol, words) in enumerate(symbols):
        label, body = f'__asm__("{symbol.mangled}")', f'{{ ascendrun::refuse("{words}"); }}'
        if symbol.mangled.startswith("_ZTV"):
            slots = ", ".join([f"refuse_{number}"] * _VIRTUAL_TABLE_SLOTS)
            yield f"static void refuse_{number}() {body} void (*table_{number}[])() {label} = {{{slots}}};"
        else:
            yield f"void refuse_{number}() {label}; void refuse_{number}() {body}"


def _link_options(demangles: bool) -> list[str]:
    """A library's names mean its own code, whatever other projects the process has loaded."""
    if sys.platform == "darwin":
        return ["-shared"]
    exports = INCLUDE.parent / "building" / "host_exports.map"
    options = [
        "-z",
        "defs",
        "-Bsymbolic",
        f"--version-script={exports}",
        "--demangle" if demangles else "--no-demangle",
    ]
    return ["-shared", *(word for option in options for word in ("-Xlinker", option))]
