"""From preprocessed sources to a product, or to the reason why not."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from ascendrun.cpp.bridge.stacks import line_tables_of, part_declaration
from ascendrun.cpp.building.diagnostics import compile_error, explain_failure
from ascendrun.cpp.building.layouts import Layout, Part, defines_main, layouts
from ascendrun.cpp.building.preprocess import Preprocessed
from ascendrun.cpp.building.tables import tables_in
from ascendrun.cpp.portability.check import check
from ascendrun.cpp.portability.frames import GAUGE, large_frames
from ascendrun.cpp.product import Product, Remark, object_in
from ascendrun.cpp.rewrite.assertions import lines_of_assertions
from ascendrun.cpp.rewrite.kernel_kinds import KernelKinds
from ascendrun.cpp.rewrite.launchers import wanted_launchers
from ascendrun.cpp.rewrite.tokens import Place
from ascendrun.cpp.rewrite.translate import Target, Translation, translate
from ascendrun.cpp.rewrite.unit import Unit
from ascendrun.cpp.sides import CORES, Side
from ascendrun.cpp.toolchain.compiler import Compiler
from ascendrun.runtime.isolate import run_command

# Unoptimised code builds fastest, and nearly all of a run is spent in the device.
_CODE = ("-O0", "-ffp-contract=off", "-fno-strict-aliasing", "-fwrapv", "-Wno-narrowing", "-fdiagnostics-color=never")
# A function that ends without its return value calls a handler in bridge.h.
_RETURNS = ("-fsanitize=return",)
# A position is a chain of return addresses. Every addr2line reads version 4 of the tables that give their lines.
_STACKS = ("-gdwarf-4", "-g1", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls", "-funwind-tables")
_PLAIN_ASSEMBLY = ("-S", "-frtti", "-fno-builtin", "-fno-lto", "-fno-verbose-asm")
_ERROR = re.compile(r"^(.+?):(\d+):(?:\d+:)? +(?:fatal )?error: ", re.MULTILINE)


class _Failure(Exception):
    def __init__(self, messages: str, translations: Sequence[Translation]) -> None:
        self.messages = messages
        self.translations = translations
        self.places = {(file, int(line)) for file, line in _ERROR.findall(messages)}


def compile_product(compiler: Compiler, sources: Sequence[Mapping[Side, Preprocessed]], folder: Path) -> Product:
    failures = {side: each.failure for source in reversed(sources) for side, each in source.items() if each.failure}
    read = cache(Unit)
    texts = {side: [read(source[side].text) for source in sources] for side in sources[0] if side not in failures}
    kinds = KernelKinds(texts)
    cores = kinds.sides or [side for side in CORES if side in texts][:1] or [Side.VECTOR]
    has_main = any(map(defines_main, texts.get(cores[0], ())))
    for side, messages in failures.items():
        is_spared = has_main if side is Side.HOST else side not in cores and _is_on_purpose(messages)
        if not is_spared:
            raise compile_error(messages)
    tokens = [token for unit in {unit: None for units in texts.values() for unit in units} for token in unit.tokens]
    launchers = wanted_launchers(tokens, [kernel for _, _, kernel in kinds.definitions])
    shared = {token.place for side in cores for unit in texts[side] for token in unit.tokens}
    hosts_own = {token.place for unit in texts.get(Side.HOST, ()) for token in unit.tokens} - shared
    builder = _Builder(compiler, folder, Target(kinds, launchers=launchers), lines_of_assertions(tokens))
    hosts = [source[Side.HOST] for source in sources if Side.HOST in texts]
    chips_host = [read((each.without_arch and each.without_arch().text) or each.text) for each in hosts]
    for layout in layouts(texts, cores, chips_host):
        try:
            return builder.build(layout, sorted({token.file for token in tokens}))
        except _Failure as caught:
            failure = caught
            if failure.places & hosts_own:  # a layout that left this code out would hide the mistake
                break
    raise explain_failure(failure.messages, failure.translations)


def _is_on_purpose(messages: str) -> bool:
    """Whether a source turns a side away with `#error`. Both compilers quote the line."""
    return bool(re.search(r"#\s*error\b", messages))


class _Builder:
    def __init__(self, compiler: Compiler, folder: Path, target: Target, assertions: set[Place]) -> None:
        self._compiler = compiler
        self._folder = folder
        self._target = target
        self._assertions = assertions
        self._unchecked: set[Place] = set()

    def build(self, layout: Layout, files: Sequence[str]) -> Product:
        tables, remarks = [], [*layout.remarks]
        for number, part in enumerate(layout.parts):
            while True:
                try:
                    self._build_part(part, number, has_twins=len(layout.parts) > 1)
                    break
                except _Failure as failure:
                    if not (at_fault := failure.places & self._assertions - self._unchecked):
                        raise
                    self._unchecked |= at_fault
            remarks += self._check_device_code(part, number, has_twins=len(layout.parts) > 1)
            tables += tables_in(self._compiler, object_in(self._folder, number), number, part.units)
        parts = {side: number for number, part in enumerate(layout.parts) for side in part.cores}
        return Product(
            self._folder,
            {Side.HOST: 0, **parts},
            files,
            sorted({*remarks}, key=lambda each: (each[1:], each[0])),
            tables,
        )

    def _translate(self, part: Part, number: int, has_twins: bool, unchecked: set[Place]) -> list[Translation]:
        side = Side.HOST if not part.cores else part.cores[0] if len(part.cores) == 1 else None
        target = self._target._replace(
            side=side, has_twins=has_twins, is_host=not number, unchecked_assertions=unchecked
        )
        return translate(part.units, target)

    def _build_part(self, part: Part, number: int, has_twins: bool) -> None:
        translations = self._translate(part, number, has_twins, self._unchecked)
        if number:
            translations = [each for each, unit in zip(translations, part.units, strict=True) if _has_device_code(unit)]
        texts = [each.text for each in translations]
        texts.append(texts.pop() + part_declaration(number))
        objects = [self._compile(text, index, has_twins, translations) for index, text in enumerate(texts)]
        built = object_in(self._folder, number)
        self._run([*objects, *_link_options(is_host=not number), "-o", str(built)], translations)
        if line_tables_of(built) != built:
            run_command(["dsymutil", "--flat", str(built), "-o", str(line_tables_of(built))])
        for file in objects:
            os.unlink(file)

    def _compile(self, text: bytes, index: int, has_twins: bool, translations: Sequence[Translation]) -> str:
        source, compiled = (str(self._folder / f"{index}.{suffix}") for suffix in ("ii", "o"))
        Path(source).write_bytes(text)
        twins = ("-frtti", "-ffunction-sections") if has_twins else ()
        usage = ("-fstack-usage",) if self._compiler.tells_stack_usage else ()
        self._run([*_CODE, *_RETURNS, *_STACKS, *twins, *usage, "-c", source, "-o", compiled], translations)
        os.unlink(source)
        return compiled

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
            raise _Failure(outcome.messages, translations)


def _has_device_code(unit: Unit) -> bool:
    """A function that lacks its mark may lie in any unit but that of `main`."""
    return not defines_main(unit) or any(function.body and function.runs_on_device for function in unit.functions)


def _link_options(is_host: bool) -> list[str]:
    """The program's names mean its own code, whatever else the process has loaded.

    A build for cores alone sheds its host code, which may call what only the host's text defines.
    """
    if sys.platform == "darwin":
        return ["-shared", *([] if is_host else ["-Wl,-dead_strip", "-Wl,-exported_symbol,_ascendrun_*"])]
    exports = Path(__file__).with_name("host_exports.map" if is_host else "core_exports.map")
    shed = [] if is_host else ["-Wl,--gc-sections"]
    return ["-shared", "-Wl,-z,defs", "-Wl,-Bsymbolic", *shed, "-Xlinker", f"--version-script={exports}"]
