import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

# The same examples on every run, so that a failure can be repeated.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
# Nearly each of their tests has a C++ build of its own, which takes seconds.
BUILDING = """
    cli/test_children cli/test_own_operators cpp/test_blame cpp/test_build cpp/test_cache cpp/test_checks
    cpp/test_dialect cpp/test_portability cpp/test_sides cpp/test_stacks insight/test_gdb project/test_aclnn
    project/test_host_side project/test_sweep suite/test_examples suite/test_samples suite/test_unit_tests
"""
IMPORT_TORCH = ("test_load.py", "test_reference.py", "test_names.py")


def pytest_addoption(parser):
    parser.addoption("--bless", action="store_true", help="Rewrite the expected reports in tests/ui.")


def is_slow(item):
    """`make test` leaves these to `make test-slow`: the files above, and the second compiler's turn at any test."""
    compiler = item.callspec.params.get("compiler") if hasattr(item, "callspec") else None
    name = f"{item.path.parent.name}/{item.path.stem}"
    return name in BUILDING.split() or (compiler == "g++" and shutil.which("clang++") is not None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A fork costs more once a worker has grown, so the tests that start the most processes go first."""
    for item in filter(is_slow, items):
        item.add_marker("slow")
    forking = ["ui", "cpp", "suite", "cli", "api", "insight", "front_ends", "runtime", "project"]
    ranks = {ROOT / "tests" / name: rank for rank, name in enumerate(forking)}
    items.sort(key=lambda item: (item.path.name in IMPORT_TORCH, ranks.get(item.path.parent, len(ranks))))


def _words(command, extra):
    return [*shlex.split(command), *map(str, extra)]


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    """One cache for the whole run and all its processes, so that each program is built once."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "cpp-cache"
    monkeypatch.setenv("ASCENDRUN_CACHE", str(folder))
    return folder


@pytest.fixture
def any_compiler():
    if not (shutil.which("g++") or shutil.which("clang++")):
        pytest.skip("no C++ compiler is installed")


@pytest.fixture(params=["g++", "clang++"])
def compiler(request, monkeypatch):
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    monkeypatch.setenv("CXX", request.param)


@pytest.fixture
def tree(workdir):
    """`tree({"a/b.py": text})` writes files below the working folder."""

    def write(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return workdir

    return write


@pytest.fixture
def workdir(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(workdir):
    """`cli("add --verify", path, code=0)` runs the command in this process and checks its exit code."""
    from ascendrun.cli.app import app

    def run(command, *extra, code=0, app=app):
        result = CliRunner().invoke(app, _words(command, extra), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture
def cli_json(cli):
    """Like `cli` with `--json`, returning the parsed object."""

    def refuse_constant(name):
        raise AssertionError(f"{name} is not JSON")

    def run(command, *extra, **keywords):
        return json.loads(cli(command, *extra, "--json", **keywords).stdout, parse_constant=refuse_constant)

    return run


@pytest.fixture
def process(workdir):
    """Like `cli`, in a process of its own. Other keywords go to `subprocess.run`."""

    def run(command, *extra, code=0, env=None, **keywords):
        keywords = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120} | keywords
        environment = os.environ | {"PYTHONPATH": str(ROOT)} | (env or {})
        arguments = [sys.executable, "-m", "ascendrun", *_words(command, extra)]
        result = subprocess.run(arguments, env=environment, **keywords)
        assert result.returncode == code, result.stderr
        assert b"Traceback" not in (result.stderr or b"")
        return result

    return run
