"""Finding a build again without the preprocessor, when the file system shows that nothing has changed.

A folder changes when a file appears in it, so a new header that would be found first counts too.
"""

import json
import os
import re
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from ascendrun.cpp.building.cache import build_folder, is_cached, mark_used, stand_ins_folder, write_whole
from ascendrun.cpp.building.preprocess import Preprocessed, Sources
from ascendrun.cpp.product import Product
from ascendrun.cpp.rewrite.tokens import opened_files, unescape

_SETTLED_NS = 3 * 10**9  # a file that is younger could change again within the grain of its file system's clock
_ANY_FILE = re.compile(rb'^# \d+ "(.*)" 1', re.MULTILINE)
_SUBFOLDER = re.compile(rb'#[ \t]*include[ \t]*["<]([^">\n]+)/')
_NOT_FROM_FILES = re.compile(rb"__has_include|__DATE__|__TIME")
_VARIABLES = ("CPATH", "CPLUS_INCLUDE_PATH")


class LastBuild:
    """Of these sources. The key has all else that decides the build."""

    def __init__(self, sources: Sources, *key: object) -> None:
        self._sources, self._started = sources, time.time_ns()
        given = [*sources.files, *sources.include_folders, *sources.forced_includes, *sources.spare_folders]
        settings = [os.environ.get(name) for name in _VARIABLES]
        # These, and options in CXX, may name relative paths too.
        has_options = any(settings) or " " in os.environ.get("CXX", "")
        is_same_anywhere = all(map(os.path.isabs, given)) and not has_options
        folder = build_folder(repr(("last", sources, is_same_anywhere or os.getcwd(), settings, key)))
        self._record = folder / "last.json"

    def find(self) -> Product | None:
        with suppress(OSError, ValueError, TypeError):
            name, stamps = json.loads(self._record.read_bytes())
            build = self._record.parent.with_name(name)
            if stamps == _stamps(stamps) and is_cached(build) and mark_used(self._record.parent):
                return Product.load(build)
        return None

    def keep(self, product: Product, texts: Sequence[Preprocessed]) -> None:
        if any(each.failure or _NOT_FROM_FILES.search(each.written) for each in texts):
            return
        sources = self._sources
        given = [os.path.abspath(file) for file in (*sources.files, *sources.forced_includes)]
        files = {*given, *(unescape(name.decode("latin-1")) for each in texts for name in _ANY_FILE.findall(each.text))}
        own = {*given, *(file for each in texts for file in opened_files(each.text))}
        searched = {*map(os.path.dirname, own), *map(str, (*sources.include_folders, *sources.spare_folders))}
        searched |= {os.path.abspath(each) for path in map(os.getenv, _VARIABLES) if path for each in path.split(":")}
        subfolders = {"", *(os.fsdecode(name) for each in texts for name in _SUBFOLDER.findall(each.written))}
        folders = {os.path.join(folder, name) for folder in searched for name in subfolders}
        stamps = _stamps({*files, *map(os.path.dirname, files), *folders, str(stand_ins_folder())})
        if all(stamp[0] < self._started - _SETTLED_NS for stamp in stamps.values() if stamp):
            write_whole(self._record, json.dumps([product.folder.name, stamps]))


def _stamps(paths: Iterable[str]) -> dict[str, list[int]]:
    return {path: _stamp(path) for path in paths}


def _stamp(path: str) -> list[int]:
    """No program can set the first number. It is empty for a path that does not exist."""
    try:
        status = os.stat(path)
    except OSError:
        return []
    return [status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino]
