"""The folder of builds, when it holds other files, is damaged or is shared."""

import os
import stat
from pathlib import Path

import pytest

from ascendrun.cpp.building import cache

PROGRAM = '#include <cstdio>\n#include "acl/acl_rt.h"\nint main() { std::printf("%d", ACL_SUCCESS + 7); }'
PROJECT = Path(__file__).parents[2] / "examples/row_scale"


@pytest.fixture
def place(workdir, monkeypatch):
    monkeypatch.setenv("ASCENDRUN_CACHE", str(workdir / "cache"))
    return workdir / "cache"


def damage(place):
    """Each file keeps its size, so that only its content tells."""
    for file in filter(Path.is_file, place.rglob("*")):
        content = file.read_bytes()
        file.write_bytes(content[: len(content) // 2].ljust(len(content), b"?"))


def test_only_its_own_old_builds_are_dropped(place, tree, monkeypatch):
    theirs = ["cache/mine.so", f"cache/build-{'a' * 32}/0.so", "cache/callers/k.cpp"]
    tree(dict.fromkeys(theirs, "kept"))
    monkeypatch.setattr(cache, "_MOST_BUILDS", 1)
    old, new = (cache.cache_folder() / f"build-{digit * 32}" for digit in "10")
    for build in (old, new):
        with cache.stored_as(build) as draft:
            (draft / "0.so").write_text("built")
        os.utime(build, (0, 0))
    assert (cache.is_cached(old), cache.is_cached(new)) == (False, True)
    assert [Path(name).read_text() for name in theirs] == ["kept"] * 3


def test_a_damaged_program_is_built_again(place, any_compiler, process, write):
    source = write("main.asc", PROGRAM)
    assert process("run", source).stdout == b"7"
    damage(place)
    assert process("run", source).stdout == b"7"


def test_a_damaged_project_is_built_again(place, any_compiler, process):
    command = f"op {PROJECT} --shape 3,5 --shape gamma=5 --random 0 --verify"
    process(command)
    damage(place)
    assert b"verified" in process(command).stdout


def test_users_who_share_the_place_run_none_of_each_others_builds(place, monkeypatch):
    first, uid = cache.cache_folder(), os.geteuid()
    assert first.parent == place and stat.S_IMODE(first.stat().st_mode) == 0o700
    monkeypatch.setattr(os, "geteuid", lambda: uid + 1)  # so the folder of that name is another user's
    second = cache.cache_folder()
    assert second.is_dir() and not second.is_relative_to(place)
