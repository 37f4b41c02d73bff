"""Which compile errors are ours, for a name of the vendor's that we lack, and which are the user's."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import product, takewhile
from pathlib import Path

from ascendrun.cpp.generate.source import GAPS, Generator, table_names
from ascendrun.cpp.generate.thin.form import thin_forms
from ascendrun.cpp.generate.words import declared_names
from ascendrun.cpp.rewrite.tokens import Place, text_at
from ascendrun.cpp.rewrite.translate import Translation
from ascendrun.device import vendor_names
from ascendrun.device.vendor_names import Name
from ascendrun.errors import Diagnostic

_UNDECLARED = (
    "not declared|not been declared|not a member|does not name|no member named|undeclared|unknown type name"
    "|no template named|no type named|no arguments to"
)
_UNKNOWN_NAME = re.compile(f"{_UNDECLARED}|is not a |expected|incomplete type|type specifier is required")
_QUOTED = re.compile("'([^']*)'")
_AFTER_THE_NAME = re.compile("; did you mean| member of ")
_STRING_OR_ENUM_MEMBERS = re.compile(r'"[^"]*"|\{(?: \w+ = -?\d+,?)+ \}')
_NO_MEMBER = re.compile("no member named|not a member")
_TILING_FIELD = re.compile(r"(?=.*\bAscendC::(\w+Tiling)').*no member named '(\w+)'")
_NO_FORM = re.compile(r"(?:no matching function for call to '|arguments to function '\w+ )(?:\w+::)*(\w+)")
_ELEMENT_REFERENCE = re.compile(r"(?:cannot bind|taking the address).*\bElement<.*Tensor<")
_MACRO = re.compile(rb"^[ \t]*#[ \t]*define[ \t]+(\w+)", re.MULTILINE)
_OPEN_NAMESPACES = {"AscendC", "matmul", "optiling"}  # users add to these
NEAR = 0.8  # the likeness of a misspelt word to the right one


class Blame:
    def __init__(self, translations: Sequence[Translation]) -> None:
        self._tokens = [token for translation in translations for token in translation.tokens]
        self._words = [token.text for token in self._tokens]
        self._ours = table_names().union(thin_forms(), *map(_declared_words, translations))
        self._listed = _visible_names(set(self._words))
        self._patterns = [name for name in self._listed if "*" in name]
        self._users = (set(declared_names(self._words)) | _macros(self._files)) - _OPEN_NAMESPACES
        self._indices: dict[Place, list[int]] = defaultdict(list)
        for index, token in enumerate(self._tokens):
            self._indices[token.place].append(index)

    @property
    def _files(self) -> set[str]:
        return {token.file for token in self._tokens}

    def lacking(self, error: Diagnostic) -> Iterator[tuple[str, str]]:
        """The vendor's names that the compiler stumbled over, each with its feature."""
        text, on_line = error.message, self._indices[error.file, error.line]
        yield from self._lacking_members(text.partition("; did you mean")[0])
        if _ELEMENT_REFERENCE.search(text):
            yield "a reference to tensor(index)", ""
        if (form := _NO_FORM.search(text)) and form[1] in thin_forms().keys() - table_names() - self._users:
            yield f"this form of {form[1]}", ""  # no header lists an intrinsic's forms
        if _UNKNOWN_NAME.search(text) and ("no member named" not in text or "namespace" in text):
            scopes = {self._words[index]: self._scope_at(index) for index in on_line}
            qualified = sorted(self._words[index] for index in on_line if self._scope_at(index) == "AscendC")
            for name in (*_quoted_words(_AFTER_THE_NAME.split(text)[0]), *qualified):
                is_users = name not in qualified and not self._users.isdisjoint((name, scopes.get(name)))
                if not is_users and (feature := self._feature(name)) is not None:
                    yield name, feature

    def is_mistake(self, error: Diagnostic) -> bool:
        """Whether it is sure to be the user's, in a source that also has a name that we lack."""
        if re.search(_UNDECLARED, error.message):
            known = self._users | self._ours
            return any(get_close_matches(word, known, 1, NEAR) for word in self.strangers(error))
        return (error.file, error.line) in self._before_any_lacking and not any(self.lacking(error))

    def strangers(self, error: Diagnostic) -> list[str]:
        """The words of the error that nobody declares, and that the source has only there."""
        if not re.search(_UNDECLARED, error.message):
            return []
        quoted = set(_quoted_words(error.message.partition("; did you mean")[0])) - self._users - self._ours
        on_line = self._indices[error.file, error.line]
        return [
            word
            for index in on_line
            if (word := self._words[index]) in quoted
            and word not in self._every_listed_word
            and self._feature(word) is None
            and self._feature(self._scope_at(index)) is None
            and text_at(self._tokens, index - 1) != ">"  # a variable of a template that we lack
            and len({token.place for token in self._tokens if token.text == word}) == 1
        ]

    @cached_property
    def _every_listed_word(self) -> set[str]:
        return {name.word for name in vendor_names.ascend_c()}

    @cached_property
    def _before_any_lacking(self) -> set[Place]:
        """The lines of whole statements. No error there can follow from a name that comes later."""
        lacking = {word for word in set(self._words) - self._users if self._feature(word) is not None}
        clean = list(takewhile(lambda token: token.text not in lacking, self._tokens))
        end = max((index for index, token in enumerate(clean) if token.text in (";", "{", "}")), default=0)
        return {token.place for token in clean[:end]} - {
            token.place for token in self._tokens[end + 1 : len(clean) + 1]
        }

    def _scope_at(self, index: int) -> str:
        return text_at(self._tokens, index - 2) if text_at(self._tokens, index - 1) == "::" else ""

    def _feature(self, name: str) -> str | None:
        """Of a name that the vendor has and we lack."""
        if name in self._ours:
            return None
        return self._listed.get(next((each for each in self._patterns if fnmatchcase(name, each)), name))

    def _lacking_members(self, text: str) -> Iterator[tuple[str, str]]:
        if field := _TILING_FIELD.match(text):  # our tiling structs hold only what the calls need
            yield f"{field[1]}::{field[2]}", ""
        elif _NO_MEMBER.search(text):
            for owner, member in product(_quoted_words(text), _QUOTED.findall(text)):
                feature = vendor_names.ascend_c().get(Name(f"{owner}.", member))
                if feature is not None and (owner not in self._users or f"AscendC::{owner}" in text):
                    yield f"{owner}::{member}", feature


def is_acl_function(symbol: str) -> bool:
    """A program may declare one by hand, and then it is missed only by the linker."""
    return any(fnmatchcase(symbol, name.word) for name, feature in vendor_names.ascend_c().items() if feature == "ACL")


def _quoted_words(text: str) -> list[str]:
    return re.findall(r"\w+", " ".join(_QUOTED.findall(text)))


def _macros(files: set[str]) -> set[str]:
    """One that takes arguments stays in the text where it is given none."""
    return {name.decode() for file in map(Path, files) if file.is_file() for name in _MACRO.findall(file.read_bytes())}


def _declared_words(translation: Translation) -> set[str]:
    """Those of our headers, and of what was generated for this source."""
    generator = Generator([*sorted(translation.own_words), *(token.text for token in translation.tokens)])
    generated = _STRING_OR_ENUM_MEMBERS.sub(" ", " ".join(map(generator.fill, GAPS)))
    return translation.own_words.union(re.findall(r"\w+", generated))


def _visible_names(words: set[str]) -> dict[str, str]:
    """With their features. What a namespace holds is visible only to a source that names the namespace."""
    scopes = {"", *(f"{word}::" for word in words)}
    # In this order, a namespace's feature wins over a bare name's.
    listed = [*vendor_names.internals().items(), *sorted(vendor_names.ascend_c().items())]
    return {name.word: feature for name, feature in listed if name.scope in scopes}
