"""The libraries that a program links, as `-l` names them."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ascendrun.cpp.toolchain.compiler import Compiler
from ascendrun.errors import BadInput

# The vendor's, whose place the simulator takes.
_SIMULATED = re.compile(
    r"ascendcl|acl_rt|acl_op_compiler|runtime\w*|nnopbase|(cust_)?opapi\w*|tiling_api|platform|register|graph(_base)?"
    r"|c_sec|ascendalog|unified_dlog|ascendc_runtime|cpudebug\w*|tikicpulib\w*|tikcpp_debug|pem_davinci|ascend_hal"
)
_FILE = re.compile(r"/|\.(a|o|dylib|so(\.\d+)*)$")
_SUFFIXES = (".so", ".dylib", ".a")
_KNOWN_TO_THE_LINKER = ("/usr/local/lib", "/usr/local/lib64")


class Libraries(NamedTuple):
    options: Sequence[str] = ()  # for the linker
    identity: Sequence[object] = ()  # changes when one of them does


def find_libraries(compiler: Compiler, names: Sequence[str]) -> Libraries:
    """A name that is not found here is left to the linker, which may know more."""
    wanted = [name for name in names if not _SIMULATED.fullmatch(name)]
    folders = _search_path(compiler) if wanted else []
    options, identity = list[str](), list[object]()
    for name in wanted:
        if file := _file_of(name, folders):
            options += [str(file), "-Xlinker", "-rpath", "-Xlinker", str(file.parent)]
            identity.append((str(file), file.stat().st_size, file.stat().st_mtime_ns))
        else:
            options.append(f"-l{name}")
            identity.append(name)
    if any("_main" in Path(name).name for name in wanted):  # nothing in a shared object asks an archive for main
        options += ["-u", "_main" if sys.platform == "darwin" else "main"]
    return Libraries(options, identity)


def _file_of(name: str, folders: Sequence[str]) -> Path | None:
    if not _FILE.search(name):
        files = (Path(folder, f"lib{name}{suffix}").absolute() for folder in folders for suffix in _SUFFIXES)
        return next(filter(Path.is_file, files), None)
    if not Path(name).is_file():
        raise BadInput(f"-l {name}: there is no such file")
    return Path(name).absolute()


def _search_path(compiler: Compiler) -> list[str]:
    told = re.search(r"^libraries: =(.*)", os.fsdecode(compiler.run(["-print-search-dirs"]).output), re.MULTILINE)
    path = os.pathsep.join([os.environ.get("LIBRARY_PATH", ""), told[1] if told else "", *_KNOWN_TO_THE_LINKER])
    return [folder for folder in path.split(os.pathsep) if folder]
