"""Which aclnn functions a project has: those that its build generates, and those that it writes by hand."""

import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ascendrun.project.aclnn.signatures import Api, apis_of
from ascendrun.project.layout import Project, code_of
from ascendrun.project.names import plain_name

if TYPE_CHECKING:
    from ascendrun.project.host_side import HostSide

_PREFIXES = {"aclnn": "aclnn", "aclnn_inner": "aclnnInner"}  # by ACLNNTYPE; the third, aclnn_exclude, has none
_DEFINED = re.compile(r"\baclnnStatus\s+(aclnn\w+)GetWorkspaceSize\s*\([^;{]*\{")


class Offer:
    def __init__(self, project: Project) -> None:
        self.project = project

    @cached_property
    def apis(self) -> list[Api]:
        """It builds the host side, unless the build settings ask for no API."""
        if not any(kind in _PREFIXES for kind in self._kinds.values() or ["aclnn"]):
            return []
        apis: list[Api] = []
        for name, definition in self.host.definitions.items():
            kind = self._kinds.get(plain_name(name)) or next(iter(self._kinds.values()), "aclnn")
            apis += apis_of(definition, _PREFIXES[kind]) if kind in _PREFIXES else ()
        return [api for api in apis if api.launcher not in self._hand_written]

    @cached_property
    def host(self) -> "HostSide":
        from ascendrun.project.host_side import HostSide

        return HostSide(self.project)

    def explain(self, function: str) -> str:
        """For a function that does not build."""
        planners = {planner.name: planner for api in self.apis for planner in api.planners}
        if function in planners:
            return f"the definition gives {planners[function].declaration}"
        launcher = function.removesuffix("GetWorkspaceSize")
        if file := self._hand_written.get(launcher):
            return f"{launcher} is written by hand, in {file}, and such op_api layers are not simulated"
        if launcher in (api.launcher for api in self.apis):
            return ""
        own = ", ".join(api.launcher for api in self.apis) or "none (ACLNNTYPE aclnn_exclude)"
        return f"{launcher} is not generated from this project, and other operators are not simulated; it has {own}"

    @cached_property
    def _kinds(self) -> Mapping[str, str]:
        """Each ACLNNTYPE, by its OPTYPE. Conditions are not judged, so one that asks for an API wins."""
        kinds: dict[str, str] = {}
        for command in self.project.commands:
            given = command.after("ACLNNTYPE")
            for name, kind in zip(command.after("OPTYPE") or [""], given, strict=False):
                if kinds.get(plain_name(name)) not in _PREFIXES:
                    kinds[plain_name(name)] = kind
        return kinds

    @cached_property
    def _hand_written(self) -> Mapping[str, Path]:
        return {name: file for file in self.project.api_sources for name in _DEFINED.findall(code_of(file))}
