"""Why a host source does not compile: a mistake of the user's, or a part of the toolkit that is not simulated."""

import re
from collections.abc import Collection

from ascendrun.cpp.building.messages import compile_errors
from ascendrun.device import vendor_names
from ascendrun.errors import AscendrunError, Diagnostic, Unsupported
from ascendrun.project.host_side.stand_ins import unsimulated_feature
from ascendrun.report.site import source_text

_SHOWN = 5
_UNKNOWN_NAME = re.compile(
    "not declared|not been declared|not a member|does not name|no member named|undeclared|unknown type name"
    "|no template named|no type named|incomplete type|type specifier is required|expected "
)
_QUOTED = re.compile("'([^']*)'")


def explain_compile_failure(messages: str, included: Collection[str]) -> AscendrunError:
    """`included` has the names of the headers that came from outside the project."""
    from ascendrun.cpp.building.diagnostics import compile_error

    errors = compile_errors(messages)
    unknown = [error for error in errors if _UNKNOWN_NAME.search(error.message)]
    lacking: dict[str, Diagnostic] = {}
    for error in unknown:
        for name in _lacking_names(error):
            lacking.setdefault(name, error)
    if errors[:1] == unknown[:1] and errors and errors[0] not in lacking.values():
        headers = [(name, feature) for name in sorted(included) if (feature := unsimulated_feature(name))]
        lacking = {vendor_names.with_feature(*header): errors[0] for header in headers[:1]} | lacking
    if not errors or errors[0] not in lacking.values():
        return compile_error(messages)
    shown = list(lacking.items())[:_SHOWN]
    lines = [f"host code uses what is not simulated yet: {', '.join(name for name, _ in shown)}"]
    for error in dict.fromkeys(error for _, error in shown):
        lines += [f"{error.file}:{error.line}: {error.message}", f"    {source_text(error.file, error.line)}"]
    return Unsupported("\n".join(lines)).at([each._replace(message=f"{name} is not simulated") for name, each in shown])


def _lacking_names(error: Diagnostic) -> list[str]:
    """A syntax error may come of a macro or a type that we lack, so then the line's own words count."""
    text = error.message.partition("; did you mean")[0]
    is_syntax = "expected " in text or "type specifier" in text
    words = re.findall(r"\w+", source_text(error.file, error.line) if is_syntax else " ".join(_QUOTED.findall(text)))
    known = {name.word: feature for name, feature in vendor_names.host_toolkit().items()}
    if "AscendC" in words or "AscendC::" in source_text(error.file, error.line):
        known |= {name.word: feature for name, feature in vendor_names.ascend_c().items() if name.word == words[0]}
    return [vendor_names.with_feature(word, known[word]) for word in dict.fromkeys(words) if word in known]
