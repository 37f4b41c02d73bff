"""Compiling Ascend C sources to a shared object.

Sources are preprocessed on every run, and the result is the key of the cache. So a change to any header, to
the include path or to a define makes a new build, and a change to a comment does not.
"""

import hashlib
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ascendrun.cpp import headers
from ascendrun.cpp.bridge.stacks import files_declaration, line_tables_of
from ascendrun.cpp.building.cache import cache_folder, drop_old_builds, is_cached, scratch_in, write_whole
from ascendrun.cpp.toolchain.compiler import Compiler
from ascendrun.device.soc import Soc
from ascendrun.errors import BadInput
from ascendrun.home import PACKAGE
from ascendrun.runtime.isolate import building

_PACKAGE = Path(PACKAGE)
_LANGUAGE = ("-std=gnu++17", "-w", "-fPIC", "-pthread", "-fsigned-char")
# Unoptimised code builds fastest, and nearly all of a run is spent in the device.
_CODE = ("-O0", "-ffp-contract=off", "-fno-strict-aliasing", "-fwrapv", "-Wno-narrowing", "-fdiagnostics-color=never")
# A position is a chain of return addresses. Every addr2line reads version 4 of the tables that give their lines.
_STACKS = ("-gdwarf-4", "-g1", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls", "-funwind-tables")
_CORE_VERSIONS = {2201: 220, 3510: 310}
_MISSING_HEADER = re.compile(r"fatal error: (?:'(.+)' file not found|(.+): No such file or directory)")


class Sources(NamedTuple):
    files: Sequence[Path]
    defines: Sequence[str] = ()  # NAME or NAME=VALUE
    include_folders: Sequence[Path] = ()


@building()
def build(sources: Sources, soc: Soc) -> Path:
    """The shared object, from the cache if it is there."""
    _check(sources)
    compiler, folder, simulator = Compiler(), cache_folder(), _simulator_digest()
    stand_ins = folder / f"headers-{hashlib.sha256(Path(headers.__file__).read_bytes()).hexdigest()[:16]}"
    units = [_preprocess(compiler, file, _options(sources, soc), stand_ins) for file in sources.files]
    digests = [hashlib.sha256(unit).hexdigest() for unit in units]
    target = folder / f"{hashlib.sha256(repr((compiler.identity, simulator, digests)).encode()).hexdigest()[:32]}.so"
    if not is_cached(target):
        _compile(compiler, units, target)
        drop_old_builds(folder)
    return target


def _check(sources: Sources) -> None:
    for file in sources.files:
        if not file.is_file():
            raise BadInput(f"{file} is a folder, not a source file" if file.is_dir() else f"there is no file {file}")
    for folder in sources.include_folders:
        if not folder.is_dir():
            raise BadInput(f"-I {folder}: there is no such folder")
    for define in sources.defines:
        if not re.match(r"[A-Za-z_]\w*($|[=(])", define):
            raise BadInput(f"-D {define}: write NAME or NAME=VALUE")


def _simulator_digest() -> str:
    """Of the code that the declarations come from. Reading it is much faster than importing it."""
    digest = hashlib.sha256()
    folders = [each for part in ("device", "cpp") for each in os.walk(_PACKAGE / part)]
    files = [os.path.join(folder, name) for folder, _, names in folders for name in names if name.endswith(".py")]
    for file in sorted([str(_PACKAGE / "dtypes.py"), *files]):
        with open(file, "rb", buffering=0) as stream:
            digest.update(stream.read())
    return digest.hexdigest()


def _options(sources: Sources, soc: Soc) -> list[str]:
    chip = {
        "__NPU_ARCH__": soc.arch.number,
        "__CCE_AICORE__": _CORE_VERSIONS[soc.arch.number],
        "ASCENDRUN_SOC_NAME": f'"{soc.name}"',
    }
    defines = [*(f"{name}={value}" for name, value in chip.items()), *sources.defines]
    folders = [*sources.include_folders, headers.INCLUDE]
    return [*(f"-D{define}" for define in defines), *(f"-I{folder.absolute()}" for folder in folders)]


def _preprocess(compiler: Compiler, file: Path, options: Sequence[str], stand_ins: Path) -> bytes:
    """A vendor header that we lack gets a stand-in the first time that any source includes it."""
    arguments = [*_LANGUAGE, *options, f"-I{stand_ins}", "-include", str(headers.PRELUDE), "-E", "-x", "c++"]
    written = set()
    while not (outcome := compiler.run([*arguments, str(file.absolute())])).succeeded:
        missing = _MISSING_HEADER.search(outcome.messages)
        header = missing[1] or missing[2] if missing else ""
        text = headers.stand_in_for(header)
        if text is None or header in written:
            from ascendrun.cpp.building.diagnostics import compile_error

            raise compile_error(outcome.messages)
        write_whole(stand_ins / header, text)
        written.add(header)
    return outcome.output


def _compile(compiler: Compiler, units: Sequence[bytes], target: Path) -> None:
    # These import the whole instruction table, which a cached run does without.
    from ascendrun.cpp.building.diagnostics import explain_failure
    from ascendrun.cpp.rewrite.translate import translate

    translations = [translate(unit) for unit in units]
    users_files = {token.file for translation in translations for token in translation.tokens}
    with scratch_in(target.parent) as scratch:
        files = [Path(scratch, f"{number}.ii") for number in range(len(units))]
        for file, translation in zip(files, translations, strict=True):
            file.write_bytes(translation.text + (files_declaration(users_files) if file is files[0] else b""))
        built = os.path.join(scratch, "built")
        outcome = compiler.run([*_LANGUAGE, *_CODE, *_STACKS, *_link_options(), *map(str, files), "-o", built])
        if not outcome.succeeded:
            raise explain_failure(outcome.messages, translations)
        if line_tables_of(target) != target:
            os.replace(f"{built}.dSYM/Contents/Resources/DWARF/built", line_tables_of(target))
        os.replace(built, target)


def _link_options() -> list[str]:
    """The program's names mean its own code, whatever else the process has loaded."""
    if sys.platform == "darwin":
        return ["-shared"]
    exports = f"--version-script={Path(__file__).with_name('exports.map')}"
    return ["-shared", "-Wl,-z,defs", "-Wl,-Bsymbolic", "-Xlinker", exports]
