import shutil
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    """One cache for the whole session, so that each program is built once."""
    monkeypatch.setenv("ASCENDRUN_CACHE", str(tmp_path_factory.getbasetemp() / "cpp-cache"))


@pytest.fixture
def any_compiler():
    if not (shutil.which("g++") or shutil.which("clang++")):
        pytest.skip("no C++ compiler is installed")


@pytest.fixture
def tree(workdir):
    """`tree({"a/b.py": text})` writes files below the working folder."""

    def write(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return workdir

    return write
