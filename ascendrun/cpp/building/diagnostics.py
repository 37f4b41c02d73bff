"""Why a build failed: an error in the user's source, or a part of Ascend C that is not simulated."""

import re
from collections.abc import Collection, Sequence
from difflib import get_close_matches

from ascendrun.cpp.building.blame import NEAR, Blame, is_acl_function
from ascendrun.cpp.building.messages import compile_errors, is_taken_by_clang, link_errors
from ascendrun.cpp.generate.source import calls_by_cpp_name, table_names
from ascendrun.cpp.rewrite.translate import Translation
from ascendrun.device.vendor_names import with_feature
from ascendrun.errors import AscendrunError, BadInput, Diagnostic, Unsupported
from ascendrun.report.site import source_text

_SHOWN = 5
_NO_OVERLOAD = re.compile(r"no matching (?:member )?function for call to '(?:\w+::)*(\w+)")
_UNDECLARED = re.compile(
    r"(?:use of undeclared identifier|no member named) '(\w+)'(?: in namespace 'AscendC')?"
    r"|'(\w+)' (?:was not declared in this scope|is not a member of 'AscendC')"
)
_UNDEFINED = re.compile(r"undefined reference to .(\w+)'")
_NOT_SIMULATED = "valid Ascend C that is not simulated yet"
_TRY_CLANG = (
    "clang++ would take {}, as the vendor's compiler does; install it, and leave CXX unset or set it to clang++"
)


def compile_error(messages: str) -> BadInput:
    if errors := compile_errors(messages):
        return _does_not_compile(errors)
    errors = link_errors(messages)
    text = "\n".join(error.message for error in errors) or messages.strip()
    return BadInput(f"the program does not build\n{text}").at(errors)


def explain_failure(messages: str, translations: Sequence[Translation]) -> AscendrunError:
    errors, blame = compile_errors(messages), Blame(translations)
    lacking: dict[str, Diagnostic] = {}  # each at the place of its first error
    for error in errors:
        for name, feature in blame.lacking(error):
            lacking.setdefault(name, error._replace(message=with_feature(name, feature)))
    for error in link_errors(messages):
        if (symbol := _UNDEFINED.match(error.message)) and is_acl_function(symbol[1]):
            lacking[symbol[1]] = error._replace(message=with_feature(symbol[1], "ACL"))
    if not lacking:
        return compile_error(messages)
    if mistakes := [error for error in errors if blame.is_mistake(error)]:
        return _does_not_compile(mistakes, f"it also uses {_NOT_SIMULATED}: {_listed(lacking)}")
    lines = [f"{_NOT_SIMULATED}: {_listed(lacking)}", *map(_shown, list(lacking.values())[:_SHOWN])]
    if doubtful := [error for error in errors if blame.strangers(error)]:
        lines += ["the compiler also says:", *map(_shown, doubtful[:2])]
    named = [each._replace(message=f"{each.message} is not simulated") for each in lacking.values()]
    return Unsupported("\n".join(lines)).at([*named, *doubtful])


def _does_not_compile(errors: Sequence[Diagnostic], *notes: str) -> BadInput:
    errors = [*map(_with_suggestion, errors)]
    lines = ["the source does not compile", *map(_shown, errors[:_SHOWN])]
    if len(errors) > _SHOWN:
        lines.append(f"and {len(errors) - _SHOWN} more errors")
    if taken := next(filter(is_taken_by_clang, errors), None):
        lines.append(_TRY_CLANG.format(f"{taken.file}:{taken.line}"))
    return BadInput("\n".join([*lines, *_simulated_forms(errors[0]), *notes])).at(errors)


def _with_suggestion(error: Diagnostic) -> Diagnostic:
    """The compiler cannot suggest a call that was not declared, and only those that the source names are."""
    if (unknown := _UNDECLARED.fullmatch(error.message)) and (word := unknown[1] or unknown[2]) not in table_names():
        for name in get_close_matches(word, table_names(), 1, NEAR):
            return error._replace(message=f"{error.message}; did you mean '{name}'?")
    return error


def _shown(error: Diagnostic) -> str:
    source = source_text(error.file, error.line)
    return f"{error.file}:{error.line}: " * bool(error.file) + error.message + f"\n    {source}" * bool(source)


def _listed(names: Collection[str]) -> str:
    return ", ".join(list(names)[:_SHOWN]) + (f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else "")


def _simulated_forms(error: Diagnostic) -> list[str]:
    """What to try when no overload of a call fits."""
    found = _NO_OVERLOAD.search(error.message)
    forms = {
        ", ".join(param.ctype.spelling for param in overload.params if not overload.is_template_argument(param)): None
        for call in (calls_by_cpp_name().get(found[1], []) if found else [])
        for overload in call.overloads
    }
    return [f"{found[1]} is simulated in these forms:", *(f"    ({form})" for form in forms)] if found and forms else []
