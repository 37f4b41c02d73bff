"""Why a build failed: an error in the user's source, or a part of Ascend C that is not simulated."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import product
from typing import NamedTuple

from ascendrun.cpp.generate.source import GAPS, Generator, calls_by_cpp_name, table_names
from ascendrun.cpp.headers import is_own_header
from ascendrun.cpp.rewrite.translate import Translation
from ascendrun.device import vendor_names
from ascendrun.device.vendor_names import Name, with_feature
from ascendrun.errors import AscendrunError, BadInput, Unsupported
from ascendrun.report.site import source_text

_SHOWN = 5
_LOCATED = re.compile(r"(?P<file>.+?):(?P<line>\d+):(?:\d+:)? +(?:(?P<kind>(?:fatal )?error|note): )?(?P<text>.*)")
_UNKNOWN_NAME = re.compile(
    r"not declared|not been declared|not a member|does not name|no member named|undeclared|unknown type name"
    r"|no template named|no type named|is not a |expected|no arguments to|incomplete type|type specifier is required"
)
_QUOTED = re.compile("'([^']*)'")
_AFTER_THE_NAME = re.compile("; did you mean| member of ")
_STRING_OR_ENUM_MEMBERS = re.compile(r'"[^"]*"|\{(?: \w+ = -?\d+,?)+ \}')
_NO_MEMBER = re.compile("no member named|not a member")
_TILING_FIELD = re.compile(r"(?=.*\bAscendC::(\w+Tiling)').*no member named '(\w+)'")
_NO_OVERLOAD = re.compile(r"no matching (?:member )?function for call to '(?:\w+::)*(\w+)")


class _Error(NamedTuple):
    file: str
    line: int
    text: str

    def __str__(self) -> str:
        source = source_text(self.file, self.line)
        return f"{self.file}:{self.line}: {self.text}" + (f"\n    {source}" if source else "")


def compile_error(messages: str) -> BadInput:
    errors = list(dict.fromkeys(_errors(messages)))
    if not errors:  # the linker's, or the compiler's own
        undefined = dict.fromkeys(re.findall(r"undefined reference to .*|multiple definition of [^;\n]*", messages))
        return BadInput("the program does not build\n" + ("\n".join(undefined) or messages.strip()))
    lines = [str(error) for error in errors[:_SHOWN]]
    if len(errors) > _SHOWN:
        lines.append(f"and {len(errors) - _SHOWN} more errors")
    return BadInput("the source does not compile\n" + "\n".join([*lines, *_simulated_forms(errors[0])]))


def explain_failure(messages: str, translations: Sequence[Translation]) -> AscendrunError:
    found = _unsupported_names(list(_errors(messages)), translations)
    if not found:
        return compile_error(messages)
    names = ", ".join(list(found)[:_SHOWN]) + (f" and {len(found) - _SHOWN} more" if len(found) > _SHOWN else "")
    places = "\n".join(map(str, list(found.values())[:_SHOWN]))
    return Unsupported(f"valid Ascend C that is not simulated yet: {names}\n{places}")


def _errors(messages: str) -> Iterator[_Error]:
    """An error inside one of our templates is moved to the user's line that it was instantiated from."""
    located = [found for line in messages.splitlines() if (found := _LOCATED.fullmatch(line))]
    for index, found in enumerate(located):
        if not (found["kind"] or "").endswith("error"):
            continue
        place = found
        if is_own_header(found["file"]):
            before = (each for each in reversed(located[:index]) if "required from" in each["text"])  # g++
            after = (each for each in located[index:] if "requested here" in each["text"])  # clang++
            place = next((each for each in (*before, *after) if not is_own_header(each["file"])), found)
        yield _Error(place["file"], int(place["line"]), found["text"])


def _unsupported_names(errors: Sequence[_Error], translations: Sequence[Translation]) -> dict[str, _Error]:
    """The API's names that we lack and that the compiler stumbled over, each at the place of its first error."""
    ours = table_names().union(*map(_declared_words, translations))
    visible = _visible_names({token.text for translation in translations for token in translation.tokens})
    patterns = [name for name in visible if "*" in name]
    qualified = {
        (name.file, name.line, name.text)
        for tokens in (translation.tokens for translation in translations)
        for scope, name in zip(tokens, tokens[2:], strict=False)
        if scope.text == "AscendC"
    }

    def lacking(error: _Error) -> Iterator[tuple[str, str]]:
        yield from _lacking_members(error.text.partition("; did you mean")[0])
        is_about_a_class = "no member named" in error.text and "namespace" not in error.text
        if _UNKNOWN_NAME.search(error.text) and not is_about_a_class:
            on_line = sorted(name for file, line, name in qualified if (file, line) == error[:2])
            quotes = _QUOTED.findall(_AFTER_THE_NAME.split(error.text)[0])
            for name in (*re.findall(r"\w+", " ".join(quotes)), *on_line):
                listed = next((each for each in patterns if fnmatchcase(name, each)), name)
                if name not in ours and listed in visible:
                    yield name, visible[listed]

    found: dict[str, _Error] = {}
    for error in errors:
        for name, feature in lacking(error):
            found.setdefault(name, error._replace(text=with_feature(name, feature)))
    return found


def _declared_words(translation: Translation) -> set[str]:
    """Those of our headers, and of what was generated for this source."""
    generator = Generator([*translation.own_words, *(token.text for token in translation.tokens)])
    generated = _STRING_OR_ENUM_MEMBERS.sub(" ", " ".join(map(generator.fill, GAPS)))
    return translation.own_words.union(re.findall(r"\w+", generated))


def _visible_names(words: set[str]) -> dict[str, str]:
    """With their features. What a namespace holds is visible only to a source that names the namespace."""
    scopes = {"", *(f"{word}::" for word in words)}
    listed = sorted(vendor_names.ascend_c().items())  # so that a namespace's feature wins over a bare name's
    return {name.word: feature for name, feature in listed if name.scope in scopes}


def _lacking_members(text: str) -> Iterator[tuple[str, str]]:
    if field := _TILING_FIELD.match(text):  # our tiling structs hold only what the calls need
        yield f"{field[1]}::{field[2]}", ""
    elif _NO_MEMBER.search(text):
        quotes = _QUOTED.findall(text)
        for owner, member in product(re.findall(r"\w+", " ".join(quotes)), quotes):
            if (feature := vendor_names.ascend_c().get(Name(f"{owner}.", member))) is not None:
                yield f"{owner}::{member}", feature


def _simulated_forms(error: _Error) -> list[str]:
    """What to try when no overload of a call fits."""
    found = _NO_OVERLOAD.search(error.text)
    forms = {
        ", ".join(param.ctype.spelling for param in overload.params if not overload.is_template_argument(param)): None
        for call in (calls_by_cpp_name().get(found[1], []) if found else [])
        for overload in call.overloads
    }
    return [f"{found[1]} is simulated in these forms:", *(f"    ({form})" for form in forms)] if found and forms else []
