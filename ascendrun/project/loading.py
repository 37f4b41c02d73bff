"""From what the user named to an operator: a built-in one, a Python one or a project's."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ascendrun.errors import BadInput
from ascendrun.ops import Operator
from ascendrun.ops._loading import registry
from ascendrun.project.names import is_same_name

if TYPE_CHECKING:
    from ascendrun.project.layout import Project
    from ascendrun.project.operator import LoadedOperator


class Choices(NamedTuple):
    """The options that decide what a project's operator is, and so which other options there are."""

    op: str | None = None
    defines: Sequence[str] = ()
    include: Sequence[Path] = ()
    timeout: float | None = None  # for each call of the host side

    @property
    def words(self) -> list[str]:
        pairs = [("--op", self.op), *(("-D", each) for each in self.defines), *(("-I", str(x)) for x in self.include)]
        return [word for option, value in pairs if value for word in (option, value)]


NO_CHOICES = Choices()


def find_operator(name: str, choices: Choices = NO_CHOICES) -> Operator:
    """A built-in one, or else what lies at that path."""
    if name not in registry.operator_names() and is_project_path(name):
        return operator_at(name, choices)
    return registry.find_operator(name)


def operator_as_typed(name: str, choices: Choices, reference: str | None, takes_torch: bool) -> Operator:
    return with_users_reference(find_operator(name, choices), reference, takes_torch)


def with_users_reference(operator: Operator, spec: str | None, takes_torch: bool) -> Operator:
    if spec is None:
        if takes_torch:
            raise BadInput("--torch says how to call a reference; give --reference too")
        return operator
    from ascendrun.project.reference import with_reference

    words = [*operator.load_options, "--reference", spec, *["--torch"] * takes_torch]
    return with_reference(operator, spec, takes_torch)._replace(load_options=words)


def operator_at(path: str, choices: Choices = NO_CHOICES) -> Operator:
    if not is_project_path(path):
        from ascendrun.ops._loading.loader import load_operator

        return load_operator(path)
    from ascendrun.project.golden import with_own_reference
    from ascendrun.project.layout import Project

    loaded = load_project(Project.at(Path(path), choices.defines, choices.include), choices.op, choices.timeout)
    path = os.path.join(".", path) if path.startswith("-") else path
    return with_own_reference(loaded)._replace(path=path, load_options=choices.words)


def is_project_path(path: str) -> bool:
    """Also one that lacks a half, so that the error can say which."""
    folder = Path(path)
    return not (folder / "__init__.py").exists() and any((folder / x).is_dir() for x in ("op_host", "op_kernel"))


def load_project(project: "Project", op: str | None = None, timeout: float | None = None) -> "LoadedOperator":
    from ascendrun.project.host_side import HostSide
    from ascendrun.project.operator import LoadedOperator

    host = HostSide(project) if timeout is None else HostSide(project, timeout=timeout)
    definitions = host.definitions
    if not definitions:
        raise BadInput(f"{project.host_folder} defines no operator: no source there has an OP_ADD")
    names = [name for name in definitions if name == op] or [x for x in definitions if not op or is_same_name(x, op)]
    if len(names) != 1:
        problem = f"has no operator {op}" if op else "has several operators"
        raise BadInput(f"{project.folder} {problem}; choose with --op one of {', '.join(definitions)}")
    return LoadedOperator(project, host, definitions[names[0]])
