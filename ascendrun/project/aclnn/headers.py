"""The headers of a generated API. Their functions only pass the call on to calls.py."""

from collections.abc import Sequence
from pathlib import Path

from ascendrun.cpp.building.cache import build_folder, is_cached, stored_as
from ascendrun.cpp.headers import INCLUDE
from ascendrun.project.aclnn.signatures import Api, Planner

# As a header of ours it has no part in a finding's position.
_HEADER = """#pragma once
#include <aclnn/aclnn_base.h>
#line 1 "{own}"
extern "C" {{
{planners}
__attribute__((used)) inline aclnnStatus {launcher}(void* workspace, uint64_t size, aclOpExecutor* executor,
                                                      aclrtStream stream)
{{
    return ::ascendrun::aclnn_call("run_operator", __func__, workspace, size, executor, stream);
}}
}}
"""
_PLANNER = """__attribute__((used)) inline aclnnStatus {name}({parameters}uint64_t* size, aclOpExecutor** executor)
{{
    return ::ascendrun::aclnn_call("plan_operator", __func__, {arguments}size, executor);
}}
"""
_FOLDERS = ("aclnnop", "aclnnop/level2")  # where an installed package has the headers too


def header_folder(apis: Sequence[Api]) -> Path:
    """It also has a source beside each header, for a program that declares the functions by itself."""
    files = {}
    for api in apis:
        files[api.header] = _header(api)
        for name in (*(f"{folder}/{api.header}" for folder in _FOLDERS), source_of(api)):
            files[name] = f'#include "{"../" * name.count("/")}{api.header}"\n'
    folder = build_folder(f"aclnn {files!r}")
    if not is_cached(folder):
        with stored_as(folder) as draft:
            for name, text in files.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_text(text, "utf-8", "surrogateescape")
    return folder


def source_of(api: Api) -> str:
    return f"{api.header.removesuffix('.h')}.cpp"


def _header(api: Api) -> str:
    own = f"{INCLUDE}/aclnn/{api.header}".replace("\\", "\\\\").replace('"', '\\"')
    return _HEADER.format(own=own, planners="".join(map(_planner, api.planners)), launcher=api.launcher)


def _planner(planner: Planner) -> str:
    """The definition's names could be keywords or macros, so the parameters are numbered."""
    numbered = [(each.spelling, f"argument{number}") for number, each in enumerate(planner.parameters)]
    parameters = "".join(f"{spelling} {name}, " for spelling, name in numbered)
    return _PLANNER.format(name=planner.name, parameters=parameters, arguments="".join(f"{n}, " for _, n in numbered))
