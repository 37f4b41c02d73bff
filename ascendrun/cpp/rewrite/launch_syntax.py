"""Turning `kernel<<<blocks, l2, stream>>>(arguments)` into `(configure(blocks, l2, stream), kernel(arguments))`."""

from collections.abc import Sequence

from ascendrun.cpp.rewrite.tokens import Edits, Token, closing, opening, spell, text_at

_FORM = "a launch is written kernel<<<blocks, nullptr, stream>>>(arguments)"
_NOT_NAMES = {"return", "else", "do", "co_return"}


def rewrite_launches(tokens: Sequence[Token], edits: Edits) -> None:
    for index, token in enumerate(tokens):
        if token.text == "<" and opens_launch(tokens, index):
            first, end = _kernel_start(tokens, index), _configuration_end(tokens, index)
            edits.replace(tokens[first : index + 3], "(::ascendrun::configure(")
            edits.replace(tokens[end : end + 3], f"), {spell(tokens[first:index])}")
            edits.insert(tokens[closing(tokens, end + 3)].end, ")")


def _is_triple(tokens: Sequence[Token], index: int, text: str) -> bool:
    return all(text_at(tokens, index + step) == text for step in range(3))


def opens_launch(tokens: Sequence[Token], index: int) -> bool:
    return _is_triple(tokens, index, "<") and text_at(tokens, index - 1) not in ("operator", "<")


def _kernel_start(tokens: Sequence[Token], index: int) -> int:
    """Walk back over an expression such as `ns::kernel<T, 8>`, `table[i]` or `(*pointer)`."""
    at = index - 1
    while at >= 0:
        text = tokens[at].text
        if text == ")":
            return opening(tokens, at)
        if text == "]":
            at = opening(tokens, at) - 1
        elif text == ">":
            at = _template_start(tokens, at) - 1
        elif not _is_name(tokens, at):
            break
        elif text_at(tokens, at - 1) not in ("::", ".", "->"):
            return at
        elif _is_name(tokens, at - 2) or text_at(tokens, at - 2) in (">", "]"):
            at -= 2
        else:
            return at - 1
    raise tokens[index].error(f"no kernel stands before '<<<'; {_FORM}")


def _is_name(tokens: Sequence[Token], index: int) -> bool:
    return index >= 0 and tokens[index].is_name and tokens[index].text not in _NOT_NAMES


def _template_start(tokens: Sequence[Token], index: int) -> int:
    at, depth = index, 0
    while text_at(tokens, at) not in ("", ";"):
        if tokens[at].text in (")", "]", "}"):
            at = opening(tokens, at)
        depth += (tokens[at].text == ">") - (tokens[at].text == "<")
        if not depth:
            return at
        at -= 1
    raise tokens[index].error(f"the kernel's template arguments have no '<'; {_FORM}")


def _configuration_end(tokens: Sequence[Token], index: int) -> int:
    """The last `>>>(` of the expression, since a cast among the values may hold an earlier one."""
    at, end = index + 3, None
    while text_at(tokens, at) not in ("", ";", ")", "]", "}") and not opens_launch(tokens, at):
        if _is_triple(tokens, at, ">") and text_at(tokens, at + 3) == "(":
            end = at
        at = (closing(tokens, at) if tokens[at].text in ("(", "[", "{") else at) + 1
    if end is None:
        raise tokens[index].error(f"this '<<<' has no '>>>(' after it; {_FORM}")
    return end
