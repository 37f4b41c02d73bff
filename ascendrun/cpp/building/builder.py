"""Compiling and linking the parts of one layout."""

import hashlib
import os
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ascendrun.cpp.bridge.stacks import line_tables_of, part_declaration
from ascendrun.cpp.building.cache import build_folder, is_cached, stored_as
from ascendrun.cpp.building.checks import NO_CHECKS, Checks, checks_of, first_taken
from ascendrun.cpp.building.hooks import hooks_for
from ascendrun.cpp.building.layouts import Layout, Part
from ascendrun.cpp.building.messages import compile_errors, link_errors
from ascendrun.cpp.building.tables import tables_in
from ascendrun.cpp.portability.check import check
from ascendrun.cpp.portability.frames import GAUGE, large_frames
from ascendrun.cpp.product import Product, Remark, object_in
from ascendrun.cpp.rewrite.tokens import Place
from ascendrun.cpp.rewrite.translate import Target, Translation, translate
from ascendrun.cpp.rewrite.unit import Unit
from ascendrun.cpp.sides import Side
from ascendrun.cpp.toolchain.compiler import Compiler
from ascendrun.cpp.toolchain.libraries import Libraries
from ascendrun.runtime.isolate import run_command

# Unoptimised code builds fastest, and nearly all of a run is spent in the device.
_CODE = ("-O0", "-ffp-contract=off", "-fno-strict-aliasing", "-fwrapv", "-Wno-narrowing", "-fdiagnostics-color=never")
# A function that ends without its return value calls a handler in bridge.h.
_RETURNS = ("-fsanitize=return",)
# A position is a chain of return addresses. Every addr2line reads version 4 of the tables that give their lines.
_STACKS = ("-gdwarf-4", "-g1", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls", "-funwind-tables")
_PLAIN_ASSEMBLY = ("-S", "-frtti", "-fno-builtin", "-fno-lto", "-fno-verbose-asm")
# Functions that the linker sheds keep their lines in the tables, from address 0. This makes the rest start far higher.
_CLEAR_OF_SHED_CODE = (
    b"" if sys.platform == "darwin" else b'extern "C" __attribute__((aligned(1 << 20))) void ascendrun_aligned() {}\n'
)


class Failure(Exception):
    """Of the compiler or the linker."""

    def __init__(self, messages: str, translations: Sequence[Translation]) -> None:
        self.messages = messages
        self.translations = translations
        self.places = {(error.file, error.line) for error in compile_errors(messages)}
        self.unlinked = {(error.file, error.line) for error in link_errors(messages)}


class Builder:
    def __init__(
        self,
        compiler: Compiler,
        libraries: Libraries,
        folder: Path,
        target: Target,
        assertions: set[Place],
        cpu_debug: bool,
    ) -> None:
        """A chip's compiler never sees a text made with `cpu_debug`, so nothing asks what it would refuse."""
        self._cpu_debug = cpu_debug
        self._compiler = compiler
        self._hooks = hooks_for(compiler)
        self._libraries = libraries
        self._folder = folder
        self._target = target
        self._assertions = assertions
        self._unchecked: set[Place] = set()
        self._checks = NO_CHECKS

    def build(self, layout: Layout, files: Sequence[str]) -> Product:
        """The checks of the C++ itself must not fail a build, nor show in the errors of one that fails anyway."""
        checks = checks_of(self._compiler)
        with suppress(Failure):
            return self._build(layout, files, checks)
        self._build(layout, files, NO_CHECKS)  # most failures are the source's own, and this raises them soonest
        with suppress(Failure):
            return self._build(layout, files, checks.without_marks())
        return self._build(layout, files, NO_CHECKS)

    def _build(self, layout: Layout, files: Sequence[str], checks: Checks) -> Product:
        self._checks = checks
        tables, remarks, has_twins = [], [*layout.remarks], len(layout.parts) > 1
        for number, part in enumerate(layout.parts):
            while True:
                try:
                    self._build_part(part, number, has_twins)
                    break
                except Failure as failure:
                    if not (at_fault := (failure.places | failure.unlinked) & self._assertions - self._unchecked):
                        raise
                    self._unchecked |= at_fault
            if not self._cpu_debug:
                remarks += self._check_device_code(part, number, has_twins)
            tables += tables_in(self._compiler, object_in(self._folder, number), number, part.units)
        parts = {side: number for number, part in enumerate(layout.parts) for side in part.cores}
        return Product(
            self._folder,
            {Side.HOST: 0, **parts},
            files,
            sorted({*remarks}, key=lambda each: (each[1:], each[0])),
            tables,
            self._cpu_debug,
            self._checks.unchecked,
            sorted({name for part in layout.parts for unit in part.units for name in unit.variables.bare_numbers()}),
        )

    def _translate(
        self, part: Part, number: int, has_twins: bool, unchecked: set[Place], checks: Checks = NO_CHECKS
    ) -> list[Translation]:
        side = Side.HOST if not part.cores else part.cores[0] if len(part.cores) == 1 else None
        target = self._target._replace(
            side=side,
            has_twins=has_twins,
            is_host=not number,
            unchecked_assertions=unchecked,
            is_guarded=checks is not NO_CHECKS,
            marks_variables=checks.marks_variables,
        )
        return translate(part.units, target)

    def _build_part(self, part: Part, number: int, has_twins: bool) -> None:
        translations = self._translate(part, number, has_twins, self._unchecked, self._checks)
        needed = [each for each, unit in zip(translations, part.units, strict=True) if _has_device_code(unit)]
        if number and 0 < len(needed) < len(translations):
            with suppress(Failure):  # device code may need what another source defines without a mark
                return self._link(needed, number, has_twins)
        return self._link(translations, number, has_twins)

    def _link(self, translations: Sequence[Translation], number: int, has_twins: bool) -> None:
        texts = [each.text for each in translations]
        texts.append(texts.pop() + part_declaration(number) + (_CLEAR_OF_SHED_CODE if number else b""))
        objects = [str(self._folder / f"{index}.o") for index in range(len(texts))]
        for text, file in zip(texts, objects, strict=True):
            (self._compile_once if self._cpu_debug else self._compile)(text, Path(file), has_twins, translations)
        built = object_in(self._folder, number)
        options = [*self._hooks.link_options, *self._libraries.options, *_link_options(is_host=not number)]
        self._run([*objects, *options, "-o", str(built)], translations)
        if line_tables_of(built) != built:
            run_command(["dsymutil", "--flat", str(built), "-o", str(line_tables_of(built))])
        for file in objects:
            os.unlink(file)

    def _compile_once(self, text: bytes, compiled: Path, has_twins: bool, translations: Sequence[Translation]) -> None:
        """Tests share their helpers, and GoogleTest is slow to compile again when only the kernel has changed."""
        options = (self._compiler.identity, self._compiler.language, _CODE, _RETURNS, _STACKS, self._checks, has_twins)
        kept = build_folder(f"object {options} {self._hooks.compile_options} {hashlib.sha256(text).hexdigest()}")
        if not is_cached(kept):
            with stored_as(kept) as draft:
                self._compile(text, draft / "0.o", has_twins, translations)
        shutil.copyfile(kept / "0.o", compiled)

    def _compile(self, text: bytes, compiled: Path, has_twins: bool, translations: Sequence[Translation]) -> None:
        source = compiled.with_suffix(".ii")
        source.write_bytes(self._checks.preamble + text)
        twins = ("-frtti", "-ffunction-sections") if has_twins else ()
        usage = () if self._cpu_debug else first_taken(self._compiler, ("-fstack-usage",))  # clang++ from version 13
        checks = (*self._checks.options, *self._checks.for_wraps)
        options = (*_CODE, *_RETURNS, *_STACKS, *checks, *self._hooks.compile_options, *twins, *usage)
        self._run([*options, *self._compiler.debug_options, "-c", str(source), "-o", str(compiled)], translations)
        source.unlink()

    def _check_device_code(self, part: Part, number: int, has_twins: bool) -> list[Remark]:
        def assemble(units: Sequence[Unit]) -> list[str]:
            # A chip's compiler does not see what is in an assertion.
            translations = self._translate(part._replace(units=units), number, has_twins, self._assertions)
            return [self._assemble(GAUGE + each.text) for each in translations]

        frames = set()
        for usage in self._folder.glob("*.su"):
            frames |= large_frames(os.fsdecode(usage.read_bytes()))
            usage.unlink()
        return check(part.units, frames, not number, assemble) if part.cores else []

    def _assemble(self, text: bytes) -> str:
        """Empty if it does not compile, since a check must not fail a build."""
        source = self._folder / "probe.ii"
        source.write_bytes(text)
        options = (*self._compiler.language, *_CODE, *_STACKS, *_PLAIN_ASSEMBLY)
        outcome = self._compiler.run([*options, str(source), "-o", "-"])
        source.unlink()
        return outcome.output.decode("latin-1") if outcome.succeeded else ""

    def _run(self, arguments: Sequence[str], translations: Sequence[Translation]) -> None:
        outcome = self._compiler.run([*self._compiler.language, *arguments])
        if not outcome.succeeded:
            raise Failure(outcome.messages, translations)


def _has_device_code(unit: Unit) -> bool:
    return any(function.body and function.runs_on_device for function in unit.functions)


def _link_options(is_host: bool) -> list[str]:
    """The program's names mean its own code, whatever else the process has loaded.

    A build for cores alone sheds its host code, which may call what only the host's text defines.
    """
    if sys.platform == "darwin":
        return ["-shared", *([] if is_host else ["-Wl,-dead_strip", "-Wl,-exported_symbol,_ascendrun_*"])]
    exports = Path(__file__).with_name("host_exports.map" if is_host else "core_exports.map")
    shed = [] if is_host else ["-Wl,--gc-sections"]
    return ["-shared", "-Wl,-z,defs", "-Wl,-Bsymbolic", *shed, "-Xlinker", f"--version-script={exports}"]
