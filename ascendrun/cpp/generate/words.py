"""What a source's words say about its names, without parsing it."""

from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from operator import indexOf, or_
from typing import NamedTuple

# After any other word, a name is being declared.
_BEFORE_A_USE = {
    *("return", "else", "do", "case", "throw", "new", "goto", "sizeof", "and", "or", "not", "operator"),
    *("typename", "template", "const", "volatile", "inline", "static", "constexpr", "extern", "typedef", "friend"),
    *("public", "private", "protected", "virtual", "mutable", "explicit", "thread_local", "__global__"),
}


def declared_names(words: Sequence[str]) -> Iterator[str]:
    """The functions, variables, types and namespaces that the source declares itself, in any scope."""
    depth, in_enum, in_value = 0, False, False
    windows = zip(["", *words], words, words[1:], [*words[2:], ""], [*words[3:], "", ""], strict=False)
    for earlier, before, name, after, later in windows:
        depth += (before in "{(") - (before in ")}")
        in_enum = before == "enum" or (in_enum and before not in ("}", ";", ")"))
        in_value = before == "=" or (in_value and before not in (";", "{", "}", ",", ">"))
        if not name.isidentifier():
            continue
        if before in ("struct", "class", "enum"):
            is_declared = after in ("{", ":", ";", "final", ",", ">", "=")
        elif before.isidentifier() and before != "using":
            is_declared = before not in _BEFORE_A_USE and (earlier, before) != ("using", "namespace")
        elif in_enum and before in ("{", ","):
            is_declared = True
        else:
            is_outermost = not depth and before != "using" and after in ("(", "[", "{", ";")
            follows_a_type = (
                before in ("*", "&", ">", ",", "using") and not in_value and (earlier, before) != (")", "*")
            )
            is_declared = follows_a_type and ((after == "=" and later != "=") or is_outermost)
        if is_declared:
            yield name


def without_unused_class(words: list[str], name: str) -> list[str]:
    """The words, but for the body of this class template if nothing else names it."""
    if words.count(name) != 1 or words[(start := words.index(name)) + 1 : start + 2] != ["{"]:
        return words
    depths = accumulate((word == "{") - (word == "}") for word in words[start + 1 :])
    return words[:start] + words[start + 2 + indexOf(depths, 0) :]


class Usage(NamedTuple):
    """How a source writes the name of a call."""

    has_template_arguments: bool = False
    is_value: bool = False  # somewhere it is not called, so it may be a pointer or a template argument
    is_bare_template: bool = False  # as in `Duplicate<float>(`, with no namespace before it


def usages(words: Sequence[str], names: Collection[str]) -> dict[str, Usage]:
    found = dict.fromkeys(names, Usage())
    for index, word in enumerate(words):
        if word in found:
            end = _after_template_arguments(words, index + 1)
            spelled, is_value = end > index + 1, list(words[end : end + 1]) != ["("]
            is_bare = spelled and index > 0 and words[index - 1] not in ("::", ".", "->", "template")
            found[word] = Usage(*map(or_, found[word], (spelled, is_value, is_bare)))
    return found


def _after_template_arguments(words: Sequence[str], start: int) -> int:
    """A comparison among them may end them early or late, and then the name counts as a value."""
    depth = 0
    for index in range(start, len(words)):
        depth += (words[index] == "<") - (words[index] == ">")
        if depth <= 0 or words[index] == ";":
            return index + (index > start)
    return start
