"""The names that a C++ header declares. It is not compiled: every branch of a conditional is read."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ascendrun.device.vendor_names import Name

_NOISE = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'|\\\n""", re.S)
_PIECES = re.compile(r"(^[ \t]*#.*|[{};]|\b(?:public|protected|private) *:(?!:))", re.M)
_ATTRIBUTES = re.compile(r"\[\[.*?\]\]|\b(?:alignas|decltype) ?@|\b__\w+__\b(?: ?@)?")
_TYPE = re.compile(r"(?:typedef )?(enum(?: class| struct)?|class|struct|union) ?(\w*)(?: final)? ?(?::(?!:)([^@]*))?")
_MACRO = re.compile(r"\s*#\s*define +([A-Za-z]\w*)\b[ \t]*\S")  # one without a value is a guard or a switch
_TILING_STRUCT = re.compile(r"\bBEGIN_TILING_DATA_DEF\((\w+)\)")


class _Scope(NamedTuple):
    kind: str  # namespace, class, enum, open enum (its names are also outside it), or body
    name: str = ""
    is_public: bool = True
    resumed: str = ""  # the statement that a body interrupts


class Header:
    """`names` are the public ones, each under its innermost scope. Nothing in a `hidden` namespace is."""

    def __init__(self, text: str, hidden: re.Pattern[str]) -> None:
        text = without_noise(text)
        self.names = {Name("", name) for name in _TILING_STRUCT.findall(text)}
        self.bases: dict[str, set[str]] = {}
        self._hidden = hidden
        self._scopes: tuple[_Scope, ...] = (_Scope("namespace"),)
        self._statement = ""
        self._conditionals: list[tuple[tuple[_Scope, ...], str]] = []
        for piece in _PIECES.split(text):
            self._read(piece)

    def _read(self, piece: str) -> None:
        if piece.lstrip().startswith("#"):
            self._directive(piece)
        elif piece == "{":
            self._open()
        elif piece == "}":
            self._close()
        elif self._scopes[-1].kind == "body":
            pass
        elif piece == ";":
            self._declare(_declared_by(_outline(self._statement)))
            self._statement = ""
        elif re.fullmatch(r"(public|protected|private) *:", piece):
            self._scopes = (*self._scopes[:-1], self._scopes[-1]._replace(is_public=piece.startswith("public")))
        else:
            self._statement += piece

    def _directive(self, line: str) -> None:
        word = line.strip("# \t")
        if macro := _MACRO.match(line):
            self.names.add(Name("", macro[1]))
        elif word.startswith("if"):
            self._conditionals.append((self._scopes, self._statement))
        elif word.startswith("el") and not self._scopes[-1].kind.endswith("enum"):  # each branch opens its own braces
            self._scopes, self._statement = self._conditionals[-1]
        elif word.startswith("endif"):
            self._conditionals.pop()

    def _open(self) -> None:
        statement, self._statement = self._statement, ""
        if self._scopes[-1].kind == "body" or statement.count("(") > statement.count(")"):
            self._scopes += (_Scope("body", resumed=statement),)
            return
        head = _outline(statement)
        if namespace := re.search(r"\bnamespace ?([\w:]*)$", head):
            *outer, last = namespace[1].split("::")
            is_public = not any(map(self._hidden.fullmatch, (*outer, last)))
            self._declare([*outer, last] if is_public else [])
            self._scopes += (_Scope("namespace", last, is_public),)
        elif head == "extern":
            self._scopes += (self._scopes[-1],)
        elif found := _TYPE.fullmatch(head):
            keyword, name, bases = found.groups("")
            kind = {"enum": "open enum", "enum class": "enum", "enum struct": "enum"}.get(keyword, "class")
            self._declare([name])
            self.bases.setdefault(name, set()).update(re.findall(r"public (?:\w+::)*(\w+)", bases))
            self._scopes += (_Scope(kind, name or self._scopes[-1].name, keyword != "class"),)
        else:
            self._declare(_declared_by(head))
            self._scopes += (_Scope("body"),)

    def _close(self) -> None:
        scope = self._scopes[-1]
        members = re.findall(r"(?:^|,) ?(\w+)", _collapse(self._statement, "()", "@")) if "enum" in scope.kind else []
        self._declare(members)
        self._scopes, self._statement = self._scopes[:-1] or self._scopes, scope.resumed
        self._declare(members if scope.kind == "open enum" else [])

    def _declare(self, words: Iterator[str] | list[str]) -> None:
        scope = self._scopes[-1]
        if all(each.is_public for each in self._scopes):
            prefix = scope.name and scope.name + ("::" if scope.kind == "namespace" else ".")
            self.names.update(Name(prefix, word) for word in words if word[:1].isalpha() and prefix != f"{word}.")


def without_noise(text: str) -> str:
    return _NOISE.sub(" ", text)


def _collapse(text: str, brackets: str, mark: str) -> str:
    innermost = re.compile("\\{0}[^{0}{1}]*\\{1}".format(*brackets))
    while innermost.search(text):
        text = innermost.sub(mark, text)
    return " ".join(text.split())


def _outline(statement: str) -> str:
    """Without attributes and template arguments, and with an `@` for each pair of parentheses."""
    text = _ATTRIBUTES.sub(" ", _collapse(statement, "()", "@"))
    text = _collapse(re.sub(r"<<|<=|>=|\boperator\b[^@]*", " ! ", text), "<>", " ")
    return re.sub(r"^(?:(?:template|[A-Z_0-9]+ ?@) ?)+", "", text).replace(" ::", "::")


def _declared_by(outline: str) -> Iterator[str]:
    if re.match(r"friend\b|using namespace\b|static_assert\b|[,:]", outline):
        return
    declarator = re.split(r"[=@\[]|(?<!:):(?!:)", outline)[0].strip()
    # A name needs a type before it. One with a scope before it is declared elsewhere, unless this is a `using`.
    if found := re.search(r"^using .*::(\w+)$|\w[ *&]+(\w+)$", declarator):
        yield found[1] or found[2]
