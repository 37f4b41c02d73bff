"""The user's functions, and which of them may run on a core as far as names can tell."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from ascendrun.cpp.portability.assembly import Definition
from ascendrun.cpp.rewrite.functions import Function
from ascendrun.cpp.rewrite.tokens import Place, Token, spell, text_at
from ascendrun.cpp.rewrite.unit import Unit
from ascendrun.report.site import source_text

_ENDS = (";", "{", "}")


class Routine:
    """A function that the user defined."""

    def __init__(self, function: Function, unit: Unit, declarations: Sequence[Function]) -> None:
        self.function = function
        self.unit = unit
        texts = [token.text for token in function.head]
        self.is_operator = "operator" in texts
        self.name = spell(function.head[texts.index("operator") :]) if self.is_operator else function.name.text
        self._forms = [function, *declarations]

    def is_marked(self, *words: str) -> bool:
        """On its definition, or on a declaration of that name."""
        return any(form.is_marked(*words) for form in self._forms)

    @cached_property
    def runs_on_device(self) -> bool:
        return any(form.runs_on_device for form in self._forms)

    @cached_property
    def is_constexpr(self) -> bool:
        return self.function.is_marked("constexpr", "consteval")

    @cached_property
    def is_host_only(self) -> bool:
        """Sure to be so: no lambda, nothing that a macro made, and no `__aicore__` that the source defined away."""
        head, name = self.function.head, self.function.name
        if self.runs_on_device or self.is_constexpr or text_at(head, len(head) - 1) == "]":
            return False
        written = " ".join(source_text(*place) for place in {token.place for token in head})
        return name.text in re.findall(r"\w+", source_text(*name.place)) and "aicore" not in written

    @cached_property
    def code(self) -> list[Token]:
        """Its initialisers and its body."""
        return [*self.function.tail, *self.function.body]

    @cached_property
    def words(self) -> set[str]:
        return {token.text for token in self.code}

    @cached_property
    def statements(self) -> list[Sequence[Token]]:
        return [*statements_in(self.code)]

    def covers(self, place: Place) -> bool:
        file, line = place
        return file == self.function.name.file and self.function.head[0].line <= line <= self.code[-1].line

    def statement_at(self, place: Place) -> list[Token]:
        """All that touch the line. Compilers differ over which of its lines a statement's code belongs to."""
        return [token for each in self.statements if place in places_of(each) for token in each]


def statements_in(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    """Each with the semicolon or brace that ends it."""
    first = 0
    for index, token in enumerate(tokens):
        if token.text in _ENDS:
            yield tokens[first : index + 1]
            first = index + 1


def places_of(statement: Sequence[Token]) -> set[Place]:
    return {token.place for token in statement}


class Source:
    def __init__(self, units: Sequence[Unit]) -> None:
        self.units = units
        declared = defaultdict(list)
        for function in (each for unit in units for each in unit.functions if not each.body):
            declared[function.name.text].append(function)
        self.routines = [
            Routine(function, unit, declared[function.name.text])
            for unit in units
            for function in unit.functions
            if function.body and function.head and text_at(function.parameters, 1) != "*"  # not a pointer to one
        ]
        self.by_name: defaultdict[str, list[Routine]] = defaultdict(list)
        self._by_file: defaultdict[str, list[Routine]] = defaultdict(list)
        for routine in self.routines:
            self.by_name[routine.name].append(routine)
            self._by_file[routine.function.name.file].append(routine)

    @cached_property
    def device_routines(self) -> list[Routine]:
        """The marked ones, operators, which need no name, and whatever those name."""
        found = dict.fromkeys(routine for routine in self.routines if routine.runs_on_device or routine.is_operator)
        pending = [*found]
        while pending:
            more = [each for each in self.named_by(pending.pop()) if each not in found]
            found |= dict.fromkeys(more)
            pending += more
        return [*found]

    @cached_property
    def outside_functions(self) -> list[Token]:
        """Where members and global variables are declared."""
        tokens = []
        for unit in self.units:
            inside = {token.start for function in unit.functions if function.body for token in function.tokens}
            tokens += [token for token in unit.tokens if token.start not in inside]
        return tokens

    def named_by(self, routine: Routine) -> Iterable[Routine]:
        return (each for word in routine.words & self.by_name.keys() for each in self.by_name[word])

    def routine_of(self, definition: Definition) -> Routine | None:
        """For a lambda, the one that it lies in. None for our code, the system's, and what the compiler wrote."""
        around = [each for each in self._by_file.get(definition.place[0], ()) if each.covers(definition.place)]
        named = [each for each in around if each.name == definition.symbol or _mangled(each.name) in definition.symbol]
        candidates = named or [each for each in around if each.is_operator]
        return max(candidates, key=lambda each: each.runs_on_device, default=None)


def _mangled(name: str) -> str:
    return f"{len(name)}{name}"
