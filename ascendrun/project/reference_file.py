"""Calling a function in a user's Python file: its mistakes get a line, and it leaves no trace."""

import ast
import os
import symtable
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from ascendrun.errors import BadInput, is_debugger_quit
from ascendrun.ops._loading.loader import import_file, neighbours_importable
from ascendrun.ops._loading.validate import BrokenOperator, explain
from ascendrun.runtime.isolate import building


class ReferenceFile:
    """It is imported when a function is first needed, since torch takes seconds to load."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()

    @cached_property
    def tree(self) -> ast.Module:
        try:
            return ast.parse(self.path.read_bytes(), str(self.path))
        except OSError as error:
            raise BadInput(f"{self.path}: {error.strerror}") from None
        except (SyntaxError, ValueError) as error:
            raise explain(error, str(self.path)) from None

    def may_define(self, name: str) -> bool:
        """Judged without running it."""
        if any(isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(self.tree)):
            return True
        try:
            symbols = symtable.symtable(ast.unparse(self.tree), str(self.path), "exec").get_symbols()
        except SyntaxError:  # the import reports it, with its true line
            return True
        return any(each.get_name() == name and (each.is_assigned() or each.is_imported()) for each in symbols)

    def imports(self, module: str) -> bool:
        nodes = list(ast.walk(self.tree))
        plain = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        return module in [*plain, *(node.module for node in nodes if isinstance(node, ast.ImportFrom))]

    def lacks(self, name: str) -> BrokenOperator:
        functions = [node.name for node in self.tree.body if isinstance(node, ast.FunctionDef)]
        return BrokenOperator(f"{self.path} defines no {name}; its functions are {', '.join(functions) or 'none'}")

    @cached_property
    def _module(self) -> ModuleType:
        with building(), _printing_to_stderr():
            return import_file(self.path)

    def value(self, name: str) -> Any:
        """`name` may have dots, for a member of a class."""
        found = self._module
        for part in name.split("."):
            if not hasattr(found, part):
                raise self.lacks(name)
            found = getattr(found, part)
        return found

    def function(self, name: str) -> Callable[..., Any]:
        found: Callable[..., Any] = self.value(name)
        if not callable(found):
            raise BrokenOperator(f"{self.path}: {name} is of type {type(found).__name__}, not a function")
        return found

    def place(self, name: str) -> str:
        code = getattr(self.value(name), "__code__", None)
        return f"{code.co_filename}:{code.co_firstlineno}" if code else str(self.path)

    def call(self, name: str, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        function = self.function(name)
        try:
            with neighbours_importable(self.path.parent), _printing_to_stderr():
                return function(*arguments, **keywords)
        except (Exception, SystemExit) as error:
            if is_debugger_quit(error):
                raise
            raise explain(error, self.place(name)) from error


@contextmanager
def _printing_to_stderr() -> Iterator[None]:
    """stdout may be owed to --json. Programs that the file starts write to the descriptor itself."""
    sys.stdout.flush()
    stdout = os.dup(1)
    try:
        os.dup2(2, 1)
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)
