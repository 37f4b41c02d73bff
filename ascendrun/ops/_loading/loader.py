"""Loading a user's operator: a Python file, or a folder with an `__init__.py`, that defines `OPERATOR`."""

import hashlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from ascendrun.errors import BadInput, is_debugger_quit
from ascendrun.ops._loading.validate import BrokenOperator, explain, guarded
from ascendrun.ops._spec.operator import Operator

_PACKAGE_FILE = "__init__.py"


def load_operator(path: str | os.PathLike[str]) -> Operator:
    """The operator at that path. Its code is run, as an import runs it."""
    file = Path(path)
    if file.is_dir():
        file /= _PACKAGE_FILE
        if not file.is_file():
            raise BadInput(
                f"{path} has no {_PACKAGE_FILE}, which is where a folder defines its OPERATOR, "
                "and no op_host/ and op_kernel/, which make it an operator project"
            )
    elif not file.exists():
        raise BadInput(f"{path}: no such file or folder; 'ascendrun new NAME' makes an operator")
    elif file.suffix.lower() != ".py" or not file.is_file():
        raise BadInput(f"{path} is not an operator: expected a .py file or a folder that defines OPERATOR")
    operator = getattr(import_file(file.absolute()), "OPERATOR", None)
    if operator is None:
        raise BrokenOperator(f"{file} defines no OPERATOR; write OPERATOR = Operator(name, inputs, kernels, golden)")
    if not isinstance(operator, Operator):
        raise BrokenOperator(f"{file}: OPERATOR is of type {type(operator).__name__}, not ascendrun.ops.Operator")
    given = os.fspath(path)
    return guarded(operator, str(file))._replace(path=os.path.join(".", given) if given.startswith("-") else given)


def import_file(file: Path) -> ModuleType:
    # A name of its own, so that an operator called `copy` or `math` hides nothing.
    name = f"_ascendrun_operator_{hashlib.sha256(os.fsencode(file)).hexdigest()[:12]}"
    for stale in [each for each in sys.modules if each.partition(".")[0] == name]:
        del sys.modules[stale]
    loader = SourceFileLoader(name, str(file))  # none would be found for .PY
    spec = importlib.util.spec_from_file_location(
        name, file, loader=loader, submodule_search_locations=[str(file.parent)]
    )
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        with neighbours_importable(file.parent), redirect_stdout(sys.stderr):  # stdout may be owed to --json
            loader.exec_module(module)
    except (Exception, SystemExit) as error:
        if is_debugger_quit(error):
            raise
        raise explain(error, str(file)) from error
    return module


@contextmanager
def neighbours_importable(folder: Path) -> Iterator[None]:
    """`import kernel` finds the file beside this operator, and not the one beside an earlier operator."""
    known, writes_no_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.dont_write_bytecode = True  # cached code misses an edit made within the same second
    sys.path.append(str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.dont_write_bytecode = writes_no_bytecode
        sys.path.remove(str(folder))
        for name in set(sys.modules) - known:
            if getattr(sys.modules[name], "__file__", None) == str(folder / f"{name}.py"):
                del sys.modules[name]
