"""Why a host source does not compile: a mistake of the user's, or a part of the toolkit that is not simulated."""

import re
from collections.abc import Collection

from ascendrun.cpp.building.messages import compile_errors
from ascendrun.device import vendor_names
from ascendrun.errors import AscendrunError, Diagnostic, Unsupported
from ascendrun.report.site import source_text

_SHOWN = 5
_UNKNOWN_NAME = re.compile(
    "not declared|not been declared|not a member|does not name|no member named|undeclared|unknown type name"
    "|no template named|no type named|incomplete type|type specifier is required|expected "
)
_QUOTED = re.compile("'([^']*)'")
_ATVOSS_NAMES = "Ele|Reduce|Broadcast|DAG|Bind$|Placeholder|Vec$|Elems$|MemOpt|MemLevel|BRC|REDUCE|MAKE_CONST"
# The folder of a library's headers, and how its names begin.
_WHOLE_LIBRARIES = (
    ("atvoss", _ATVOSS_NAMES, "atvoss, for the 950"),
    ("opdev", "op$|l0op|acl|ACL", "the layer for hand-written aclnn APIs"),
    ("acl", "acl|ACL", "ACL in host code"),
    ("runtime", "rt[A-Z]|RT_", "the runtime in host code"),
    ("hccl", "Hccl|HCCL", "HCCL"),
    ("nlohmann", "nlohmann|NLOHMANN", "JSON: install its headers, as with apt install nlohmann-json3-dev"),
)


def explain_compile_failure(messages: str, included: Collection[str]) -> AscendrunError:
    """`included` has the names of the headers that came from outside the project."""
    from ascendrun.cpp.building.diagnostics import compile_error

    errors = compile_errors(messages)
    unknown = [error for error in errors if _UNKNOWN_NAME.search(error.message)]
    lacking: dict[str, Diagnostic] = {}
    for error in unknown:
        for name in _lacking_names(error, included):
            lacking.setdefault(name, error)
    if not errors or errors[0] not in lacking.values():
        return compile_error(messages)
    shown = list(lacking.items())[:_SHOWN]
    lines = [f"host code uses what is not simulated yet: {', '.join(name for name, _ in shown)}"]
    for error in dict.fromkeys(error for _, error in shown):
        lines += [f"{error.file}:{error.line}: {error.message}", f"    {source_text(error.file, error.line)}"]
    return Unsupported("\n".join(lines)).at([each._replace(message=f"{name} is not simulated") for name, each in shown])


def _lacking_names(error: Diagnostic, included: Collection[str]) -> list[str]:
    """A syntax error may come of a macro or a type that we lack, so then the line's own words count."""
    text, line = error.message.partition("; did you mean")[0], source_text(error.file, error.line)
    is_syntax = "expected " in text or "type specifier" in text
    words = re.findall(r"\w+", line if is_syntax else " ".join(_QUOTED.findall(text)))
    known = {name.word: feature for name, feature in vendor_names.host_toolkit().items()}
    if "AscendC::" in text + line or "'AscendC'" in text:  # the library's host functions are listed with its calls
        known |= {name.word: feature for name, feature in vendor_names.ascend_c().items() if _is_hosts(name, words)}
    for folder, pattern, feature in _WHOLE_LIBRARIES:
        if not is_syntax and any(folder in header.split("/") for header in included):
            known |= {word: feature for word in words if re.match(pattern, word)}
    return [vendor_names.with_feature(word, known[word]) for word in dict.fromkeys(words) if word in known]


def _is_hosts(name: vendor_names.Name, words: Collection[str]) -> bool:
    return name.word in words and name.word != "AscendC" and (not name.scope or name.scope.rstrip(".:") in words)
