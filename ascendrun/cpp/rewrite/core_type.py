"""`g_coreType`: a constant in a build for one side, and a variable in one that serves both kinds of core."""

from collections.abc import Iterator, Sequence

from ascendrun.cpp.rewrite.tokens import Edits, Token, arguments_at, text_at
from ascendrun.cpp.rewrite.unit import Unit
from ascendrun.cpp.sides import Side

_NAME = "g_coreType"
_MAY_BE_CONSTEXPR = "__ascendrun_if_constant__"  # ASCEND_IS_AIV and its like begin with it
_CONSTANT_CONTEXTS = ("static", "constexpr", "static_assert")


def names_core_type(unit: Unit) -> bool:
    return any(token.text == _NAME for token in unit.tokens)


def may_ask_at_run_time(unit: Unit) -> bool:
    """Whether a variable would give the right values, if the source compiles with one."""
    bodies = [function.body for function in unit.functions if not function.is_marked("constexpr")]
    plain = sum(not _is_fixed_once(body, index) for body in bodies for index in _uses(body))
    return plain == len([*_uses(unit.tokens)])


def _uses(tokens: Sequence[Token]) -> Iterator[int]:
    """Not where the source declares it, as for a build on the CPU."""
    for index, token in enumerate(tokens):
        if token.text == _NAME and text_at(tokens, index - 1) not in ("int", "int32_t"):
            yield index


def _is_fixed_once(body: Sequence[Token], index: int) -> bool:
    while text_at(body, index) not in ("", ";"):
        if body[index].text in _CONSTANT_CONTEXTS and text_at(body, index - 1) != "if":
            return True
        index -= 1
    return False


def rewrite_core_type(unit: Unit, tokens: Sequence[Token], side: Side | None, edits: Edits) -> None:
    """Without a side it stays a variable. So it does in functions that are not marked for the device."""
    if not names_core_type(unit):
        return
    plain = [each for each in unit.functions if not (each.runs_on_device or each.is_marked("constexpr", "template"))]
    on_host = {token.start for function in plain for token in function.body}
    uses = set(_uses(tokens))
    for index, token in enumerate(tokens):
        constant = None if token.start in on_host else side
        follows_if = text_at(tokens, index - 1) == "if"
        if index in uses and constant:
            edits.replace([token], f"{_NAME}_{constant.value}")
        elif token.text == _MAY_BE_CONSTEXPR:
            edits.replace([token], "constexpr" if follows_if and constant else "")
        elif token.text == "constexpr" and follows_if and not constant and _asks_core_type(tokens, index):
            edits.replace([token])


def _asks_core_type(tokens: Sequence[Token], index: int) -> bool:
    index += text_at(tokens, index + 1) == _MAY_BE_CONSTEXPR
    return any(token.text == _NAME for token in arguments_at(tokens, index))
